"""Lists in files: an entry on each line, its words and then an optional value."""

import contextlib
import csv
import io
from pathlib import Path

from slu.errors import DataError
from slu.files import read_text
from slu.frames import Entry, Scalar
from slu.text import MAX_LENGTH, has_words

MAX_ENTRIES = 2_000_000
_HEADINGS = {"text", "words", "word", "phrase", "name", "in"}, {"value", "out", "id"}


def scalar(text: str) -> Scalar:
    """A number or boolean if the text is exactly how JSON writes one, so that 007 stays text."""
    if text in ("true", "false"):
        return text == "true"
    if text[-1:].isdigit() and len(text) < 17 and "e" not in text:
        for kind in (int, float):
            try:
                number = kind(text)
            except ValueError:
                continue
            return number if str(number) == text else text
    return text


def read_list(path: Path) -> list[Entry]:
    """Columns are split at tabs, or in a .csv file at commas or semicolons."""
    text = read_text(path)
    separator = "\t"
    if path.suffix.lower() == ".csv" and "\t" not in text:
        separator = max(",;", key=lambda mark: sum(mark in line for line in text.split("\n")))
    entries: list[Entry] = []
    for number, line in enumerate(io.StringIO(text), 1):
        cells = line.split(separator)
        if '"' in line:  # as a spreadsheet quotes a cell; other quotes belong to the words
            with contextlib.suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, strict=True))
        words, *values = (cell.strip() for cell in cells)
        value = values[0] if values else ""
        heading = not entries and words.lower() in _HEADINGS[0] and value.lower() in _HEADINGS[1]
        if heading or words.startswith("# ") or not (words or any(values)):
            continue
        if any(values[1:]):
            cause = "has more than two columns; a line is the words, then an optional value"
        elif len(words) > MAX_LENGTH or len(entries) == MAX_ENTRIES:
            cause = f"passes the limit of {MAX_ENTRIES:,} entries of {MAX_LENGTH} characters"
        elif not has_words(words):
            cause = "has no words in its first column"
        else:
            entries.append(Entry(words, scalar(value) if value else None))
            continue
        raise DataError(f"{path}:{number}: this line {cause}")
    if not entries:
        raise DataError(f"{path}: the list is empty")
    return entries
