"""The readings of a sentence that the grammar does not match: repaired first, then learned."""

import copy

from msgspec.structs import replace

from fst.composition import Network
from slu.frames.frame import Context, Result, refusal
from slu.frames.records import frame_types, nested_slots
from slu.grammar.matcher import Matcher
from slu.learning import confidence
from slu.learning.reader import NO_READING, PathReader
from slu.learning.voting.classifier import VotingReader
from slu.offscript.checks import Judge, Patterns
from slu.offscript.edits import Edit, fillers, function_words, strangers
from slu.offscript.edits import respellings as find_respellings
from slu.offscript.guessing import Guesser
from slu.offscript.hearing import Heard, Role, Vocabulary
from slu.offscript.mentions import find_mentions
from slu.offscript.repairing import doubt_in_text, repaired
from slu.offscript.script import Script

SURE = 0.85  # the confidence from which no other reading is looked for
_WITH_TEXT = 0.85  # what is left of the confidence where free text may have swallowed a mistake


class OffScript:
    def __init__(self, script: Script, matcher: Matcher, reader: PathReader | VotingReader) -> None:
        grammar = matcher.grammar
        self.script, self.matcher, self.patterns = script, matcher, Patterns(script)
        self.vocabulary = Vocabulary(script, grammar.language, grammar.skip)
        self._text_calls = [at for at, x in enumerate(grammar.callees) if x.description == "<text>"]
        self._free = {content.name for content in grammar.contents if content.has_text}
        self.learner: Guesser | VotingReader
        if isinstance(reader, PathReader):
            for rule in grammar.frame_rules.rules:
                reader.opens.setdefault(rule.units[0], set()).update(filter(None, [rule.frame]))
            self.learner = Guesser(reader, self._free | set(script.open_slots))
        else:
            self.learner = reader

    def with_matcher(self, matcher: Matcher) -> "OffScript":
        """A view with that matcher's run-time lists."""
        view = copy.copy(self)
        view.matcher, view.vocabulary = matcher, self.vocabulary.with_lists(matcher.lists)
        return view

    def judge(self, text: str, context: Context) -> Judge:
        heard = self.vocabulary.hear(text)
        return self._judge(heard, list(find_respellings(heard, self.vocabulary)), context)

    def _judge(self, heard: Heard, respellings: list[Edit], context: Context) -> Judge:
        mentions = find_mentions(self.matcher, heard, respellings)
        return Judge(self.patterns, self.vocabulary, self.matcher, heard, mentions, context)

    def readings(
        self, text: str, context: Context, thorough: bool, everything: bool
    ) -> list[Result]:
        """Best first. Each has the reason to give if it is refused.

        Unless it is `thorough`, it does not look for readings that could never be sure enough.
        """
        heard = self.vocabulary.hear(text)
        if obstacle := self._obstacle(heard):
            found = [x for x in [self._with_text(heard, context)] if x]
            if thorough and (everything or not found):
                respellings = list(find_respellings(heard, self.vocabulary))
                guesses = self._learned(self._judge(heard, respellings, context), everything)
                found += [replace(x, confidence=0.0, reason=obstacle) for x in guesses]
        else:
            found = self._unobstructed(heard, context, everything)
        for result in found if self.script.exact_only else ():
            for name in sorted(set(frame_types(result.frames)) & set(self.script.exact_only)):
                result.frames, result.confidence = [], 0.0
                result.reason = f"{name} must be said exactly as the grammar has it"
        return sorted(found, key=lambda x: -x.confidence) or [refusal(text, obstacle or NO_READING)]

    def _unobstructed(self, heard: Heard, context: Context, everything: bool) -> list[Result]:
        """The cheap searches come first, and a sure reading ends them."""
        closed = self._closed()
        result = repaired(self.matcher, closed, heard, list(fillers(heard)), context)
        if result and not everything:
            return [result]
        vocabulary, respellings = self.vocabulary, list(find_respellings(heard, self.vocabulary))
        judge = self._judge(heard, respellings, context)
        edits = [*fillers(heard), *function_words(heard, vocabulary)]
        if not self.script.is_calibrated:  # else the learned model judges these better
            edits += respellings
            edits += strangers(heard, judge.mentioned) if self.script.is_lenient else ()
        result = result or repaired(self.matcher, closed, heard, edits, context)
        if self._text_calls and not result:
            result = self._with_text(heard, context)
        if result and result.confidence >= SURE and not everything:
            return [result]
        return [*filter(None, [result]), *self._learned(judge, everything)]

    def _with_text(self, heard: Heard, context: Context) -> Result | None:
        """Free text is open only to the harmless edits, and no word is put in where it may be."""
        beside = {
            x for at, role in enumerate(heard.roles) if role is Role.UNKNOWN for x in (at, at + 1)
        }
        edits = [*fillers(heard), *function_words(heard, self.vocabulary, beside)]
        result = repaired(self.matcher, self.matcher.network, heard, edits, context)
        if result and (doubt := doubt_in_text(result, self._free, heard, self.vocabulary.denials)):
            result.confidence, result.reason = 0.0, doubt
        elif result and any(slot.name in self._free for _, slot in nested_slots(result.frames)):
            result.confidence = round(result.confidence * _WITH_TEXT, 4)
        return result

    def _obstacle(self, heard: Heard) -> str | None:
        """A protected word that the grammar lacks, or too many unknown ones."""
        if self.script.is_calibrated or self.script.open_slots:
            return None
        strange = [
            at
            for at, word in enumerate(heard.words)
            if heard.roles[at] >= Role.PROTECTED
            and self.vocabulary.is_strange(word.key)
            and heard.stems[at] not in self.patterns.users
        ]
        for edit in find_respellings(heard, self.vocabulary) if strange else ():
            strange = [at for at in strange if not edit.first <= at < edit.after]
        for at in strange:
            if heard.roles[at] is Role.PROTECTED:
                return f'"{heard.typed(at)}" may change the meaning'
        if 3 * len(strange) > sum(role >= Role.PROTECTED for role in heard.roles):
            return "the grammar does not know " + ", ".join(
                f'"{heard.typed(at)}"' for at in strange[:3]
            )
        return None

    def _learned(self, judge: Judge, everything: bool) -> list[Result]:
        if isinstance(self.learner, Guesser):
            return self.learner.readings(judge, everything)
        return [_voted(self.learner, judge)]

    def _closed(self) -> Network:
        """The grammar without its free text, which would swallow anything."""
        network = self.matcher.network
        if not self._text_calls:
            return network
        entries = network.entries.copy()
        entries[self._text_calls] = -1
        return network._replace(entries=entries)

    def trial(self, text: str, context: Context) -> confidence.Trial | None:
        """The best learned reading with its signals, for calibration."""
        if isinstance(self.learner, VotingReader):
            return self.learner.trial(text, context)
        judge = self.judge(text, context)
        path = self.learner.reader.path(text, self.learner.request(judge))
        result, signals = self.learner.judged(judge, path) if path else (None, None)
        return None if result is None or signals is None else (result.frames, signals)


def _voted(reader: VotingReader, judge: Judge) -> Result:
    """Votes have no spans, so a protected word must only have come with the frames' types."""
    heard = judge.heard
    _, result = next(reader.read([heard.text], judge.context))
    types = {frame.type for frame in result.frames}
    for at, role in enumerate(heard.roles):
        if role is Role.PROTECTED and not reader.has_seen(heard.typed(at), types):
            result.confidence, result.reason = 0.0, f'"{heard.typed(at)}" may change the meaning'
    return result
