"""What the default English encoder adds, and what it must not. These skip without the hub."""

import functools

import pytest
from helpers import CASES, check_case, grammar, read

import slu
from slu.encoder.fetching import ENGLISH, encoder_for
from slu.storage import model_file

CAR = """$start = @open_window( open the [^side(driver | passenger)] window ) | @lock( lock the doors )
       | @fuel( how much fuel is left ) | @move( ^who(alpha | bravo) move to the ^place(hill | bridge) )
       | @book( book a table for ^people(<number 1..9>) ) | @timer( cancel the timer ) | @doctor( call the doctor )
       | @heat( set the ^room(hall | den) temperature to ^n(<number 1..30>) degrees );"""


@pytest.fixture(autouse=True, scope="module")
def hub():
    try:
        encoder_for(ENGLISH, "en", [])
    except slu.DataError as error:
        pytest.skip(str(error))


@functools.cache
def car(encoder):
    return slu.train(grammar(CAR), encoder=encoder)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_case(case):
    check_case(case, ENGLISH)


def test_it_reads_what_only_it_knows_and_nothing_near_that():
    for sentence, expected in {
        "open the passenger side window": 'open_window(side="passenger")',
        "book a table for six people": "book(people=6)",
        "call the physician": "doctor()",
        "set the den to 20 degrees": 'heat(room="den", n=20)',
    }.items():
        assert (read(car(ENGLISH), sentence), read(car("none"), sentence)) == (expected, "")
    for sentence in (
        "unlatch the doors", "tint the driver window", "open the roof window", "open the driver door",
        "cancel the pizza timer", "how much oil is left", "bravo abandon the hill", "bravo move to the mountain",
        "book a taxi for six", "set the den speed to 20", "bravo relocated to the hill", "the window", "call the nurse", "the doctor", "cancel",
    ):  # fmt: skip
        assert read(car(ENGLISH), sentence) == "", sentence
    assert len(model_file.to_bytes(car(ENGLISH).stored)) < 35e6


def test_a_few_sentences_teach_the_words_that_are_like_theirs():
    rows = {
        "weather": ["will it rain today", "is it sunny outside", "how cold is it", "do i need a coat"],
        "music": ["play some jazz", "put on a song", "i want to hear the piano", "start my album"],
    }  # fmt: skip
    data = [slu.Record(x, [slu.Frame(kind, [])]) for kind, own in rows.items() for x in own]
    model = slu.train(data=data, encoder=ENGLISH, language="en")
    for text, kind in (("some snow and hail", "weather"), ("is it a guitar melody", "music")):
        assert read(model, text, min_confidence=0) == f"{kind}()"
