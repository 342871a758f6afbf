"""What the lower models are made of: words, or POS tags with some words or lemmas beside them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from slu.errors import DataError
from slu.learning.two_level.lexicon import ANYTHING, SHAPE, WORD, Emissions, emissions, keys_of
from slu.learning.two_level.tagger import Tagger, described
from slu.learning.units import Labelled, holds_words, kind_of
from slu.text import tokenizer
from slu.text.languages import base_code
from slu.text.words import folded

UnitKind = Literal["words", "pos", "pos-word", "pos-lemma"]
ANY = 1  # the class of every word that has a label of its own
_RARE = 1  # occurrences, up to which a word is in the class of its shape
_ANY_SHARE = 0.01


class Symbols(NamedTuple):
    tokens: list[int]  # the label of each token of the training data
    names: list[str]  # by label
    classes: int
    rows: dict[int, Emissions]
    everywhere: Sequence[int]  # the labels that every lower model reads
    # For a model with these labels: its base distribution, and each class's share of that.
    base: Callable[[set[int]], tuple[Callable[[int], float], Mapping[int, float]]]


def word_symbols(data: Sequence[Labelled]) -> Symbols:
    """A unit reads a word that it never had through the word's class.

    That is the kind of slot that the word usually fills or, if it is rare or unknown, its shape.
    """
    tokens = tokenizer.tokenize([sentence.text for sentence in data])
    keys = keys_of(tokens.rows)
    kinds: dict[int, Counter[str]] = defaultdict(Counter)
    first: dict[int, tuple[int, str]] = {}  # the shape and the spelling of each word
    at = 0
    for sentence in data:
        for path, _, length in sentence.runs:
            kind = kind_of(path[-1].name) if holds_words(path) else "filler"
            for index in range(at, at + length):
                word = keys[index][WORD]
                kinds[word][kind] += 1
                if word not in first:
                    start, end = tokens.rows[index, tokenizer.START : tokenizer.END + 1]
                    first[word] = keys[index][SHAPE], sentence.text[start:end].casefold()
            at += length
    names: dict[object, str] = {None: "<eps>", ANY: "<any>"}
    own_class: dict[int, object] = {}
    for word, counts in kinds.items():
        (shape, spelling), usual = first[word], counts.most_common(1)[0][0]
        is_rare = counts.total() <= _RARE or not spelling.isalpha()
        own_class[word] = shape if is_rare else usual
        names.setdefault(own_class[word], f"<like {spelling}>" if is_rare else f"<{usual}>")
    class_label = {key: label for label, key in enumerate(names)}
    label = {word: len(names) + number for number, word in enumerate(kinds)}
    sizes = Counter[int]()
    for word, counts in kinds.items():
        sizes[class_label[own_class[word]]] += counts.total()
    rows = {keys[0][ANYTHING]: Emissions({ANY: 1 / len(keys)})}
    for word, counts in kinds.items():
        own, count = class_label[own_class[word]], counts.total()
        rows[word] = Emissions({own: count / sizes[own], ANY: count / len(keys)}, label[word])
        if isinstance(own_class[word], int):
            rows[first[word][0]] = Emissions({own: 1 / sizes[own], ANY: 1 / len(keys)})
    by_label = {label[word]: rows[word].classes for word in kinds}

    def base(seen: set[int]) -> tuple[Callable[[int], float], Mapping[int, float]]:
        types = Counter(next(iter(by_label[word])) for word in sorted(seen))
        shares = {own: count / (len(seen) + 1) for own, count in types.items()}
        shares[ANY] = max(_ANY_SHARE, 1 / (len(seen) + 1))
        return lambda x: sum(shares[c] * p for c, p in by_label[x].items()) if x else 0.1, shares

    spellings = [first[word][1] for word in kinds]
    labels = [label[key[WORD]] for key in keys]
    return Symbols(labels, [*names.values(), *spellings], len(names), rows, (), base)


def _lemmatizer(language: str) -> Callable[[str], str]:
    import simplemma

    try:
        simplemma.lemmatize("a", base_code(language))
    except ValueError:
        raise DataError(f"there are no lemmas for language {language}") from None
    return lambda word: folded(simplemma.lemmatize(word.casefold(), base_code(language)))


def tag_symbols(
    data: Sequence[Labelled], tagger: Tagger, kind: UnitKind, threshold: int, language: str
) -> Symbols:
    """Each word is its tag, unless it or its lemma occurs over `threshold` times."""
    texts = [sentence.text for sentence in data]
    split = [
        [x[a:b] for a, b in spans] for x, spans in zip(texts, tokenizer.spans(texts), strict=True)
    ]
    words = [word for sentence in split for word in sentence]
    tags = [tag for sentence in tagger.tag(split) for tag in sentence]
    # The tagger's words lend the model a vocabulary, and count for little beside its own.
    pairs: dict[tuple[str, str], float] = {pair: 0.1 * n for pair, n in tagger.counts.items()}
    for pair in zip(words, tags, strict=True):
        pairs[pair] = pairs.get(pair, 0) + 1
    head_of = _lemmatizer(language) if kind == "pos-lemma" else folded
    heads = {word: head_of(word) for word, _ in pairs}
    frequent = Counter(heads[word] for word in words if kind != "pos")
    names = ["<eps>", "<any>", *tagger.tags[1:]]
    tag_label, classes = {tag: label for label, tag in enumerate(names)}, len(names)
    names += [head for head, count in frequent.items() if count > threshold]
    head_label = {head: label for label, head in enumerate(names) if label >= classes}
    labels = [head_label.get(heads[w], tag_label[tag]) for w, tag in zip(words, tags, strict=True)]
    counts = Counter(labels) + Counter(range(ANY + 1, classes))
    share = {label: 0.9 * count / counts.total() for label, count in counts.items()}
    tagged, forms = [], defaultdict[int, dict[int, float]](lambda: defaultdict(float))
    keys = keys_of(described([word for word, _ in pairs]))
    for key, ((word, tag), count) in zip(keys, pairs.items(), strict=True):
        if heads[word] in head_label:
            forms[head_label[heads[word]]][key[WORD]] += count
        else:
            tagged.append((key, tag_label[tag], count))
    rows = emissions(tagged or [(keys[0], ANY + 1, 1.0)])
    for label, own in forms.items():
        for form, count in own.items():
            chance = count / sum(own.values())
            rows[form] = Emissions({ANY: share[label] * chance}, label, chance)
    base = (lambda label: share.get(label, 0.1)), {ANY: 1.0}
    return Symbols(labels, names, classes, rows, range(ANY + 1, classes), lambda _: base)
