import unicodedata

import pytest
from helpers import exact
from hypothesis import given
from hypothesis import strategies as st

import slu
from slu.grammar.notations.list_files import read_list
from slu.text import tokenizer
from slu.text.words import distinct_words, words_of


@given(st.text())
def test_words_index_the_original_and_agree_with_the_tokens(text):
    words = words_of(text)
    assert all(0 <= word.start <= word.end <= len(text) for word in words)
    assert [word.start for word in words] == [start for start, _ in tokenizer.spans([text])[0]]
    assert distinct_words([text]) == {word.key for word in words}


@pytest.mark.parametrize(
    "said", ["CAFÉ D’OR!", "cafe\u0301\u00a0d'or", "cafe dor", "«Café-d'or»", "ｃａｆé d'or"]
)
def test_spellings_of_the_same_words(said):
    (frame,) = exact("$start = @f( ^x(café d'or) );").parse(said).frames
    assert frame.get("x") == "café d'or"
    assert said[slice(*frame.slots[0].span)] == said.strip("!«»")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n"),
        lambda text: unicodedata.normalize("NFD", text).rstrip(),
        lambda text: (
            text.replace(" ", "\u00a0")
            .replace("'", "’")
            .replace('<file\u00a0"a.tsv">', "<file “a.tsv”>")
        ),
    ],
)
def test_grammars_and_lists_as_people_save_them(tmp_path, save):
    (tmp_path / "a.tsv").write_bytes(save("thé vert\tgreen\nl'eau\twater\n").encode())
    (tmp_path / "g.slu").write_bytes(
        save('# boire\n$start = @f( un café ou ^x(<file "a.tsv">) );\n').encode()
    )
    results = slu.compile(tmp_path / "g.slu").parse_many(
        ["un café ou thé vert", "un café ou l'eau"]
    )
    assert [result.frames[0].get("x") for result in results] == ["green", "water"]


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "g.slu").write_bytes("\n$start = @f(café);".encode("latin-1"))
    with pytest.raises(slu.DataError, match="g.slu:2: this is not UTF-8"):
        slu.compile(tmp_path / "g.slu")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", "Our menu;\n\nText;Value\nham, cooked;1\n", [("ham, cooked", 1)]),
        ("a.tsv", 'Smith, Ana\n# a note\n12" pie\n', [("Smith, Ana", None), ('12" pie', None)]),
        ("a.tsv", "ham;1\negg;2\n", "split by commas or semicolons"),
        ("a.tsv", "Our menu\n\nham\t1\n", "a.tsv:1: this looks like a title"),
    ],
)
def test_lists_from_a_spreadsheet(tmp_path, name, text, expected):
    (path := tmp_path / name).write_text(text)
    if isinstance(expected, str):
        with pytest.raises(slu.DataError, match=expected):
            read_list(path)
    else:
        assert [(entry.text, entry.value) for entry in read_list(path)] == expected
