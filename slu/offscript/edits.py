"""The words that may be read as other words."""

import copy
import enum
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fst.composition import SEPARATOR
from slu.frames.frame import Entry, Repair
from slu.grammar.lattice import Edits, Phrases
from slu.offscript import lexicon, signals
from slu.offscript.lexicon import WordLists
from slu.offscript.names import Names, initials
from slu.offscript.sentence import Sentence
from slu.offscript.thesaurus import Part, Thesaurus
from slu.text import tokenizer
from slu.text.normalization import ELISION
from slu.text.spelling import near_spellings, other_number
from slu.text.words import distinct_words, folded, spaced_keys

_MAX_CACHED = 50_000
_MAX_SPELLINGS = 4  # of one word
_PARTICLE = range(2, 7)  # letters, of one that an infinitive begins with
_NUMBER_WORDS = 4  # of one number in a name, at most
_SMALL = (lexicon.FUNCTION, lexicon.PERSON, lexicon.LINK)


class EditKind(enum.IntEnum):
    """Each is the signal that it is charged to."""

    SPELLING = signals.SPELLING  # a slip, or words that were split or joined
    INFLECTION = signals.INFLECTION
    SYNONYM = signals.SYNONYM  # also a number in its other form, and a word without its apostrophe
    SIMILAR = signals.SIMILAR  # never inside a value
    SOUND_ALIKE = signals.VALUE_UNSAID  # it shows that a value may go on, and is never taken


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


class Vocabulary:
    """The words of one grammar and of its run-time lists."""

    def __init__(self, lists: WordLists) -> None:
        self.pack, self.known, self.listed = lists.pack, frozenset(lists.known), frozenset[str]()
        self.thesaurus = Thesaurus(lists.lexemes)
        self._by_sense = self._senses_of(self.known)
        self._number_words: dict[int, list[str]] = {}
        for words, number in lists.numbers.items():
            self._number_words.setdefault(number, [str(number)]).append(words)
        groups = (*self._number_words.values(), *lists.ordinals)
        self._numerals = {x: group for group in groups for x in group}
        # With no pack there is no thesaurus to tell a grammar's verbs from its names.
        plain = (x for x in lists.known if lists.lexemes and not self.thesaurus.of(x))
        self._names = [Names(frozenset(plain), lists.language)]
        protected = [*lists.protected, *(x for own in lists.pack.protected.values() for x in own)]
        self._protected = {*map(folded, protected), *lists.numbers}
        negations = (x for kind in lexicon.NEGATING for x in lists.pack.protected.get(kind, ()))
        self._fixed = {*map(folded, (*negations, *lists.protected)), *lists.numbers}
        self._guarded = set(spaced_keys(lists.protected))
        self.particles = set(spaced_keys(lists.pack.protected.get("direction", ())))
        verbs = [x for y in lists.lexemes if y.part is Part.ACTION for x in y.plain]
        self._prefixes = {x[:cut] for x in verbs * lists.pack.verb_last for cut in _PARTICLE}
        self.prepositions = set(spaced_keys(lists.pack.prepositions))
        self.light = set(spaced_keys(lists.pack.light_verbs))
        self._persons = spaced_keys(lists.pack.persons)
        requests = [x for x in spaced_keys(lists.pack.requests) if " " in x]
        self.requests = [x for x in requests if self.known.issuperset(x.split())]
        self.accented = lexicon.accented_roles(lists.pack)
        self._tense = lists.pack.tense()
        self._by_start: dict[str, set[str]] = {}
        for word in lists.known:
            self._by_start.setdefault(word[0], set()).add(word)
        self._relations: dict[str, dict[str, EditKind]] = {}
        self._slips: dict[str, list[str]] = {}

    def with_lists(self, lists: Mapping[str, Sequence[Entry]]) -> "Vocabulary":
        view = copy.copy(self)
        view.listed = distinct_words([x.text for entries in lists.values() for x in entries])
        view._relations = {}
        view._names = [self._names[0], Names(view.listed, self._names[0].language)]
        view._by_sense = self._by_sense | {
            sense: [*self._by_sense.get(sense, ()), *forms]
            for sense, forms in self._senses_of(view.listed - self.known).items()
        }
        return view

    def _senses_of(self, words: frozenset[str]) -> dict[int, list[str]]:
        """The words, and the phrases that can be made of them, by sense."""
        phrases = (x for word in words for x in self.thesaurus.phrases.get(word, ()))
        return self.thesaurus.by_sense([*words, *map(" ".join, filter(words.issuperset, phrases))])

    def _related(self, form: str) -> dict[str, EditKind]:
        """The grammar's other forms of a word or phrase, and its synonyms."""
        own, found = self.thesaurus.of(form), dict[str, EditKind]()
        if not own or form in self._relations:
            return self._relations.get(form, found)
        for other in (x for y in own for sense in y.senses for x in self._by_sense.get(sense, ())):
            if not self.thesaurus.are_opposite(form, other):
                found[other] = EditKind.SYNONYM
        for other in (x for lexeme in own for x in (*lexeme.plain, *lexeme.inflected)):
            if other in self:
                found[other] = EditKind.INFLECTION
        found = {x: kind for x, kind in found.items() if x != form and x not in self._guarded}
        return self._relations.setdefault(form, found)

    def relatives_of(self, key: str) -> set[str]:
        """The grammar's words that mean the same as one whose sense is in no doubt."""
        is_sure = all(len(x.senses) == 1 for x in self.thesaurus.of(key))
        return set(self._related(key)) if is_sure else set()

    def part(self, key: str) -> Part:
        return self.thesaurus.part(self._without_person(key))

    def is_new(self, key: str, word: str) -> bool:
        """Whether a word is no form of a known one, even with a prefix, and does not report."""
        stems = (key[cut:] for cut in range(2, min(lexicon.PREFIX, len(key) - 3) + 1))
        is_known = self.thesaurus.of(key) or any(x in self or self.part(x) for x in stems)
        return key.isalpha() and not is_known and not self._tense.search(word)

    def reports(self, sentence: Sentence, at: int) -> bool:
        """Whether a word has a form that does not command, if only by its accent."""
        key, word = sentence.keys[at], sentence.spelled(at)
        own = self.thesaurus.of(key)
        if any(x.part is Part.THING for x in own):
            return False
        if own and (word == key or self._tense.search(key)):
            return all(x.reports for x in own)
        return self._tense.search(word) is not None

    def _makes_command(self, sentence: Sentence, edit: Edit) -> bool:
        meant = self.thesaurus.of(edit.read)
        commands = any(x.part is Part.ACTION and not x.reports for x in meant)
        return commands and edit.after == edit.first + 1 and self.reports(sentence, edit.first)

    def is_plain(self, key: str) -> bool:
        return key not in self._fixed and key not in self.particles

    def _without_person(self, key: str) -> str:
        """A verb may have "me" joined to it, as in Spanish "súbeme"."""
        if not self.thesaurus.of(key) and key not in self:
            for verb in (key.removesuffix(x) for x in self._persons):
                if len(verb) > lexicon.SHORT and self.thesaurus.part(verb) is Part.ACTION:
                    return verb
        return key

    def _is_free(self, sentence: Sentence, at: int, after: int) -> bool:
        """Whether a particle cannot be a preposition, as it is in "the lamp on the table"."""
        roles = sentence.roles
        is_last = after == len(roles) or sentence.fillers[after]
        return (
            is_last
            or roles[after] in (lexicon.LINK, lexicon.LIGHT)
            or lexicon.LIGHT in roles[at - 1 : at]
        )

    def _joined(self, verb: str, particle: str) -> set[str]:
        """What a verb and a particle may be read as, if they are one word to the pack."""
        forms = {verb, *(x for y in self.thesaurus.of(verb) if not y.reports for x in y.plain)}
        joined = [x for form in forms for x in (f"{form} {particle}", particle + form)]
        if verb in self.light and any(x.startswith(particle + verb) for x in self.light):
            return self.light & self.known
        return {x for form in joined if self.part(form) is Part.ACTION for x in self._related(form)}

    def split_verbs(self, sentence: Sentence) -> Iterator[tuple[int, int, set[str]]]:
        """Each verb and its particle, with what the two may be read as."""
        keys = sentence.keys
        for at, particle in enumerate(keys):
            is_particle = particle in self.particles or particle in self._prefixes
            for verb in range(at if is_particle and self._is_free(sentence, at, at + 1) else 0):
                if readings := self._joined(keys[verb], particle):
                    yield verb, at, readings

    def _relatives(self, sentence: Sentence, at: int) -> Iterator[Edit]:
        keys, roles = sentence.keys, sentence.roles
        phrases = self.thesaurus.phrases.get(keys[at], ())
        for words in (
            [self._without_person(keys[at])],
            *(x for x in phrases if keys[at : at + len(x)] == x),
        ):
            after, form = at + len(words), " ".join(words)
            if not self.thesaurus.of(form):
                continue
            is_small = form in self.particles or max(roles[at:after]) in _SMALL
            is_free = at == 0 or self._is_free(sentence, at, after)
            if form != keys[at] and after == at + 1 and form in self:
                yield Edit(at, after, form, EditKind.INFLECTION)
            for read, kind in self._related(form).items():
                is_action = self.thesaurus.part(read) is Part.ACTION and read not in self.particles
                if not is_small or (kind is EditKind.SYNONYM and (is_free or not is_action)):
                    yield Edit(at, after, read, kind)

    def __contains__(self, key: object) -> bool:
        return key in self.known or key in self.listed

    def _near(self, key: str) -> list[str]:
        """Known words that this may be a slip for. None is a negation or a number."""
        if (found := self._slips.get(key)) is None:
            if len(self._slips) > _MAX_CACHED:
                self._slips.clear()
            found = self._slips[key] = near_spellings(key, self._by_start.get(key[0], ()))
        found = found + (near_spellings(key, self.listed) if self.listed else [])
        return [x for x in found if x.isalpha() and x not in self._fixed][:_MAX_SPELLINGS]

    def _others(self, key: str, role: int) -> Iterator[tuple[str, EditKind]]:
        if key in self.pack.sound_alikes:
            alike = self._number_words.get(self.pack.sound_alikes[key], ())
            yield from ((x, EditKind.SOUND_ALIKE) for x in alike)
        if role in (lexicon.CONTENT, lexicon.PROTECTED) and key.isalpha():
            for other in other_number(key, self.pack.plurals):
                if other in self and (other in self._protected) == (role == lexicon.PROTECTED):
                    yield other, EditKind.INFLECTION
        if role == lexicon.CONTENT and key.isalpha() and key not in self:
            yield from ((x, EditKind.SPELLING) for x in self._near(key))
            for cut in range(3, len(key) - 2):
                if key[:cut] in self and key[cut:] in self:
                    yield f"{key[:cut]} {key[cut:]}", EditKind.SPELLING

    def _other_numerals(self, sentence: Sentence, at: int) -> Iterator[Edit]:
        """A number or an ordinal in its other form. One of several words must be whole."""
        keys, roles = sentence.keys, sentence.roles
        for after in range(at + 1, min(at + _NUMBER_WORDS, len(keys)) + 1):
            is_whole = lexicon.NUMBER not in roles[at - 1 : at] + roles[after : after + 1]
            said = " ".join(keys[at:after])
            for read in self._numerals.get(said, ()) if is_whole or after == at + 1 else ():
                if read != said and all(x in self for x in read.split()):
                    text = read.replace(" ", "") if read[0].isdigit() else read  # "3rd"
                    yield Edit(at, after, text, EditKind.SYNONYM)

    def _run_together(self, keys: Sequence[str], edit: Edit) -> Iterator[Edit]:
        """A name may have no space around its digits or its symbol: "U2", "R&B"."""
        first, after, read, kind, _ = edit
        if kind is EditKind.SYNONYM and not read[0].isalpha() and first:
            for last in range(after, min(after + 1, len(keys)) + 1):
                words = [keys[first - 1], *keys[after:last]]
                if all(x.isalpha() and x in self for x in words):
                    yield Edit(first - 1, last, "".join([words[0], read, *words[1:]]), kind)

    def _named(self, sentence: Sentence, at: int) -> Iterator[Edit]:
        key, boundary = sentence.keys[at], sentence.tokens.rows[at, tokenizer.BOUNDARY]
        for after, read in initials(sentence.keys, at) if boundary != ELISION else ():
            if read in self and read not in self._protected:
                yield Edit(at, after, read, EditKind.SPELLING)
        if sentence.roles[at] == lexicon.CONTENT and key.isalpha() and key not in self:
            word = sentence.spelled(at)
            may_be_noun = key.endswith(self.pack.plurals) or not self._tense.search(word)
            for names in self._names:
                for read in names.inflected(key, word) if may_be_noun else ():
                    yield Edit(at, at + 1, read, EditKind.INFLECTION)
                for read in () if self.thesaurus.of(key) else names.sounding_like(key):
                    yield Edit(at, at + 1, read, EditKind.SPELLING)

    def edits(self, sentence: Sentence) -> list[Edit]:
        """In the order of their first words."""
        keys, roles, found = sentence.keys, sentence.roles, []
        boundaries = sentence.tokens.rows[:, tokenizer.BOUNDARY].tolist()
        for at, key in enumerate(keys):
            for read, kind in dict(self._others(key, roles[at])).items():
                goes_on = kind is EditKind.SOUND_ALIKE and roles[at - 1 : at] == [lexicon.NUMBER]
                if kind is EditKind.SPELLING or goes_on or read in self:
                    if not any(x.is_another(sentence.spelled(at), read) for x in self._names):
                        found.append(Edit(at, at + 1, read, kind))
            for find in (self._other_numerals, self._named, self._relatives):
                found += find(sentence, at)
            if at + 1 < len(keys) and boundaries[at + 1] == ELISION and key in self:
                found.append(Edit(at, at + 1, key, EditKind.SYNONYM))
            if at + 1 < len(keys) and (joined := key + keys[at + 1]) in self and joined.isalpha():
                if max(roles[at : at + 2]) < lexicon.PROTECTED and joined not in self._protected:
                    found.append(Edit(at, at + 2, joined, EditKind.SPELLING))
        for *halves, readings in self.split_verbs(sentence):
            reads = sorted(readings - self.light)
            found += [
                Edit(at, at + 1, x, EditKind.SYNONYM)
                for at in halves
                for x in reads
                if x != keys[at]
            ]
        found += [joined for edit in found for joined in self._run_together(keys, edit)]
        is_guarded = (sentence.notes[:, lexicon.FLAGS] & lexicon.GUARDED).tolist()
        allowed = (
            x for x in found if x.read == keys[x.first] or not any(is_guarded[x.first : x.after])
        )
        kept = {x[:3]: x for x in allowed if not self._makes_command(sentence, x)}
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
