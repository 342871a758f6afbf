"""Free text that a sentence could divide in several ways, and words that are kept as said."""

import pytest
from helpers import exact, grammar, read, shown, trained

import slu
from slu.corpus.inline import parse_inline

MUSIC = """$year = ^year(fifties | sixties);
$start = @play( play (^song(<text>) [by ^artist(<text>)] | music from the $year [by ^artist(<text>)]) ) | @stop( stop );"""


def test_several_readings_show_in_the_confidence_and_one_does_not():
    result = trained(MUSIC).parse("play stand by me by ben", n_best=3)
    assert result.source == "exact" and result.frames == exact(MUSIC).parse(result.text).frames
    assert 0.5 < result.confidence < 1 and len(result.alternatives) == 2
    assert result.confidence + sum(x.confidence for x in result.alternatives) < 1.001
    assert trained(MUSIC).parse("play yesterday").confidence == 1


def test_free_text_that_has_swallowed_a_slot_is_in_doubt():
    sentence = "play zorba by ben from the sixties"
    result = trained(MUSIC).parse(sentence)
    assert (result.frames, result.problem.kind) == ([], "ambiguous")
    assert trained(MUSIC).parse(sentence, min_confidence=0).frames == exact(MUSIC).parse(sentence).frames  # fmt: skip


def test_real_sentences_choose_among_the_readings():
    rows = [f"@play(play ^song(stand by me) by ^artist({x}))" for x in ("ben", "otis", "john")]
    rows += [f"@play(play ^song({x} by night) by ^artist(ann))" for x in ("paris", "rome")]
    model = slu.train(grammar(MUSIC), [parse_inline(row, "a row") for row in rows])
    for artist in ("otis", "florence"):
        sentence = f"play stand by me by {artist}"
        assert read(model, sentence) == f'play(song="stand by me", artist="{artist}")'
        assert read(exact(MUSIC), sentence) != read(model, sentence)


def test_a_slot_can_keep_its_words_as_said():
    text = "skip uh; $start = @wake( wake me ^when(at <time> -> <text>) for ^n(<number 1..99> -> <text>) days );"
    said = "wake me at Ten to uh 7 a.m. for twenty two days"
    assert read(exact(text), said) == 'wake(when="at Ten to 7 a.m.", n="twenty two")'
    assert not read(exact(text), "wake me at teatime for 2 days")
    assert shown(trained(text).parse("for 2 days wake me at noon")) == 'wake(n="2", when="at noon")'
    for record in grammar(text).sample(30):
        assert [x.value.rstrip(".") for x in record.frames[0].slots] == [record.text[slice(*x.span)] for x in record.frames[0].slots]  # fmt: skip


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("^n(a -> <number>)", "only <text> can follow"), ("(^n(a) -> <text>)", "belongs inside a slot")],
)  # fmt: skip
def test_other_uses_of_that_form_are_errors(pattern, cause):
    with pytest.raises(slu.GrammarError, match=cause):
        slu.Grammar.from_text(f"$start = @x( {pattern} );")
