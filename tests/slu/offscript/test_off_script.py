"""From a grammar alone: what is understood, and what must be refused."""

import pytest
from helpers import read, trained

import slu
from slu import Frame, Record, Slot

HOME = """
protect for now;
$start = @unlock( unlock the front door ) | @off( turn off the ^what(lights | desk lamp) )
       | @timer( timer for ^minutes(<number 1..10>) minutes ) | @start( start ^name(<list name>) )
       | @dock( dock the mower ) | @lamp( lamp ^state(on | off) ) | @bright( lights on ) | @dark( lights off )
       | @stop( stop ) | @go( go ^way(left | right) ) | @arm!( arm the alarm )
       | @heat( heat this room {season = winter} ^room={room} ) | @note( write down ^note(<text>) for me )
       | @fly( fly from ^from(rome | oslo) to ^to(rome | oslo) [on ^day(<date>)] );"""


@pytest.fixture(params=["default", "two-level"])
def home(request):
    return trained(HOME, request.param).with_lists({"name": ["Radio 1 Webstream"]})


def test_ignored_words_are_listed(home):
    result = home.parse("uh could you unlock the front door")
    assert (result.frames, result.ignored) == ([Frame("unlock", [])], ["uh", "could you"])


def test_repairs_are_listed(home):
    result = home.parse("start radio one web stream")
    assert result.frames[0].get("name") == "Radio 1 Webstream"
    assert [(x.heard, x.read) for x in result.repairs] == [
        ("one", "1"),
        ("web stream", "webstream"),
    ]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("go lefft", 'go(way="left")'),
        ("unlock front door", "unlock()"),
        ("unlock my frontdoor thanks", "unlock()"),
        ("stop it", "stop()"),
        ("um timer for five minute", "timer(minutes=5)"),
        ("uh write down Buy Milk for me", 'note(note="Buy Milk")'),
        ("please fly from rome to oslo on may 5th", 'fly(from="rome", to="oslo", day="--05-05")'),
    ],
)
def test_understood(home, sentence, expected):
    assert read(home, sentence) == expected


def test_another_order_of_words():
    assert read(trained(HOME), "turn the desk lamp off") == 'off(what="desk lamp")'
    assert read(trained(HOME), "fly to oslo from rome") == 'fly(to="oslo", from="rome")'


@pytest.mark.parametrize(
    "sentence",
    [
        "do not unlock the front door", "don't unlock the front door", "never unlock the front door",
        "did you unlock the front door", "unlock the front door tomorrow", "unlock the front door at 5",
        "unlock the front door if it rains", "unlock the front door for now", "lock the front door",
        "unlock the back door", "the front door", "stop unlock the front door", "front door unlocked",
        "turn off the lights except the desk lamp", "turn off the garage lights", "turn on the desk lamp",
        "timer for twelve minutes", "timer for 5 hours", "timer for minutes", "timer for -5 minutes",
        "park the car", "asdf qwer", "lights", "uh", "go lift", "go left right", "start radio two webstream",
        "uh arm the alarm", "heat this room please", "fly from rome to paris", "do not write down milk for me",
    ],
)  # fmt: skip
def test_refused(home, sentence):
    result = home.parse(sentence)
    assert result.frames == []
    assert result.reason


def test_context_works_off_script(home):
    context = {"season": "winter", "room": "den"}
    assert read(home, "uh heat the room", context) == 'heat(room="den")'
    assert read(home, "uh heat the room", context | {"season": "summer"}) == ""


def test_no_threshold_gives_the_best_reading_but_no_exact_only_frame(home):
    assert read(home, "never unlock the front door", min_confidence=0) == "unlock()"
    assert read(home, "uh arm the alarm", min_confidence=0) == ""


def test_case_and_end_punctuation_change_no_confidence(home):
    assert {home.parse(x).confidence for x in ("lamp on", "Lamp on?")} == {1.0}
    assert len({home.parse(x).confidence for x in ("uh on lamp", "Uh on lamp!")}) == 1


def test_a_long_list_does_not_change_another_frames_chances(tmp_path):
    confidences = []
    for count in (5, 5000):
        (tmp_path / "songs.tsv").write_text("\n".join(f"song {n}" for n in range(count)))
        (tmp_path / "g.slu").write_text(
            '$start = @stop(stop) | @play( play ^song(<file "songs.tsv">) );'
        )
        confidences.append(slu.train(tmp_path / "g.slu").parse("stop it").confidence)
    assert confidences[0] == confidences[1] > 0.5


@pytest.mark.parametrize(
    ("code", "command", "polite", "denied"),
    [
        ("es", "abre la puerta", "eh abre la puerta por favor", "no abre la puerta"),
        ("de", "öffne die tür", "äh öffne bitte mal die tür", "öffne die tür nicht"),
        ("fr", "ouvre la porte", "euh ouvre la porte s'il te plaît", "n'ouvre pas la porte"),
    ],
)
def test_other_languages(code, command, polite, denied):
    model = trained(f"language {code}; $start = @open({command});")
    assert [read(model, polite), read(model, denied)] == ["open()", ""]


def test_a_language_without_lists_skips_no_unknown_word():
    model = trained(
        "language fi; filler no niin; $start = @open( avaa ^x(iso) ^y(vanha) ^z(punainen) ovi );"
    )
    assert read(model, "no niin avaa iso vanha punainen ovi")
    assert not read(model, "älä avaa iso vanha punainen ovi")


def test_a_fixed_slot_is_not_made_up(cafe):
    assert read(cafe, "uh could I have a tea") == 'order(item=drink(count=1, kind="tea"))'


def test_corrections_hold_and_generalise(recwarn):
    wanted = Frame("off", [Slot("what", "lights")])
    data = [Record("douse the lights", [wanted]), Record("stop it", []), Record("stop", [wanted])]
    model = slu.train(slu.Grammar.from_text(HOME), data)
    assert read(model, "Douse the lights!") == 'off(what="lights")'
    assert read(model, "douse the desk lamp") == 'off(what="desk lamp")'
    assert read(model, "never douse the lights") == read(model, "stop it") == ""
    assert read(model, "stop") == "stop()"
    assert 'an exact match wins; change the grammar for "stop"' in str(recwarn[0].message)


def test_a_correction_keeps_the_grammars_conditions_and_context():
    record = Record(
        "warm it", [Frame("heat", [Slot("room", "den")])], {"season": "winter", "room": "den"}
    )
    model = slu.train(slu.Grammar.from_text(HOME), [record])
    assert read(model, "warm it", record.context) == 'heat(room="den")'
    assert read(model, "warm it", {"season": "winter", "room": "hall"}) == 'heat(room="hall")'
    assert read(model, "warm it", {"season": "summer", "room": "hall"}) == ""


BANK = """$account = checking | savings;
$start = @move( move ^amount(<number 1..99>) dollars from ^from($account) to ^to($account) )
       | @attack( attack the ^target(castle | tower) with ^count(<number 1..9>) knights )
       | @yes( yes ) | @stop( stop the music );"""


@pytest.mark.parametrize(
    "sentence",
    [
        "move 50k dollars from checking to savings",
        "move 50 dollars from checking to savings scratch that",
        "move 50 dollars from business checking to savings",
        "attack 2 knights with the tower",
        "yes stop the music",
    ],
)
def test_a_long_sentence_excuses_no_unknown_word_or_swapped_role(sentence):
    assert read(trained(BANK), sentence) == ""


def test_a_grammar_may_let_unknown_words_pass():
    model = trained(BANK + "ignore unknown;")
    assert model.parse("move 50 dollars from checking to savings dude").ignored == ["dude"]
    assert read(model, "move 50k dollars from checking to savings") == ""


def test_a_mistyped_correction_is_pointed_out():
    data = [
        Record("halt", [Frame("stpo", [])]),
        Record("fight", [Frame("attack", [Slot("target", "casle")])]),
    ]
    with pytest.warns(slu.SluWarning, match=r"have @stpo, \^target=casle, which the grammar lacks"):
        slu.train(slu.Grammar.from_text(BANK), data)
