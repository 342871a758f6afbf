"""What a model holds of a grammar's wording, beside its FST, for edits and their charges."""

from msgspec import Struct


class Script(Struct, frozen=True):
    carriers: list[str]  # the words outside values, which a witness may have though none said them
    examples: list[str]  # a value of each slot, to stand in a witness for one that was not said
    optional: dict[
        str, list[str]
    ]  # folded phrases that mean nothing in these frame types, or in ""
    cues: dict[str, dict[str, list[str]]]  # by frame type and linking word: the slots that it opens
    conditional: list[str]  # the frame types that have conditions, which go with their slots
    exact_only: list[str]  # frame types
    is_lenient: bool  # the grammar says `ignore unknown`
    asked: list[int] = []  # the intents that it puts as questions, by `intent_key`
    units: list[str] = []  # the carriers that follow a number
