"""Lists in files: an entry on each line, its words and then an optional value."""

import contextlib
import csv
import re
from pathlib import Path

from slu.errors import DataError
from slu.files import read_text
from slu.frames.frame import Entry, Scalar
from slu.text.normalization import MAX_LENGTH, has_words

MAX_ENTRIES = 2_000_000
_OTHER_SEPARATOR = re.compile(r"(?:;|,(?=\S)).*")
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


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """The cells of each line that has any. Tabs split them, or in a .csv commas or semicolons."""
    text = read_text(path)
    lines, separator = text.split("\n"), "\t"
    if "\t" not in text and path.suffix.lower() == ".csv":
        separator = max(",;", key=lambda mark: sum(mark in line for line in lines))
    elif "\t" not in text and 2 * len(_OTHER_SEPARATOR.findall(text)) > sum(map(bool, lines)):
        cause = "its columns are split by commas or semicolons; use tabs, or end its name in .csv"
        raise DataError(f"{path}: {cause}")
    rows = []
    for number, line in enumerate(lines, 1):
        cells = line.split(separator)
        if '"' in line:  # as a spreadsheet quotes a cell; other quotes belong to the words
            with contextlib.suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, strict=True))
        if any(cells := [cell.strip() for cell in cells]) and not cells[0].startswith("# "):
            rows.append((number, [*cells, ""]))
    return rows


def _without_heading(rows: list[tuple[int, list[str]]], path: Path) -> list[tuple[int, list[str]]]:
    """A header row goes, with any titles above it. A title alone could be an entry."""
    for at, (_, (words, value, *_)) in enumerate(rows[:4]):
        if words.lower() in _HEADINGS[0] and value.lower() in _HEADINGS[1]:
            return rows[at + 1 :]
        if value:
            if at and rows[at][0] > rows[at - 1][0] + 1 and all(x[1] for _, x in rows[at:]):
                cause = 'this looks like a title; remove it, or begin it with "# "'
                raise DataError(f"{path}:{rows[0][0]}: {cause}")
            break
    return rows


def read_list(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    for number, (words, value, *more) in _without_heading(_rows(path), path):
        if any(more):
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
