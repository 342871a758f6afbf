"""The words of a sentence that may be read as other words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fst.composition import SEPARATOR
from slu.frames.frame import Repair
from slu.grammar.lattice import Edits, Phrases
from slu.offscript import lexicon
from slu.offscript.names import initials
from slu.offscript.sentence import Sentence
from slu.offscript.thesaurus import Part
from slu.offscript.vocabulary import EditKind, Vocabulary
from slu.text import tokenizer
from slu.text.normalization import ELISION
from slu.text.spelling import other_number

_NUMBER_WORDS = 4  # of one number in a name, at most
_SMALL = (lexicon.FUNCTION, lexicon.PERSON, lexicon.LINK)


class Edit(NamedTuple):
    """The words `first:after` are read as `read`."""

    first: int
    after: int
    read: str
    kind: EditKind
    novelty: float = 0.0  # one less the cosine of a similar word

    def repair(self, sentence: Sentence) -> Repair:
        span = sentence.span(self.first, self.after)
        return Repair(sentence.text[slice(*span)], self.read, span)


def _makes_command(vocabulary: Vocabulary, sentence: Sentence, edit: Edit) -> bool:
    meant = vocabulary.thesaurus.of(edit.read)
    commands = any(x.part is Part.ACTION and not x.reports for x in meant)
    return commands and edit.after == edit.first + 1 and vocabulary.reports(sentence, edit.first)


def _relatives(vocabulary: Vocabulary, sentence: Sentence, at: int) -> Iterator[Edit]:
    keys, roles = sentence.keys, sentence.roles
    phrases = vocabulary.thesaurus.phrases.get(keys[at], ())
    for words in (
        [vocabulary.without_person(keys[at])],
        *(x for x in phrases if keys[at : at + len(x)] == x),
    ):
        after, form = at + len(words), " ".join(words)
        if not vocabulary.thesaurus.of(form):
            continue
        is_small = form in vocabulary.particles or max(roles[at:after]) in _SMALL
        is_free = at == 0 or vocabulary.is_free(sentence, at, after)
        if form != keys[at] and after == at + 1 and form in vocabulary:
            yield Edit(at, after, form, EditKind.INFLECTION)
        for read, kind in vocabulary.related(form).items():
            is_action = (
                vocabulary.thesaurus.part(read) is Part.ACTION and read not in vocabulary.particles
            )
            if not is_small or (kind is EditKind.SYNONYM and (is_free or not is_action)):
                yield Edit(at, after, read, kind)


def _others(vocabulary: Vocabulary, key: str, role: int) -> Iterator[tuple[str, EditKind]]:
    if key in vocabulary.pack.sound_alikes:
        alike = vocabulary.number_words.get(vocabulary.pack.sound_alikes[key], ())
        yield from ((x, EditKind.SOUND_ALIKE) for x in alike)
    if role in (lexicon.CONTENT, lexicon.PROTECTED) and key.isalpha():
        for other in other_number(key, vocabulary.pack.plurals):
            if other in vocabulary and (other in vocabulary.protected) == (
                role == lexicon.PROTECTED
            ):
                yield other, EditKind.INFLECTION
    if role == lexicon.CONTENT and key.isalpha() and key not in vocabulary:
        yield from ((x, EditKind.SPELLING) for x in vocabulary.near(key))
        for cut in range(3, len(key) - 2):
            if key[:cut] in vocabulary and key[cut:] in vocabulary:
                yield f"{key[:cut]} {key[cut:]}", EditKind.SPELLING


def _other_numerals(vocabulary: Vocabulary, sentence: Sentence, at: int) -> Iterator[Edit]:
    """A number or an ordinal in its other form. One of several words must be whole."""
    keys, roles = sentence.keys, sentence.roles
    for after in range(at + 1, min(at + _NUMBER_WORDS, len(keys)) + 1):
        is_whole = lexicon.NUMBER not in roles[at - 1 : at] + roles[after : after + 1]
        said = " ".join(keys[at:after])
        for read in vocabulary.numerals.get(said, ()) if is_whole or after == at + 1 else ():
            if read != said and all(x in vocabulary for x in read.split()):
                text = read.replace(" ", "") if read[0].isdigit() else read  # "3rd"
                yield Edit(at, after, text, EditKind.SYNONYM)


def _run_together(vocabulary: Vocabulary, keys: Sequence[str], edit: Edit) -> Iterator[Edit]:
    """A name may have no space around its digits or its symbol: "U2", "R&B"."""
    first, after, read, kind, _ = edit
    if kind is EditKind.SYNONYM and not read[0].isalpha() and first:
        for last in range(after, min(after + 1, len(keys)) + 1):
            words = [keys[first - 1], *keys[after:last]]
            if all(x.isalpha() and x in vocabulary for x in words):
                yield Edit(first - 1, last, "".join([words[0], read, *words[1:]]), kind)


def _named(vocabulary: Vocabulary, sentence: Sentence, at: int) -> Iterator[Edit]:
    key, boundary = sentence.keys[at], sentence.tokens.rows[at, tokenizer.BOUNDARY]
    for after, read in initials(sentence.keys, at) if boundary != ELISION else ():
        if read in vocabulary and read not in vocabulary.protected:
            yield Edit(at, after, read, EditKind.SPELLING)
    if sentence.roles[at] == lexicon.CONTENT and key.isalpha() and key not in vocabulary:
        word = sentence.spelled(at)
        may_be_noun = key.endswith(vocabulary.pack.plurals) or not vocabulary.tense.search(word)
        for names in vocabulary.names:
            for read in names.inflected(key, word) if may_be_noun else ():
                yield Edit(at, at + 1, read, EditKind.INFLECTION)
            for read in () if vocabulary.thesaurus.of(key) else names.sounding_like(key):
                yield Edit(at, at + 1, read, EditKind.SPELLING)


def edits_of(vocabulary: Vocabulary, sentence: Sentence) -> list[Edit]:
    """In the order of their first words."""
    keys, roles, found = sentence.keys, sentence.roles, []
    boundaries = sentence.tokens.rows[:, tokenizer.BOUNDARY].tolist()
    for at, key in enumerate(keys):
        for read, kind in dict(_others(vocabulary, key, roles[at])).items():
            goes_on = kind is EditKind.SOUND_ALIKE and roles[at - 1 : at] == [lexicon.NUMBER]
            if kind is EditKind.SPELLING or goes_on or read in vocabulary:
                if not any(x.is_another(sentence.spelled(at), read) for x in vocabulary.names):
                    found.append(Edit(at, at + 1, read, kind))
        for find in (_other_numerals, _named, _relatives):
            found += find(vocabulary, sentence, at)
        if at + 1 < len(keys) and boundaries[at + 1] == ELISION and key in vocabulary:
            found.append(Edit(at, at + 1, key, EditKind.SYNONYM))
        if at + 1 < len(keys) and (joined := key + keys[at + 1]) in vocabulary and joined.isalpha():
            if max(roles[at : at + 2]) < lexicon.PROTECTED and joined not in vocabulary.protected:
                found.append(Edit(at, at + 2, joined, EditKind.SPELLING))
    for *halves, readings in vocabulary.split_verbs(sentence):
        reads = sorted(readings - vocabulary.light)
        found += [
            Edit(at, at + 1, x, EditKind.SYNONYM) for at in halves for x in reads if x != keys[at]
        ]
    found += [joined for edit in found for joined in _run_together(vocabulary, keys, edit)]
    is_guarded = (sentence.notes[:, lexicon.FLAGS] & lexicon.GUARDED).tolist()
    allowed = (
        x for x in found if x.read == keys[x.first] or not any(is_guarded[x.first : x.after])
    )
    kept = {x[:3]: x for x in allowed if not _makes_command(vocabulary, sentence, x)}
    return sorted(kept.values(), key=lambda edit: edit.first)


def first_pieces(sentence: Sentence) -> list[int]:
    """The piece at which each word begins, and the number of pieces."""
    return [*sentence.tokens.rows[:, tokenizer.PIECE].tolist(), len(sentence.tokens.pieces)]


def lattice_edits(edits: Sequence[tuple[int, int, str]], sentence: Sentence) -> Edits:
    """Rows of (first word, word after, what is read), as the lattice of a matcher takes them."""
    pieces, offsets = first_pieces(sentence), [0]
    rows = []
    for first, after, read in edits:
        rows.append((pieces[first], pieces[after], len(offsets) - 1 if read else -1))
        offsets += [offsets[-1] + len(read) + 1] * bool(read)
    keys = "".join(f"{read} " for _, _, read in edits if read).replace(" ", chr(SEPARATOR))
    return Edits(
        np.array(rows, np.int32).reshape(-1, 3),
        np.zeros(len(rows)),
        Phrases(np.array(list(map(ord, keys)), np.int32), np.array(offsets, np.int32)),
    )
