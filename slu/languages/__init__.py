"""What we know of each language, as data: `<code>.toml` for words, `<code>.slu` for types."""

import functools
from pathlib import Path

import msgspec

FOLDER = Path(__file__).parent


class Numbers(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Spoken forms that the number library lacks."""

    point: str = ","
    thousands: str = "."
    minus: tuple[str, ...] = ()
    and_a_half: tuple[str, ...] = ()
    half: tuple[str, ...] = ()
    beginnings: dict[str, str] = {}  # a second way to begin a number
    ordinal_endings: tuple[tuple[str, str], ...] = (("", "."),)  # (pattern of digits, ending)


class Language(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    numbers: Numbers = Numbers()
    protected: dict[str, tuple[str, ...]] = {}
    fillers: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()
    function_words: tuple[str, ...] = ()


def base_code(code: str) -> str:
    """ "en" for "en-GB"."""
    return code.replace("_", "-").split("-")[0].lower()


@functools.cache
def language(code: str) -> Language:
    """The data for a language, which is empty if we have none."""
    base = base_code(code)
    path = FOLDER / f"{base}.toml"
    if base.isalpha() and path.is_file():
        return msgspec.toml.decode(path.read_bytes(), type=Language)
    if base in ("zh", "yue", "ja", "ko", "th", "he", "hi", "ms", "sw", "ta", "ar", "ne", "ga"):
        return Language(Numbers(".", ","))
    return Language()
