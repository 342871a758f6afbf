"""What a refusal says, what `explain` shows, and what is logged."""

import pytest
from helpers import exact, grammar, trained

import slu
from slu import Frame, Record

GAME = """$start = @move( ^unit(alpha | bravo) move ^way(north | south) [^far(<number 1..20>) meters] )
       | @fire!( open fire ) | @dig( dig in {ground = soft} ) | hello there
       | @left( flank [to] left ) | @take( take ^x(keys | torch) ) | @give( give ^x(keys | torch) to ^who(alpha) );"""


@pytest.mark.parametrize(
    ("sentence", "kind", "words", "slot", "paraphrase", "reason"),
    [
        ("alpha move northeast", "bad_value", "northeast", "way", "alpha move <way>", 'expected "north", "south"'),
        ("uh alpha move north 25 meters", "bad_value", "25", "far", "alpha move north <far> meters", "<number 1..20>"),
        ("alpha move north twenty-five meters", "bad_value", "twenty-five", "far", "alpha move north <far> meters", "1..20"),
        ("bravo move", "missing_slot", "", "way", "bravo move <way>", "the slot way is missing"),
        ("alpha move north stealthily", "unknown_word", "stealthily", None, "alpha move north", "is unknown"),
        ("alpha don't move north", "protected_word", "don't", None, "alpha move north", '"don\'t" may change'),
        ("alpha move north south", "extra_word", "south", None, "alpha move north", "no slot is left"),
        ("alpha north", "missing_word", "", None, "alpha move north", 'needs "move"'),
        ("move north alpha?", "question", None, None, "alpha move north", "a question"),
        ("uh open fire", "exact_only", None, None, "open fire", "fire must be said exactly"),
        ("uh dig in", "context", None, None, "dig in", "ground = soft"),
        ("uh hello there", "out_of_scope", None, None, "hello there", "no frame"),
        ("zxq wvb", "unknown_word", "zxq", None, None, "is unknown"),
        ("...", "bad_input", None, None, None, "no words"),
    ],
)  # fmt: skip
def test_a_refusal_names_what_is_at_fault(sentence, kind, words, slot, paraphrase, reason):
    result = trained(GAME).parse(sentence)
    problem = result.problem
    assert (result.frames, problem.kind, problem.slot, result.paraphrase) == (
        [],
        kind,
        slot,
        paraphrase,
    )
    assert (problem.span and sentence[slice(*problem.span)]) == words
    assert reason in result.reason
    assert result.to_dict()["problem"]["kind"] == kind


def test_two_readings_that_fit_alike_are_ambiguous():
    result = trained("$start = @on( turn the big lamp ) | @off( switch the big lamp );").parse(
        "the big lamp"
    )
    assert (result.frames, result.problem.kind) == ([], "ambiguous")


def test_two_orders_that_fit_alike_are_ambiguous():
    result = trained("$start = @a( red blue green ) | @b( green red blue );").parse(
        "blue green red"
    )
    assert (result.frames, result.problem.kind) == ([], "ambiguous")


def test_alternatives_have_witnesses_too():
    result = trained(GAME).parse("uh give keys alpha", n_best=5)
    assert result.frames and all(x.paraphrase for x in result.alternatives or ())


def test_every_route_gives_the_same_result(models, orders):
    texts = [
        f"{word} {x.text}" for x, word in zip(orders, ["uh", "not", "zxq", "a"] * 10, strict=False)
    ]
    for model in models.values():
        slow = model.parse_many([*texts, "x" * 2001])[:-1]
        assert slow == model.parse_many(texts)


def test_an_exact_model_has_problems_too():
    model = exact(GAME)
    assert model.parse("alpha move east").problem == slu.Problem("no_match", (11, 15))
    assert model.parse("dig in").problem.kind == "context"


def test_a_model_from_data_shows_its_nearest_sentence_with_the_values_that_were_said():
    data = grammar(
        "$start = @call( [kindly] (ring | phone) ^who(ann | bob | cy) at home ) | @mail( write to ^who(ann | bob) );"
    ).sentences()
    result = slu.train(data=list(data)).parse("block bob at home")
    assert (result.frames, result.problem) == ([], slu.Problem("unknown_word", (0, 5)))
    assert result.paraphrase.endswith(" bob at home")


def test_explain_aligns_the_sentence_with_its_witness():
    shown = str(slu.explain(trained(GAME), "uh give alpha the keyss"))
    assert "Witness: give keys to alpha" in shown
    said, meant = (
        line.split()[1:] for line in shown.splitlines() if line.startswith(("  said", "  witness"))
    )
    assert set(zip(said, meant, strict=True)) == {
        ("uh", "-"),
        ("give", "give"),
        ("alpha", "alpha"),
        ("the", "-"),
        ("keyss", "keys"),
        ("-", "to"),
    }
    assert "link assumed" in shown


def test_the_log_keeps_each_reading_that_dropped_or_replaced_a_word_of_substance(tmp_path):
    data = [Record(f"jarvis flank {to}left", [Frame("left", [])]) for to in ("", "to ")]
    model = slu.train(grammar(GAME), data).with_log(tmp_path / "log.jsonl")
    results = model.parse_many(
        ["uh take the torch", "take torchh", "take keys", "go take torch", "zxq"]
    )
    assert all(x.confidence > 0.9 for x in results[:4])
    assert [x.text for x in slu.read_records(tmp_path / "log.jsonl")] == [
        "take torchh",
        "go take torch",
        "zxq",
    ]
