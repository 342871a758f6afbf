"""From our words to the encoder's pieces. Letter case and punctuation around words play no part."""

import bisect
import functools
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from tokenizers import Tokenizer

from slu.frames.frame import Span

_CACHED = 50_000
_MARKS = re.compile("^(##|▁)")  # with which a piece says whether it begins a word
_SURROGATES = re.compile("[\ud800-\udfff]")


class Pieces(NamedTuple):
    ids: list[int]
    words: list[tuple[int, int]]  # the first piece of each word, and the piece after its last


class Splitter:
    """Past `most` pieces, all further words share the last."""

    def __init__(self, tokenizer: str, most: int) -> None:
        source = Tokenizer.from_str(tokenizer)
        source.padding = source.truncation = None
        self._tokenizer, self._most = source.compile(), most
        self._opening, self._closing = self._tokenizer.encode("").ids
        self._chunk = functools.lru_cache(_CACHED)(self._split)

    def _split(self, chunk: str) -> list[int]:
        plain = _SURROGATES.sub(" ", chunk.lower().replace("’", "'"))
        return self._tokenizer.encode(
            plain, add_special_tokens=False, encode_special_tokens=True
        ).ids or [self._closing]

    def _shares(self, ids: list[int], spans: Sequence[Span]) -> list[tuple[int, int]]:
        """The pieces of each of several words that touch. The library gives no offsets."""
        lengths = (len(_MARKS.sub("", x)) for x in self._tokenizer.decode_tokens(ids))
        ends, base = list(itertools.accumulate(lengths)), spans[0][0]
        scale, last = ends[-1] / (spans[-1][1] - base), len(ids) - 1
        middles = (
            ((start - base + 0.5) * scale, (end - base - 0.5) * scale) for start, end in spans
        )
        return [
            (min(bisect.bisect(ends, low), last), min(bisect.bisect(ends, high), last) + 1)
            for low, high in middles
        ]

    def __call__(self, text: str, spans: Sequence[Span]) -> Pieces:
        ids, words, first = [self._opening], list[tuple[int, int]](), 0
        for at, (_, end) in enumerate(spans):
            if at + 1 == len(spans) or any(map(str.isspace, text[end : spans[at + 1][0]])):
                own, base = self._chunk(text[spans[first][0] : end]), len(ids)
                shares = self._shares(own, spans[first : at + 1]) if first < at else [(0, len(own))]
                words += [(base + low, base + high) for low, high in shares]
                ids, first = ids + own, at + 1
        if len(ids) >= (most := self._most):
            ids, words = ids[: most - 1], [(min(x, most - 2), min(y, most - 1)) for x, y in words]
        return Pieces([*ids, self._closing], words)
