"""A text's tokens as Python values, for the code that is not a kernel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slu.text import tokenizer
from slu.text.normalization import CHARACTERS, ELISION, encode

_COLUMNS = [tokenizer.FIRST, tokenizer.LAST, tokenizer.START, tokenizer.END, tokenizer.BOUNDARY]


class Word(NamedTuple):
    """A word without case, accents or apostrophes, and its span."""

    key: str
    start: int
    end: int


def _letters(keys: np.ndarray) -> str:
    return keys.tobytes().decode("utf-32-le", "surrogatepass")


def words_from(tokens: tokenizer.Tokenized, joined: bool = False) -> list[Word]:
    """With `joined`, "don't" is one word and not two."""
    letters, found = _letters(tokens.keys), list[Word]()
    for first, last, start, end, boundary in tokens.rows[:, _COLUMNS].tolist():
        if joined and boundary == ELISION:
            found[-1] = Word(found[-1].key + letters[first:last], found[-1].start, end)
        else:
            found.append(Word(letters[first:last], start, end))
    return found


def words_of(text: str, joined: bool = False) -> list[Word]:
    return words_from(tokenizer.tokenized(encode(text), CHARACTERS), joined)


def folded(text: str) -> str:
    """The form in which two spellings of the same words are equal."""
    return " ".join(word.key for word in words_of(text, joined=True))


def distinct_words(texts: Sequence[str]) -> frozenset[str]:
    """The keys of the words of many texts."""
    tokens = tokenizer.tokenized(encode(" ".join(texts)), CHARACTERS)
    spaced = np.insert(tokens.keys, tokens.rows[:, tokenizer.LAST], ord(" "))
    return frozenset(_letters(spaced).split(" ")[:-1])


def spaced_keys(texts: Sequence[str]) -> list[str]:
    """For each text, the keys of its words with a space between them."""
    return [" ".join(word.key for word in words_of(text)) for text in texts]
