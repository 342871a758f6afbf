"""What the scorer looks at. Kernels read these numbers, and models store weights by these names.

A reading's signals are one vector. The first part says whether it is the best of the candidates,
and the second how far the sentence departs from the reading's witness.
"""

from slu.learning import signals as learned

CHOICE = (
    *learned.NAMES,
    "searched",  # the grammar's search found it
    "overruled",  # the learned model prefers another reading
)
SEARCHED, OVERRULED = range(learned.COUNT, len(CHOICE))

# Departures that seldom matter. A long sentence can bear more of them.
SLIGHT = (
    "filler",
    "optional_phrase",  # one that the grammar makes optional elsewhere in this frame type
    "function_word",
    "link",
    "light_verb",
    "function_word_assumed",
    "link_assumed",
    "light_verb_assumed",
    "request_assumed",
    "question_assumed",  # a question word or an auxiliary, in an intent that is asked
    "preposition_assumed",  # a protected one, before a value
    "unit_assumed",  # after a number
    "synonym",
    "similar",  # by the encoder
    "inflection",
    "spelling",
    "move",
)
(
    FILLER, OPTIONAL_PHRASE, FUNCTION, LINK, LIGHT, FUNCTION_ASSUMED, LINK_ASSUMED,
    LIGHT_ASSUMED, REQUEST_ASSUMED, QUESTION_ASSUMED, PREPOSITION_ASSUMED, UNIT_ASSUMED, SYNONYM,
    SIMILAR, INFLECTION, SPELLING, MOVE,
) = range(len(CHOICE), len(CHOICE) + len(SLIGHT))  # fmt: skip

# Words of substance that the witness lacks, from the best known to the least. Code compares
# their numbers, so the order matters.
UNMATCHED = (
    "seen_word",  # real sentences of this intent have it
    "implied_word",  # the encoder finds that the witness says it already
    "common_word",  # those of several other intents do, as with a wake word
    "protected_seen",
    "negation_seen",
    "dangling_link",  # the sentence ends in it, as if cut off
    "value_dropped",
    "other_word",  # of another pattern or intent
    "number",
    "protected",
    "negation",
    "unknown_first",  # before the command begins
    "unknown_inside",
    "unknown_last",
    "unknown_prefixed",  # a word of the intent with a prefix: "unlock"
)
(
    SEEN, IMPLIED, COMMON, PROTECTED_SEEN, NEGATION_SEEN, DANGLING, VALUE_DROPPED, OTHER_WORD,
    NUMBER, PROTECTED, NEGATION, UNKNOWN_FIRST, UNKNOWN_INSIDE, UNKNOWN_LAST, PREFIXED,
) = range(MOVE + 1, MOVE + 1 + len(UNMATCHED))  # fmt: skip

WHOLE = (
    "word_assumed",  # a telling word of the grammar's sentence
    "drift",  # or, if it is no action: one less the encoder's cosine of the two sentences
    "novelty",  # the same, of a similar or implied word and the witness's
    "brief",  # a word of substance is extra or missing, and there is little else to go by
    "replaced",  # a strange word is there, and a telling one is not
    "relinked",  # one linking word for another
    "crossed",  # a word that marks a value's role has gone to another value
    "question",  # it is asked, and the witness is not
    "free_text",
    "free_text_blurred",  # there is an edit at its border
    "free_text_bounded",  # the same, where the learned model finds that border too
    "negated_value",  # free text or a new value holds a negation
    "missing_share",  # of the telling words of the nearest real sentence
    "slot_added",  # to those of that sentence
    "slot_lacking",
    "new_cue",  # no real sentence leads up to that slot with that word
    "new_pair",  # no sentence has those two slots together
    "new_value",  # the surprise at it, in that slot
    "closed_slot",  # the rest of that surprise, where new values are rare
    "rival",  # another meaning has a witness as near: 1 for a tie
    "value_unsaid",  # an edit made, joined or split it
    "no_witness",
    "nothing_known",  # the learned model has seen none of the words
)
(
    WORD_ASSUMED, DRIFT, NOVELTY, BRIEF, REPLACED, RELINKED, CROSSED, QUESTION, FREE_TEXT, BLURRED,
    BOUNDED, NEGATED_VALUE, MISSING_SHARE, SLOT_ADDED, SLOT_LACKING, NEW_CUE, NEW_PAIR, NEW_VALUE,
    CLOSED_SLOT, RIVAL, VALUE_UNSAID, NO_WITNESS, NOTHING_KNOWN,
) = range(PREFIXED + 1, PREFIXED + 1 + len(WHOLE))  # fmt: skip

NAMES = (*CHOICE, *SLIGHT, *UNMATCHED, *WHOLE)
COUNT, DEPARTURES = len(NAMES), len(CHOICE)  # the departures begin at that place
