"""The notation, as pairs of a pattern and its sentences or its frames."""

import pytest
from helpers import exact, grammar, read, sentences

import slu


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a (b | c)", ["a b", "a c"]),
        ("[a] b [c]", ["a b", "a b c", "b", "b c"]),
        ("hour[s]", ["hour", "hours"]),
        ("day[ ]light", ["day light", "daylight"]),
        ("l'(eau | air)", ["l'air", "l'eau"]),
        ("a{2,3}", ["a a", "a a a"]),
        ("a & b & c", ["a b c", "a c b", "b a c", "b c a", "c a b", "c b a"]),
        (r"(a | b) (a | b) \ (a a | b b)", ["a b", "b a"]),
        ('"7:05 a.m." | "a|b"', ["7:05 a.m.", "a|b"]),
        ("a | a | [a] a", ["a", "a a"]),
        ("<number 1..2>", ["1", "2", "one", "two"]),
        ("<ordinal 2..3>", ["2nd", "3rd", "second", "third"]),
    ],
)
def test_sentences(pattern, expected):
    text = f"$start = @f( {pattern} );"
    assert sentences(text) == expected
    assert grammar(text).count() == len(expected)


@pytest.mark.parametrize(
    ("body", "sentence", "expected"),
    [
        ("@f( ^x(Big one) )", "big ONE", 'f(x="Big one")'),
        (
            "@f( ^x((a | b) -> 1 | c -> true | d -> 007) ^x(c -> true | d -> 007) )",
            "b d",
            'f(x=1, x="007")',
        ),
        ("@f( go ^fast=true )", "go", "f(fast=true)"),
        ("@f( ^x(@g( ^y(a) ))+ )", "a a", 'f(x=g(y="a"), x=g(y="a"))'),
        ("@f(a) [and] @g(b)", "a and b", "f() g()"),
        ("@f(a) | @g(a)", "a", "f()"),
        ("@f(a) | /2/ @g(a)", "a", "g()"),
        ("@f( ^x(<text>) ) | @g(a b)", "a b", "g()"),
        ("@f( ^n(<number>) )", "twelve thousand three hundred and five", "f(n=12305)"),
        ("@f( ^n(<number>) )", "12,305", "f(n=12305)"),
        ("@f( ^n(<number 0..100>) % )", "50%", "f(n=50)"),
        ("@f( ^n(<number 0..100>) )", "-5", ""),
        ("@f( ^n(<number 0..100>) )", "1.5", ""),
        ("@f( ^n(<ordinal>) )", "twenty-first", "f(n=21)"),
        ("@f( ^d(<date>) )", "March 3rd 2027", 'f(d="2027-03-03")'),
        ("@f( ^d(<date>) )", "the fifth of May", 'f(d="--05-05")'),
        ("@f( ^d(<date>) )", "February 30", ""),
        ("@f( ^t(<time>) )", "ten to midnight", 'f(t="23:50")'),
        ("@f( ^t(<time>) )", "12:30 am", 'f(t="00:30")'),
        ("@f( ^t(<duration>) )", "2 hours and 5 minutes", "f(t=7500)"),
    ],
)
def test_frames(body, sentence, expected):
    assert read(exact(f"$start = {body};"), sentence) == expected


@pytest.mark.parametrize(
    ("code", "kind", "sentence", "value"),
    [
        ("es", "time", "las siete y cuarto de la tarde", "19:15"),
        ("es", "duration", "hora y media", 5400),
        ("es", "date", "el tres de marzo", "--03-03"),
        ("de", "number 1..200", "hundertdreiundzwanzig", 123),
        ("fr", "number 1..200", "quatre-vingt-douze", 92),
        ("fi", "number 1..200", "kaksikymmentäviisi", 25),
        ("zh", "number 1..200", "二十五", 25),
    ],
)
def test_other_languages(code, kind, sentence, value):
    assert (
        exact(f"language {code}; $start = @f( ^x(<{kind}>) );").parse(sentence).frames[0].get("x")
        == value
    )


def test_a_user_can_define_a_type_for_a_new_language():
    model = exact(
        "language nl; type time = ^hour(<number 1..12>) uur; $start = @f( om ^t(<time>) );"
    )
    assert read(model, "om zeven uur") == 'f(t="07:00")'


def test_figure_7_parses_as_printed():
    model = exact("""
        $phrase1 = what is $agent doing;
        $phrase2 = [and|how about] (you | me | [the] $vehicle | $agent);
        ...
        $agent = he|she|$people-name|[the] ($person_civ | $person_mil | $squad);
        $vehicle = ambulance | car | humvee | helicopter | medevac;
        ...
        $people-name = tucci; $person_civ = boy; $person_mil = medic; $squad = first squad;
        $start = @ask($phrase1 | $phrase2);""")
    assert read(model, "how about the humvee") == "ask()"


def test_context_is_required_excluded_and_copied():
    model = exact("$start = @f( go {mode = car | bus} {state != off} ^room={room} );")
    assert read(model, "go", {"mode": "bus", "room": "den"}) == 'f(room="den")'
    assert "mode = car | bus" in model.parse("go", {"room": "den"}).reason
    assert not read(model, "go", {"mode": "bus", "room": "den", "state": "off"})


def test_a_slot_that_is_said_needs_no_context():
    model = exact("$start = @f( light [^room(den)] ^room={room} );")
    assert [read(model, "light den"), read(model, "light")] == ['f(room="den")', ""]
    assert read(model, "light den", {"room": "hall"}) == 'f(room="den")'


def test_an_entry_has_a_value_and_a_context():
    model = exact(
        "$start = @open( open ^what(<list thing>) {kind = door} ) | @run( open ^what(<list thing>) );"
    )
    entries = [{"text": "gate", "value": 7, "context": {"kind": "door"}}, "mail"]
    view = model.with_lists({"thing": entries})
    assert [read(view, "open gate"), read(view, "open mail")] == [
        "open(what=7)",
        'run(what="mail")',
    ]


def test_imports_and_list_files(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/food.slu").write_text('$food = <file "food.tsv">;')
    (tmp_path / "parts/food.tsv").write_text("ham\nspuds\tpotato\n")
    (tmp_path / "main.slu").write_text('import "parts/food.slu"; $start = @f( ^x($food) );')
    assert read(slu.compile(tmp_path / "main.slu"), "spuds") == 'f(x="potato")'


def test_n_best_is_in_the_documented_order():
    model = exact("$start = @text( ^x(<text>) ) | @late(a b) | /3/ @heavy(a b) | @later(a b);")
    result = model.parse("a b", n_best=9)
    assert [x.frames[0].type for x in [result, *result.alternatives]] == [
        "heavy",
        "late",
        "later",
        "text",
    ]


def test_a_miss_says_how_far_it_got():
    model = exact("$start = @f( turn (on | off) the lamp );")
    assert (
        model.parse("turn up the lamp").reason
        == '"up" does not fit after "turn"; expected "off", "on"'
    )
    assert model.parse("turn on").reason == 'the sentence ends too early; expected "the"'


def test_check_finds_each_kind():
    found = "\n".join(map(str, grammar("$idle = x;\n$start = hello | @f(a) | @g([b] a);").check()))
    assert "<grammar>:1:1: the rule $idle is never used" in found
    assert '"hello" matches a pattern with no frame' in found
    assert '"a" has two readings; the first wins:\n    f()\n    g()' in found
    assert grammar("$start = @f(a [a]) | @f(a) | @g(b);").check() == []
