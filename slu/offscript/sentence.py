"""A sentence word by word, with the role of each."""

import bisect
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from slu.frames.frame import Span
from slu.offscript import lexicon
from slu.offscript.lexicon import Lexicon, take_notes
from slu.text import tokenizer
from slu.text.normalization import CHARACTERS, encode
from slu.text.words import Word, words_from


class Sentence(NamedTuple):
    text: str
    tokens: tokenizer.Tokenized
    notes: np.ndarray  # see `lexicon.py`
    words: list[Word]
    keys: list[str]
    roles: list[int]
    fillers: list[bool]  # whether each word is in a filler, a request or a skip phrase

    def span(self, first: int, after: int) -> Span:
        """That of some words or, if they are none, the place before the word `first`."""
        if first < after:
            return self.words[first].start, self.words[after - 1].end
        place = self.words[first].start if first < len(self.words) else self.words[-1].end
        return place, place

    def said(self, first: int, after: int) -> str:
        return self.text[slice(*self.span(first, after))]

    def spelled(self, at: int) -> str:
        """A word in lower case, with its accents."""
        return unicodedata.normalize("NFC", self.said(at, at + 1).lower())

    def within(self, span: Span) -> range:
        """The words that a span touches."""
        first = bisect.bisect_right(self.words, span[0], key=lambda word: word.end)
        return range(first, bisect.bisect_left(self.words, span[1], key=lambda word: word.start))

    def is_slight(self, at: int) -> bool:
        """Whether a word is a filler or only grammar, and not a word of substance."""
        return self.fillers[at] or lexicon.FUNCTION <= self.roles[at] <= lexicon.LINK


def sentence_of(text: str, known: Lexicon, accented: Mapping[str, int] | None = None) -> Sentence:
    """`accented` is from `accented_roles`."""
    tokens = tokenizer.tokenized(encode(text), CHARACTERS)
    notes = np.empty((len(tokens.rows), lexicon.COLUMNS), np.int64)
    take_notes(known, tokens, notes)
    words = words_from(tokens)
    roles, _, _, ends, *_ = notes.T.tolist()
    keys, fillers = [word.key for word in words], list(map(bool, ends))
    sentence = Sentence(text, tokens, notes, words, keys, roles, fillers)
    for at in range(len(words) if accented and not text.isascii() else 0):
        roles[at] = notes[at, lexicon.ROLE] = (accented or {}).get(sentence.spelled(at), roles[at])
    return sentence
