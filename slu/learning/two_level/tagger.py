"""A part-of-speech tagger: a bigram HMM as a weighted FST, with a guesser for unknown words."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fst import ngram, viterbi
from fst.packed import from_rows
from slu.errors import DataError
from slu.files import PathLike, read_text
from slu.learning.two_level.lexicon import emissions, keys_of, lexicon_of, look_up
from slu.text import tokenizer

Tagged = list[tuple[str, str]]  # (word, tag)


def read_tagged(path: PathLike) -> list[Tagged]:
    """The sentences of a .conllu file. Any other file is a lexicon: a word, a tab and its tags."""
    is_treebank = Path(path).suffix.lower() == ".conllu"
    sentences: list[Tagged] = [[]]
    for number, line in enumerate(read_text(path).split("\n"), 1):
        cells = line.strip().split("\t")
        if line.startswith("#") or not line.strip():
            sentences.append([])
        elif len(cells) < (4 if is_treebank else 2):
            form = "CoNLL-U's ten columns" if is_treebank else "a word and its tags"
            raise DataError(f"{path}:{number}: expected {form}, with tabs between them")
        elif not is_treebank:
            sentences += [[(cells[0].strip(), tag)] for tag in " ".join(cells[1:]).split()]
        elif cells[0].isdigit():  # not a contraction or an empty node
            sentences[-1].append((cells[1], cells[3]))
    if not any(sentences):
        raise DataError(f"{path}: there are no tagged words in it")
    return [sentence for sentence in sentences if sentence]


def described(words: Sequence[str]) -> np.ndarray:
    """One token row for each word as it is given, even if it is punctuation or has a hyphen."""
    tokens, rows = tokenizer.tokenize(words), np.zeros((len(words), tokenizer.COLUMNS), np.int64)
    for at, word in enumerate(words):
        if tokens.first[at + 1] - tokens.first[at] == 1 and word[0].isalnum():
            rows[at] = tokens.rows[tokens.first[at]]
        else:
            keys = np.array([ord(character) for character in word.casefold()], np.int32)
            tokenizer.describe(keys, len(keys), rows[at])
        rows[at, tokenizer.CAPITAL] = word[:1].isupper()
    return rows


class Tagger:
    """`machine` reads and writes tags, with the cost of each transition."""

    def __init__(self, sentences: Sequence[Tagged]) -> None:
        self.counts = Counter(pair for sentence in sentences for pair in sentence)
        self.tags = ["", *sorted({tag for _, tag in self.counts})]
        label = {tag: number for number, tag in enumerate(self.tags)}
        keys = keys_of(described([word for word, _ in self.counts]))
        counts = [
            (k, label[tag], n) for k, ((_, tag), n) in zip(keys, self.counts.items(), strict=True)
        ]
        self._lexicon = lexicon_of(emissions(counts)).indexed()
        sequences = (([label[tag] for _, tag in sentence], 1.0) for sentence in sentences)
        bigram = ngram.estimate(sequences, lambda _: 1 / len(self.tags))
        if all(len(sentence) == 1 for sentence in sentences):  # a lexicon tells nothing of order
            bigram.histories.clear()
            bigram.histories[ngram.BOUNDARY] = ngram.Distribution({}, 1.0)
        builder = ngram.bigram_arcs(bigram, range(1, len(self.tags)), {})
        self.machine = from_rows(builder.arcs, builder.final_costs())
        self._graph = viterbi.graph_of(self.machine, len(self.tags), len(self.tags))

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """The tags of sentences that are split into words."""
        longest = max(map(len, sentences), default=0)
        rows, at = described([word for sentence in sentences for word in sentence]), 0
        sausage = viterbi.blank_sausage(longest, len(self.tags), len(self.tags))
        work, tape = viterbi.workspace(self._graph), np.empty((longest, 2), np.int32)
        tagged = []
        for sentence in sentences:
            look_up(self._lexicon, rows[at : at + len(sentence)], sausage, np.empty(longest, bool))
            _, _, last = viterbi.best_path(self._graph, work, sausage, len(sentence), 0, 30.0)
            tagged.append(
                [self.tags[x] for x in tape[: viterbi.tape_of(work, last, tape), 0].tolist()]
            )
            at += len(sentence)
        return tagged
