"""The readings of a sentence that the grammar does not match: repaired first, then learned."""

import copy

from fst.network import Network
from slu.frames import Context, Frame, Result, refusal
from slu.grammar.matcher import Matcher
from slu.learning import confidence as c
from slu.learning.reader import NO_READING, PathReader
from slu.learning.voting import VotingReader
from slu.offscript import edits as e
from slu.offscript.checks import Judge, Patterns
from slu.offscript.guessing import Guesser
from slu.offscript.hearing import Heard, Role, Vocabulary
from slu.offscript.mentions import find_mentions
from slu.offscript.repairing import denies_in_value, repaired
from slu.offscript.script import Script
from slu.records import nested_slots

SURE = 0.85  # the confidence from which no other reading is looked for


class OffScript:
    def __init__(self, script: Script, matcher: Matcher, reader: PathReader | VotingReader) -> None:
        grammar = matcher.grammar
        self.script, self.matcher, self.patterns = script, matcher, Patterns(script)
        self.vocabulary = Vocabulary(script, grammar.language, grammar.skip)
        self._text_calls = [at for at, x in enumerate(grammar.callees) if x.description == "<text>"]
        self.learner: Guesser | VotingReader
        if isinstance(reader, PathReader):
            for rule in grammar.frame_rules.rules:
                reader.opens.setdefault(rule.units[0], set()).update(filter(None, [rule.frame]))
            free = {content.name for content in grammar.contents if content.has_text}
            self.learner = Guesser(reader, free | set(script.open_slots))
        else:
            self.learner = reader

    def with_matcher(self, matcher: Matcher) -> "OffScript":
        """A view with that matcher's run-time lists."""
        view = copy.copy(self)
        view.matcher, view.vocabulary = matcher, self.vocabulary.with_lists(matcher.lists)
        return view

    def judge(self, text: str, context: Context) -> Judge:
        heard = self.vocabulary.hear(text)
        return self._judge(heard, list(e.respellings(heard, self.vocabulary)), context)

    def _judge(self, heard: Heard, respellings: list[e.Edit], context: Context) -> Judge:
        mentions = find_mentions(self.matcher, heard, respellings)
        return Judge(self.patterns, self.vocabulary, self.matcher, heard, mentions, context)

    def readings(self, text: str, context: Context, everything: bool = False) -> list[Result]:
        """Best first. Each has the reason to give if it is refused."""
        heard = self.vocabulary.hear(text)
        found = [
            x
            for x in [
                repaired(self.matcher, self._closed(), heard, list(e.fillers(heard)), context)
            ]
            if x
        ]
        if everything or not found:
            respellings = list(e.respellings(heard, self.vocabulary))
            judge = self._judge(heard, respellings, context)
            found = found or [x for x in [self._repaired(judge, respellings)] if x]
            if everything or not any(result.confidence >= SURE for result in found):
                learner = self.learner
                found += (
                    learner.readings(judge, everything)
                    if isinstance(learner, Guesser)
                    else [_voted(learner, judge)]
                )
        for result in found if self.script.exact_only else ():
            inner = (slot.value for _, slot in nested_slots(result.frames))
            types = {x.type for x in [*result.frames, *inner] if isinstance(x, Frame)}
            for name in sorted(types.intersection(self.script.exact_only)):
                result.frames, result.confidence = [], 0.0
                result.reason = f"{name} must be said exactly as the grammar has it"
        return sorted(found, key=lambda x: -x.confidence) or [refusal(text, NO_READING)]

    def _closed(self) -> Network:
        """The grammar without its free text, which would swallow anything."""
        network = self.matcher.network
        if not self._text_calls:
            return network
        entries = network.entries.copy()
        entries[self._text_calls] = -1
        return network._replace(entries=entries)

    def _repaired(self, judge: Judge, respellings: list[e.Edit]) -> Result | None:
        """Free text is open only to the harmless edits."""
        heard, vocabulary = judge.heard, self.vocabulary
        harmless = [*e.fillers(heard), *e.function_words(heard, vocabulary)]
        edits = harmless + respellings
        if vocabulary.language.protected and not self.script.is_calibrated:
            edits += e.strangers(heard, judge.mentioned)
        result = repaired(self.matcher, self._closed(), heard, edits, judge.context)
        if self._text_calls and not result:
            result = repaired(self.matcher, self.matcher.network, heard, harmless, judge.context)
            if result and denies_in_value(result.frames, heard, vocabulary):
                result.confidence, result.reason = 0.0, "a negation may change the meaning"
        return result

    def trial(self, text: str, context: Context) -> c.Trial | None:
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
