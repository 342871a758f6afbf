"""Cases that other matchers get wrong."""

import pytest
from helpers import exact, grammar, read

import slu

NAMES = "$start = @start( start ^name(<list name>) );"


def slots(pattern, sentence, before=""):
    result = exact(f"{before} $start = @f( {pattern} );").parse(sentence)
    return [slot.value for frame in result.frames for slot in frame.slots]


def write_list(path, prefix, count):
    path.write_text("\n".join(f"{prefix}{number}x" for number in range(count)))


def test_a_range_and_a_list_cost_their_sum(tmp_path):
    def states(pattern):
        (tmp_path / "g.slu").write_text(f"$start = @add( {pattern} );")
        return len(slu.compile(tmp_path / "g.slu").stored.grammar.machine.final)

    write_list(tmp_path / "food.tsv", "flour", 400)
    parts = "add ^n(<number 1..1500>)", 'grams of ^food(<file "food.tsv">)'
    assert states(" ".join(parts)) <= sum(map(states, parts))


def test_a_huge_language_is_counted_and_sampled(tmp_path):
    for name, count in (("a", 2000), ("b", 2000), ("c", 100)):
        write_list(tmp_path / f"{name}.tsv", name, count)
    (tmp_path / "g.slu").write_text(
        '$start = @call( call ^x(<file "a.tsv"> <file "b.tsv"> <file "c.tsv">) );'
    )
    huge = slu.Grammar(tmp_path / "g.slu")
    assert huge.count() == 400_000_000
    assert next(huge.sample(1)).frames[0].type == "call"
    with pytest.raises(slu.GrammarError, match="400,000,000 sentences; take some with --sample"):
        huge.sentences()


@pytest.mark.parametrize(
    ("pattern", "sentence", "values"),
    [
        ("wake me at ^t(<time>)", "wake me at 7:05 a.m.", ["07:05"]),
        ("wake me at ^t(<time>)", "wake me at 7.05 am", ["07:05"]),
        ("wake me at ^t(<time>)", "wake me at seven oh five am", ["07:05"]),
        ("heat to ^n(<number -20..30 by 0.5>)", "heat to 20.5", [20.5]),
        ("heat to ^n(<number -20..30 by 0.5>)", "heat to 20 point 5", [20.5]),
        ("heat to ^n(<number -20..30 by 0.5>)", "heat to twenty and a half", [20.5]),
        ("heat to ^n(<number -20..30 by 0.5>)", "heat to minus five", [-5]),
        ("wait ^n(<number 1..200>) seconds", "wait one hundred and twenty seconds", [120]),
        ("wait ^n(<number 1..200>) seconds", "wait a hundred seconds", [100]),
        ("timer for ^d(<duration>)", "timer for an hour and a half", [5400]),
        ("play ^x(<text>) [in the ^room(study)]", "play jazz in the study", ["jazz", "study"]),
        (
            "play ^x(<text>) [in the ^room(study)]",
            "play dancing in the dark",
            ["dancing in the dark"],
        ),
        (
            "add ^x(<text>) (and ^x(<text>))* to my list",
            "add eggs and milk to my list",
            ["eggs", "milk"],
        ),
        ("播放^x(<text>)", "播放 Miles Davis", ["Miles Davis"]),
    ],
)
def test_values(pattern, sentence, values):
    assert slots(pattern, sentence) == values


@pytest.mark.parametrize("number", ["500", "five hundred"])
def test_a_number_out_of_range_names_the_range(number):
    result = exact("$start = @f( wait ^n(<number 1..200>) seconds );").parse(
        f"wait {number} seconds"
    )
    assert not result.frames
    assert "1..200" in result.reason


def test_free_text_keeps_its_skip_words():
    sentence = "please write Say please, Tom on the board"
    assert slots("write ^x(<text>) on the board", sentence, "skip please;") == ["Say please, Tom"]


def test_two_readings_are_shown():
    (finding,) = grammar(
        "$start = @fan( start ^room(attic) fan ) | @run( start ^name(attic fan) );"
    ).check()
    assert '"start attic fan"' in finding.message
    assert 'fan(room="attic")\n    run(name="attic fan")' in finding.message


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("movie night", "Movie - Night"),
        ("salon", "salón"),
        ("anas lamp", "Ana's lamp"),
        ("strasse", "Straße"),
    ],
)
def test_a_name_comes_back_as_listed(said, name):
    assert (
        exact(NAMES).with_lists({"name": [name]}).parse(f"start {said}").frames[0].get("name")
        == name
    )


@pytest.mark.parametrize("names", [["salón", "salon"], ["salon", "salón"], ["Straße", "Strasse"]])
def test_an_exact_spelling_wins(names):
    model = exact(NAMES).with_lists({"name": names})
    assert [model.parse(f"start {name}").frames[0].get("name") for name in names] == names


def test_a_name_comes_and_goes_without_a_rebuild():
    added = exact(NAMES).with_lists({"name": ["Xiomara"]})
    removed = added.with_lists({"name": []})
    assert [read(x, "start xiomara") for x in (exact(NAMES), added, removed)] == [
        "",
        'start(name="Xiomara")',
        "",
    ]
