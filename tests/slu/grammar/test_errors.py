"""Every mistake in a grammar is reported at compile time, in plain words."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import slu

DOUBLING = "$r0 = a | b;" + "".join(f"$r{n + 1} = $r{n} $r{n};\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("$start = @f(a;", "1:12: this ( is never closed"),
        ("$a = x\n$start = @f($a);", "1:7: a ; is missing here"),
        ("$start = @f(a | );", "something is missing before )"),
        ('$start = @f("a);', "this quote is never closed"),
        ("$a = x $b; $b = $a; $start = @f($a);", "$a uses itself ($a -> $b -> $a)"),
        ("$a = x;", "there is no $start rule"),
        ("$start = a; $start = b;", "already defined"),
        ("$start = ^x(a);", "the slot ^x is in no frame"),
        ("$start = @f(@g(a));", "the frame @g is directly inside @f"),
        ('$start = @f(<file "gone.tsv">);', "1:13: gone.tsv: cannot read it"),
        ("$start = @f(<nmber>);", "is not a built-in type"),
        ("$start = @f(<number 9..1>);", "smaller number first"),
        ("$start = @f(<number 1..99999999999>);", "must lie within"),
        ("$start = @f(a{1,5000});", "at most 1000 times"),
        ("$start = @f((^x=1)*);", "can repeat without any words"),
        ("language fi; $start = @f(<time>);", "there is no <time> for language fi"),
        ("$start = @f(" + "(a " * 500 + ")" * 500 + ");", "nest more than 200 deep"),
        (DOUBLING + "$start = @f($r40);", "11:1: this rule can have over 2,000 words in a row"),
        ("$start = @f(go ([a] [b]){1,900});", "the same words in too many ways"),
        (r"$start = @f((a | b)+ \ (a | b)* a (a | b){30});", "has an exclusion that needs over"),
    ],
    ids=lambda text: text[:30],
)
def test_message(text, message):
    with pytest.raises(slu.GrammarError) as raised:
        slu.compile(slu.Grammar.from_text(text))
    assert message in str(raised.value)


def test_an_unknown_rule_has_a_place_a_caret_and_a_suggestion(tmp_path):
    (path := tmp_path / "go.slu").write_text("$direction = left;\n$start = @go( go $dir );\n")
    with pytest.raises(slu.GrammarError) as raised:
        slu.compile(path)
    assert str(raised.value).splitlines() == [
        f"{path}:2:18: there is no rule $dir; did you mean $direction?",
        "    $start = @go( go $dir );",
        "                     ^",
    ]


PIECES = [*"()[]|;*+&\\{}<>\"=, a", "$start", "$a", "@f(", "^x(", "^x=", "->", "<text>", "<number 1..3>", "/2/", "{2}", "%u(", "<a>", "{a}", "skip "]  # fmt: skip
FRAMES = {
    "g.slu": "$start = @f({});",
    "h.slu": "{}",
    "g.gram": "#JSGF V1.0;\ngrammar g; <a> = b; public <f> = {};",
    "g.yaml": "language: en\nintents:\n  F:\n    data:\n      - sentences: ['{}']",
    "g.json": "{}",
}


@pytest.mark.parametrize("name", FRAMES)
@given(text=st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=12))
def test_parsers_raise_only_our_errors(tmp_path_factory, name, text):
    (path := tmp_path_factory.getbasetemp() / name).write_text(
        FRAMES[name].replace("{}", text), "utf-8"
    )
    with contextlib.suppress(slu.SluError):
        assert slu.compile(path).parse("a").text == "a"
