"""Snips NLU's JSON datasets, and the files of its benchmark, which hold only the intents."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from slu.corpus.flat import UnfitError, from_pieces, to_pieces
from slu.errors import DataError
from slu.frames.frame import Record
from slu.text import languages


class _Chunk(Struct, omit_defaults=True):
    text: str
    entity: str | None = None
    slot_name: str | None = None


class _Utterance(Struct):
    data: list[_Chunk]


class _Intent(Struct):
    utterances: list[_Utterance]


class _Value(Struct):
    value: str
    synonyms: list[str] = []


class _Entity(Struct):
    data: list[_Value] = []
    use_synonyms: bool = True
    automatically_extensible: bool = True
    matching_strictness: float = 1.0


class _Dataset(Struct):
    intents: dict[str, _Intent]
    entities: dict[str, _Entity] = {}
    language: str = "en"


def _dataset(plain: Any) -> _Dataset:
    if isinstance(plain, dict) and "intents" not in plain:
        lists = msgspec.convert(plain, dict[str, list[_Utterance]])
        return _Dataset({intent: _Intent(own) for intent, own in lists.items()})
    return msgspec.convert(plain, _Dataset)


def read_snips(text: str, name: str) -> Iterator[tuple[str, Record]]:
    try:
        dataset = _dataset(msgspec.json.decode(text))
    except (msgspec.DecodeError, RecursionError) as error:
        hint = "a file of our own records, one to a line, ends in .jsonl"
        raise DataError(f"{name}: this is not a Snips dataset: {error}; {hint}") from None
    values = {
        (entity, synonym.casefold()): value.value
        for entity, own in dataset.entities.items()
        for value in own.data * own.use_synonyms
        for synonym in value.synonyms
    }
    for intent, own in dataset.intents.items():
        for index, utterance in enumerate(own.utterances):
            pieces = (
                (
                    x.text,
                    x.slot_name or x.entity,
                    values.get((x.entity or "", x.text.strip().casefold())),
                )
                for x in utterance.data
            )
            yield f"{name}: in {intent}[{index}]", from_pieces(intent, pieces)


def write_snips(records: Iterable[Record]) -> Iterator[str]:
    intents: dict[str, _Intent] = {}
    values: dict[str, dict[str, str | None]] = {}
    texts = []
    for record in records:
        intent, pieces = to_pieces(record, with_values=True)
        for words, slot, value in (piece for piece in pieces if piece[1]):
            if not isinstance(value, str | None):
                raise UnfitError(f"a value of {slot} that is not a string")
            if values.setdefault(slot or "", {}).setdefault(words.casefold(), value) != value:
                raise UnfitError(f"two values of {slot} for the same words")
        chunks = [_Chunk(words, slot, slot) for words, slot, _ in pieces]
        intents.setdefault(intent, _Intent([])).utterances.append(_Utterance(chunks))
        texts.append(record.text)
    entities = {}
    for slot, own in values.items():
        canonical = dict.fromkeys(filter(None, own.values()))
        entities[slot] = _Entity([_Value(x, [w for w in own if own[w] == x]) for x in canonical])
    dataset = _Dataset(intents, entities, languages.guess(texts).replace("und", "en"))
    yield msgspec.json.format(msgspec.json.encode(dataset)).decode() + "\n"
