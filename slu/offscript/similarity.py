"""What an encoder says of how alike two words, or two sentences, are.

All words of an encoder share a few directions, in which any two rare ones look alike. Those are
taken out, after Mu and Viswanath, "All-but-the-top" (2018). It also puts opposites close together,
so a word is like another only if it is clearly less like all the rivals in the language pack.
"""

import functools
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from fst.packed import check_array
from slu.encoder.encoding import Encoder
from slu.encoder.weights import Quantised, quantised
from slu.offscript.lexicon import WordLists
from slu.offscript.thesaurus import Thesaurus
from slu.text.words import spaced_keys

ALIKE = 0.55  # the cosine below which two words say nothing of each other
_LEAD = 0.15  # of the nearest word over the nearest with another sense
_AXES = 3
_MAX_CACHED = 20_000


class WordSpace(Struct, frozen=True):
    """The words of a language pack and of a grammar, with their vectors."""

    mean: np.ndarray
    axes: np.ndarray
    keys: list[str]
    vectors: Quantised

    def check(self) -> None:
        width, count = len(self.mean), len(self.keys)
        check_array(self.axes, np.float32, (_AXES, width), "word vectors")
        check_array(self.vectors.levels, np.int8, (count, width), "word vectors")
        check_array(self.vectors.scales, np.float32, (count,), "word vectors")


def _isotropic(meanings: np.ndarray, mean: np.ndarray, axes: np.ndarray) -> np.ndarray:
    centred = meanings - mean
    rest = centred - (centred[:, None] * axes).sum(axis=2) @ axes
    return rest / (np.linalg.norm(rest, axis=1, keepdims=True) + 1e-9)


def word_space(encoder: Encoder, lists: WordLists, carriers: Sequence[str]) -> WordSpace | None:
    """There is none without a pack, as no opposite would then compete."""
    pack = lists.pack
    if not pack.actions:
        return None
    groups = [*(x for own in pack.actions for x in own), *pack.things, *pack.synonyms]
    groups += [*pack.protected.values(), pack.function_words, pack.links, pack.light_verbs]
    spelled = [*carriers, *(word for group in groups for word in group)]
    words = {x: y for x, y in zip(spaced_keys(spelled), spelled, strict=True) if x and " " not in y}
    encoder.keep(list(words.values()), lambda _: None)
    meanings = encoder.meanings(list(words.values()))
    mean = meanings.mean(axis=0)
    axes = np.linalg.svd(meanings - mean, full_matrices=False)[2][:_AXES].astype(np.float32)
    return WordSpace(mean, axes, list(words), quantised(_isotropic(meanings, mean, axes)))


class Similarity:
    def __init__(self, encoder: Encoder, space: WordSpace) -> None:
        self.encoder, self.space, self._vectors = encoder, space, dict[str, np.ndarray]()

    @functools.cached_property
    def _table(self) -> np.ndarray:
        levels, scales = self.space.vectors
        return levels * scales[:, None]

    def _of(self, words: Sequence[str]) -> np.ndarray:
        known = self._vectors = self._vectors if len(self._vectors) < _MAX_CACHED else {}
        new = [x for x in words if x not in known]
        for word, own in zip(new, self.encoder.encode(new), strict=True):
            known[word] = _isotropic(own.meaning()[None], self.space.mean, self.space.axes)[0]
        return np.array([known[x] for x in words])

    def to_any(self, word: str, others: Sequence[str]) -> float:
        """The cosine of a word to the nearest of some others."""
        vectors = self._of([word, *others])
        return round(float((vectors[1:] @ vectors[0]).max(initial=0.0)), 3)

    def nearest(self, word: str, thesaurus: Thesaurus) -> tuple[str, float] | None:
        """The key of the one listed word that this is like, if any, and their cosine."""
        cosines, keys = self._table @ self._of([word])[0], self.space.keys
        best = int(cosines.argmax())
        if cosines[best] < ALIKE:
            return None
        rivals = np.flatnonzero(cosines > cosines[best] - _LEAD).tolist()
        is_clear = all(thesaurus.are_alike(keys[best], keys[x]) for x in rivals)
        return (keys[best], round(float(cosines[best]), 3)) if is_clear else None

    def drift(self, sentence: str, other: str) -> float:
        """One less the cosine of two sentences."""
        first, second = self.encoder.meanings([sentence, other])
        return round(max(0.0, 1 - float(first @ second)), 3)
