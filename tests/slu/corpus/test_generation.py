import itertools
import random
from collections import Counter

import pytest
from helpers import example, grammar, shown

import slu


def random_pattern(chance, depth, in_frame=True):
    """A pattern and the set of its sentences."""
    kind = (
        chance.choice(["word", "series", "choice", "option", "slot", "frame"]) if depth else "word"
    )
    if kind == "word" or (kind in ("slot", "frame") and not in_frame):
        word = chance.choice(["a", "b", "cd", "é", "7"])
        return word, {word}
    first, ours = random_pattern(chance, depth - 1, in_frame and kind != "slot")
    second, theirs = random_pattern(chance, depth - 1, in_frame)
    return {
        "series": (f"{first} {second}", {f"{x} {y}".strip() for x in ours for y in theirs}),
        "choice": (f"({first} | {second})", ours | theirs),
        "option": (f"[{first}]", ours | {""}),
        "slot": (f"^s{depth}({first})", ours),
        "frame": (f"^f(@g({first}))", ours),
    }[kind]


@pytest.mark.parametrize("seed", range(60))
def test_random_grammars_round_trip(seed):
    pattern, expected = random_pattern(random.Random(seed), 4)
    source = slu.Grammar.from_text(f"$start = @f( go {pattern} );")
    records = list(source.sentences())
    assert sorted(x.text for x in records) == sorted(f"go {text}".strip() for text in expected)
    assert source.count() == len(records)
    for record in [*records, *source.sample(10, seed)]:
        assert source.model.parse(record.text).frames == record.frames != []


def test_samples_are_balanced_across_types_and_patterns():
    source = grammar(
        "$start = @stop(stop) | @play( play ^n(<number 1..2000>) | $more ); $more = go | on | in;"
    )
    records = list(source.sample(2000, seed=3))
    counts = Counter(record.text.split()[0] for record in records)
    assert 900 < counts["stop"] < 1100
    assert all(190 < counts[word] < 310 for word in ("play", "go", "on", "in"))
    assert records == list(source.sample(2000, seed=3)) != list(source.sample(2000, seed=4))


def test_records_carry_the_context_and_lists_that_they_need():
    source = grammar("$start = @call( call ^who(<list contact>) {line = free} ^from={room} );")
    for record in [*source.sentences(), *source.sample(5)]:
        assert source.model.parse_many([record])[0].frames == record.frames != []


def test_an_infinite_language_says_so():
    assert grammar("$start = @f(a+);").count() is None
    with pytest.raises(
        slu.GrammarError, match="infinitely many sentences; take some with --sample"
    ):
        grammar("$start = @f(^x(<text>));").sentences()


def test_the_rehearsal_domain_has_the_papers_scale_and_figure_4():
    source = example("mre")
    assert 18_000 < source.count() < 24_000
    assert shown(source.model.parse("who is not critically hurt?")) == (
        'i(mood="interrogative", sem=question(q-slot="agent", prop=event-type(time="present", '
        'polarity="negative", degree="critical-injuries", value="health-bad", attribute="health-status")))'
    )
    assert not source.model.parse("the car hit the car").frames
    assert not source.model.parse("request a ambulance").frames
    for record in itertools.islice(source.sentences(), 0, None, 7):
        assert source.model.parse(record.text).frames == record.frames != []


def test_the_railway_domain_gives_the_papers_example():
    source = example("railway")
    result = source.model.parse(
        "Sí. Me gustaría saber el precio y el tipo del tren que sale a las 23 horas y 5 minutos."
    )
    assert (
        shown(result) == 'AFFIRMATION() PRICE(DEPARTURE-TIME="23:05") TYPE(DEPARTURE-TIME="23:05")'
    )
    assert [x.unit for x in result.segments][:3] == ["affirmation", "query", "price"]
    frames = [frame for record in source.sample(3000) for frame in record.frames]
    assert len({frame.type for frame in frames}) == 11
    assert len({slot.name for frame in frames for slot in frame.slots}) == 22
