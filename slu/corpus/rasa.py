"""Rasa's NLU training data in YAML. An entity with a role is the slot `role.entity`."""

import re
from collections.abc import Iterable, Iterator, Mapping

import msgspec
import yaml
from msgspec import Struct

from slu.corpus.flat import OUT_OF_SCOPE, Piece, UnfitError, from_pieces, to_pieces
from slu.errors import DataError
from slu.frames.frame import Record, Scalar, show

_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\(([^:)]+)(?::([^)]+))?\)|(\{[^}]+\})|\[(\{.*?\})\])")


class _Example(Struct):
    text: str


class _Block(Struct):
    intent: str | None = None
    synonym: str | None = None
    examples: str | list[_Example] = ""


class _File(Struct):
    nlu: list[_Block]


class _Entity(Struct):
    entity: str
    value: Scalar | None = None
    role: str | None = None


def _examples(block: _Block, where: str) -> Iterator[str]:
    if not isinstance(block.examples, str):
        yield from (example.text.strip() for example in block.examples)
        return
    for line in filter(None, map(str.strip, block.examples.split("\n"))):
        if line[0] not in "-#":
            raise DataError(f'{where}: an example starts with "- ", but one is {line!r}')
        yield from [line[1:].strip()] if line[0] == "-" else []


def _pieces(example: str, synonyms: Mapping[str, str], where: str) -> Iterator[Piece]:
    at = 0
    for found in _ENTITY.finditer(example):
        yield example[at : found.start()], None, None
        try:
            written = f"[{found[4] or found[5]}]"
            entities = (
                [_Entity(found[2], found[3])]
                if found[2]
                else msgspec.json.decode(written, type=list[_Entity])
            )
        except msgspec.DecodeError as error:
            raise DataError(f"{where}: cannot read the entity {found[0]}: {error}") from None
        if len(entities) > 1:
            raise DataError(f"{where}: {found[0]} puts the same words in several slots")
        name, value, role = entities[0].entity, entities[0].value, entities[0].role
        value = synonyms.get(found[1].casefold()) if value is None else value
        yield found[1], f"{role}.{name}" if role else name, value
        at = found.end()
    yield example[at:], None, None


def read_rasa(text: str, name: str) -> Iterator[tuple[str, Record]]:
    try:  # every scalar stays text, so that an intent named "no" is not a boolean
        blocks = msgspec.convert(yaml.load(text, yaml.BaseLoader), _File).nlu
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}:{mark.line + 1}" if mark else name
        raise DataError(
            f"{place}: this is not Rasa NLU data: {getattr(error, 'problem', error)}"
        ) from None
    synonyms = {x.casefold(): b.synonym for b in blocks if b.synonym for x in _examples(b, name)}
    for block in blocks:
        if block.intent:
            where = f"{name}: in intent {block.intent}"
            intent = OUT_OF_SCOPE if block.intent == "nlu_fallback" else block.intent
            for example in _examples(block, where):
                yield where, from_pieces(intent, _pieces(example, synonyms, where))


def _annotated(words: str, slot: str | None, value: Scalar | None) -> str:
    if slot and value is None and not re.search("[:)]", slot):
        return f"[{words}]({slot})"
    entity = {"entity": slot} | ({} if value is None else {"value": value})
    return f"[{words}]{show(entity)}" if slot else words


def write_rasa(records: Iterable[Record]) -> Iterator[str]:
    intents: dict[str, list[str]] = {}
    for record in records:
        intent, pieces = to_pieces(record, with_values=True)
        line = "".join(_annotated(*piece) for piece in pieces)
        if not line.isprintable() or [x for x in _pieces(line, {}, "") if x[0]] != pieces:
            raise UnfitError("these brackets or control characters in a sentence")
        intents.setdefault(intent, []).append(f"    - {line.strip()}\n")
    yield 'version: "3.1"\nnlu:' + ("\n" if intents else " []\n")
    for intent, lines in intents.items():
        yield f"- intent: {show(intent)}\n  examples: |\n{''.join(lines)}"
