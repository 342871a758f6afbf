"""Sentences that a careless reading would act on, beside some that must be understood."""

import pickle

import pytest
from helpers import CASES, check_case, grammar, read, trained

import slu
from benchmarks.corrections import home, outcomes
from slu import Frame, Record, Slot
from slu.corpus.inline import parse_inline
from slu.frames.frame import meaning
from slu.frames.tape import Kind, Symbol
from slu.offscript.memory import Memory, remembered


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_case(case):
    check_case(case, "none")


def test_more_real_sentences_give_more_right_answers_and_no_wrong_ones():
    domain = home()
    right, wrong, acted_on = zip(
        *(outcomes(domain, size) for size in (0, 29, 30, 100)), strict=True
    )
    assert right[0] < right[1] < right[3] and abs(right[1] - right[2]) < 0.05
    assert right[3] > 0.4
    assert max(wrong) == 0 and not any(acted_on)


def test_every_correction_stands_with_fillers_around_it():
    domain = home()
    real = domain.real[:60]
    results = slu.train(domain.grammar, real).parse_many([f"uh uh {x.text} uh uh" for x in real])
    assert [meaning(x.frames) for x in results] == [meaning(x.frames) for x in real]


def test_a_remembered_correction_keeps_the_condition_that_it_met():
    frames, summer = [slu.Frame("heat", [])], {"season": "summer"}
    record = slu.Record("warm it", frames, {"season": "winter"})
    conditions = [Symbol(Kind.REQUIRE, "season", ["winter"]), Symbol(Kind.REQUIRE, "room", [])]
    known = slu.train(slu.Grammar.from_text("$start = @heat( heat );")).lexicon
    memory = Memory([remembered(record, conditions)], known)
    assert memory.recall("uh warm it", record.context, {}).frames == frames
    assert memory.recall("uh warm it", summer, {}) is None


ROLES = """$city = rome | oslo; $unit = knights | tower | castle;
$start = @fly( fly from ^from($city) to ^to($city) )
       | @wait( wait ^hours(<number 1..24>) hours ^minutes(<number 1..59>) minutes )
       | @pick( pick ^low(<number 1..5>) ^high(<number 6..9>) )
       | @attack( attack the ^target(tower | castle) [with ^count(<number 1..9>) knights] )
       | @remind( remind me at ^hour(<number 1..12>) )
       | @in( zoom in ) | @out( zoom out )
       | @tea( tea (to go ^away=true | for here ^away=false) )
       | @order( order ^item(@cup( ^n(<number 1..9>) [^size(big)] ^kind(tea | coffee) )){1,2} );"""


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("to oslo from rome fly", 'fly(to="oslo", from="rome")'),
        ("wait 5 minutes 3 hours", "wait(minutes=5, hours=3)"),
        ("with 2 knights attack the tower", 'attack(count=2, target="tower")'),
        (
            "order 2 tea 1 coffee big",
            'order(item=cup(n=2, kind="tea"), item=cup(n=1, kind="coffee", size="big"))',
        ),
        ("wait 30 hours 2 minutes", ""),
        ("pick 7 3", ""),
        ("attack with the tower", ""),
        ("remind me in 10", ""),
        ("zoom", ""),
        ("tea", ""),
        ("fly to rome to oslo", ""),
        ("order 1 tea 2 tea 3 tea", ""),
    ],
)
def test_slots_may_move_but_keep_their_roles(sentence, expected):
    assert read(trained(ROLES), sentence) == expected


ALIKE = """$unit = knights | archers; $topping = onions | pickles;
$item = @item( ^n(<number 1..9> | a -> 1) [^size(large)] ^kind(burger | coke) [with ^add($topping)] [without ^omit($topping)] );
$start = @attack( attack the ^target($unit | tower) with the ^unit($unit) ) | @follow( ^who($unit) follow the ^whom($unit) )
       | @pay( pay ^who(anna | mark) ^n(<number 1..99>) dollars ) | @freeze( freeze my card )
       | @order( i want ^item($item) (and ^item($item))* ) | @tell( tell ^who(anna | mark) that ^what(<text>) );"""


@pytest.mark.parametrize(
    "sentence",
    [
        "the knights attack the archers", "attack the knights in the tower", "follow the knights archers",
        "anna pays 50 dollars", "anna pay 50 dollars", "my card freezes", "pay anna twenty to dollars",
        "i want a burger without onions and pickles", "i want a burger at 5", "i want a burger uh a large burger",
    ],
)  # fmt: skip
def test_no_edit_decides_what_a_value_is_for(sentence):
    assert read(trained(ALIKE), sentence) == ""


def test_a_value_stays_with_its_item_and_free_text_keeps_its_negation():
    assert 'size="large"), item' in read(trained(ALIKE), "i want a burger large and a coke")
    assert (
        read(trained(ALIKE), "uh tell anna that I am not here")
        == 'tell(who="anna", what="I am not here")'
    )


def test_open_slots_do_not_open_closed_ones():
    source = grammar(
        "$start = @door( ^act(open | close) my ^door(front | back) door ) | @pay( pay ^n(<number 1..9999 digits>) now );"
    )
    model = slu.train(data=list(source.sample(300)))
    assert read(model, "pay 4242 now") == "pay(n=4242)"
    assert read(model, "paint my front door") == ""


def test_corrections_that_give_a_slot_no_words_keep_the_grammars_options(recwarn):
    source = grammar(
        "$start = @lights( turn ^state(on | off) the [^room(hall | den)] lights ) | @heat( heat to ^n(<number 1..30>) );"
    )
    rows = [
        "@lights(douse the ^room(hall) lights ^state=off)", "@lights(jarvis i want the lights ^state(off) in the ^room(den))",
        *(f"@heat(make it ^n({n}) degrees)" for n in range(10, 20)),
    ]  # fmt: skip
    model = slu.train(source, [parse_inline(row, "a row") for row in rows])
    assert read(model, "douse the den lights") == 'lights(room="den", state="off")'
    assert read(model, "douse the lights") == 'lights(state="off")'
    assert model.parse("turn the den lights off").confidence > 0.8
    assert 'n="10" as text' in str(recwarn[0].message)


def test_one_correction_opens_nothing_else():
    data = [
        Record(
            "storm the castle with 3 knights",
            [Frame("attack", [Slot("target", "castle"), Slot("count", 3)])],
        ),
        Record("attack the bridge", [Frame("attack", [Slot("target", "bridge")])]),
        Record("don't forget to zoom in", [Frame("in", [])]),
    ]
    model = slu.train(grammar(ROLES), data)
    assert read(model, "uh storm the tower with 5 knights") == 'attack(target="tower", count=5)'
    assert read(model, "attack the bridge please") == 'attack(target="bridge")'
    for sentence in (
        "attack the village", "storm 2 knights with the tower", "storm the tower with 50 knights",
        "defend the tower with 5 knights", "the castle", "don't zoom in",
    ):  # fmt: skip
        assert read(model, sentence) == "", sentence


def test_a_real_sentence_lends_its_conditions_only_to_the_same_slots():
    source = grammar(
        "$start = @off( turn off the lights (^room={room} | on the ^floor(first | second) floor) );"
    )
    data = [Record("douse the lights", [Frame("off", [Slot("room", "den")])], {"room": "den"})]
    model = slu.train(source, data)
    assert read(model, "uh douse lights", {"room": "hall"}) == 'off(room="hall")'
    assert read(model, "douse the first lights", {"room": "hall"}) == ""


def test_a_correction_keeps_the_kind_of_its_list_entry():
    source = grammar(
        "$start = @on( turn on the ^x(<list thing>) {kind = lamp} ) | @on( lock the ^x(<list thing>) {kind = lock} );"
    )
    lists = {
        "thing": [
            {"text": x, "context": {"kind": kind}}
            for x, kind in (("spot", "lamp"), ("bulb", "lamp"), ("gate", "lock"))
        ]
    }
    model = slu.train(
        source,
        [
            {
                "text": "brighten the spot",
                "lists": lists,
                "frames": [{"type": "on", "slots": [{"name": "x", "value": "spot"}]}],
            }
        ],
    )
    model = pickle.loads(pickle.dumps(model))
    assert read(model.with_lists(lists), "brighten the bulb") == 'on(x="bulb")'
    assert model.with_lists(lists).parse("brighten the gate").problem.kind == "context"
