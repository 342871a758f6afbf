"""Generated sentences made more like real ones: fillers, strange words, gaps and other orders."""

import random
from collections.abc import Sequence

from slu.corpus.sampling import made_up_word
from slu.frames.frame import Span
from slu.frames.tape import Kind
from slu.learning.trees import Constituent, runs_from, tree_of
from slu.learning.units import Labelled
from slu.text import tokenizer
from slu.text.languages import Language
from slu.text.normalization import MAX_LENGTH
from slu.text.words import folded

_CLEAN = 0.45  # share of the sentences
_PLAIN = 6  # words at the head of a list


class Noise:
    def __init__(self, language: Language, fillers: Sequence[str], seed: int) -> None:
        self.random = random.Random(seed)
        small = [
            *language.function_words,
            *language.persons,
            *language.links,
            *language.light_verbs,
        ]
        self.small = {folded(word) for word in small}
        self.joining = _split([*language.function_words[:_PLAIN], *language.links[:_PLAIN]])
        self.things = _split([word for group in language.things for word in group])
        self.openings = _split([*language.requests, *language.fillers, *fillers])
        self.extras = _split([*language.fillers, *fillers, *small])

    def __call__(
        self, sentence: Labelled, spans: Sequence[Span], texts: Sequence[Span]
    ) -> Labelled:
        """The same meaning in other words, or the sentence as it is. `texts` are free text."""
        chance = self.random
        is_clean = chance.random() < _CLEAN
        if is_clean and not texts:
            return sentence
        ends = [*(start for start, _ in spans[1:]), len(sentence.text)]
        words = [
            sentence.text[span[0] : end].strip() for span, end in zip(spans, ends, strict=True)
        ]
        root = tree_of(sentence.runs)
        for node in root.walk():
            if not node.children and (spans[node.words[0]][0], spans[node.words[-1]][1]) in texts:
                self._vary(node, words)
        if not is_clean:
            self._disturb(root, words)
        runs, order = runs_from(root, sentence.runs[0].keep)
        text = " ".join(words[at] for at in order)
        fits = len(text) <= MAX_LENGTH and len(tokenizer.spans([text])[0]) == len(order)
        return Labelled(text, sentence.intent, runs) if fits else sentence

    def _vary(self, text: Constituent, words: list[str]) -> None:
        """Real names and titles have ordinary words in them, and links between those."""
        chance = self.random
        while self.things and chance.random() < 0.4:
            phrase = chance.choice(self.things) if chance.random() < 0.6 else [made_up_word(chance)]
            if self.joining and chance.random() < 0.4:
                phrase = [*chance.choice(self.joining), *phrase]
            _insert(text, len(text.items), phrase, words)
        if len(text.items) > 1 and chance.random() < 0.3:
            del text.items[0]

    def _disturb(self, root: Constituent, words: list[str]) -> None:
        chance = self.random
        tops = [root] if root.words or root.children[0].step.kind is Kind.UNIT else root.children
        for frame in [node for top in tops for node in top.walk() if node.step.kind is Kind.FRAME]:
            kept = [
                x for x in frame.items if isinstance(x, Constituent) or not self._drops(words[x])
            ]
            frame.items = kept or frame.items
        for top in tops:
            if len(top.items) > 2 and len(tops) == 1 and chance.random() < 0.3:
                self._move(top)
            while chance.random() < 0.45:
                phrase = [made_up_word(chance)]
                if self.extras and chance.random() < 0.6:
                    phrase = chance.choice(self.extras)
                _insert(top, chance.randint(0, len(top.items)), phrase, words)
        if self.openings and chance.random() < 0.25:
            _insert(tops[0], 0, chance.choice(self.openings), words)

    def _drops(self, word: str) -> bool:
        return self.random.random() < (0.3 if word.casefold() in self.small else 0.02)

    def _move(self, frame: Constituent) -> None:
        """Move a word, or a slot with the words that lead up to it."""
        last = first = self.random.randrange(len(frame.items))
        if isinstance(frame.items[last], Constituent):
            while first and last - first < 2 and isinstance(frame.items[first - 1], int):
                first -= 1
        chunk = frame.items[first : last + 1]
        del frame.items[first : last + 1]
        after_slots = [
            at + 1 for at, item in enumerate(frame.items) if isinstance(item, Constituent)
        ]
        at = self.random.choice([0, len(frame.items), *after_slots])
        frame.items[at:at] = chunk


def _split(phrases: Sequence[str]) -> list[list[str]]:
    return [
        [text[a:b] for a, b in spans]
        for text, spans in zip(phrases, tokenizer.spans(phrases), strict=True)
    ]


def _insert(frame: Constituent, at: int, phrase: Sequence[str], words: list[str]) -> None:
    frame.items[at:at] = range(len(words), len(words) + len(phrase))
    words += phrase
