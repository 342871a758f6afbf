import contextlib
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import slu
from slu import Frame, Record, Slot
from slu.corpus.inline import parse_inline, write_inline
from slu.frames.frame import meaning

ENDINGS = [".jsonl", ".conll", ".yml", ".json", ".top", ".csv"]
FLAT = [
    Record("fly to San José, now", [Frame("fly", [Slot("to", "San José", (7, 15))])]),
    Record("=cmd|' /C calc' (x) @y", [Frame("no", [])]),
    Record("what is love", []),
]


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    return [(x.text, " ".join(map(str, x.frames))) for x in slu.read_records(tmp_path / name)]


@pytest.mark.parametrize("ending", ENDINGS)
def test_flat_records_round_trip(tmp_path, ending):
    slu.write_records(FLAT, path := tmp_path / f"a{ending}")
    assert slu.read_records(path) == FLAT


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text + "\n\n",
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.rstrip("\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, ending, save):
    slu.write_records(FLAT, path := tmp_path / f"a{ending}")
    path.write_bytes(save(path.read_text("utf-8-sig")).encode())
    assert slu.read_records(path) == FLAT


def test_spans_that_decomposed_accents_have_moved_are_reported(tmp_path):
    record = Record("café con té", [Frame("f", [Slot("x", "té", (9, 11))])])
    slu.write_records([record], path := tmp_path / "a.jsonl")
    path.write_text(unicodedata.normalize("NFD", path.read_text("utf-8")), "utf-8")
    with pytest.raises(slu.DataError, match="a.jsonl:1: .*accents"):
        slu.read_records(path)


def test_nested_frames_round_trip_through_csv(tmp_path, orders):
    slu.write_records(orders, tmp_path / "a.csv")
    back = slu.read_records(tmp_path / "a.csv")
    assert [(x.text, meaning(x.frames)) for x in back] == [
        (x.text, meaning(x.frames)) for x in orders
    ]


@pytest.mark.parametrize("ending", [".conll", ".yml", ".json", ".top"])
def test_a_format_that_cannot_hold_a_record_says_so_and_writes_nothing(tmp_path, ending):
    with pytest.raises(
        slu.DataError, match='sentence 2, "hi": .* cannot hold the slot x, which has no words'
    ):
        slu.write_records(
            [FLAT[0], Record("hi", [Frame("f", [Slot("x", 1)])])], tmp_path / f"a{ending}"
        )
    assert list(tmp_path.iterdir()) == []


def test_a_spreadsheet_gets_no_formula(tmp_path):
    slu.write_records(
        [Record("=1+1", [Frame("-f", [])]), Record("a b", [Frame("f", []), Frame("g", [])])],
        tmp_path / "a.csv",
    )
    assert (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()[1:] == [
        "'-f,'=1+1,,",
        ",'@f(a b)@g(),,",
    ]


def test_a_spreadsheets_export(tmp_path):
    text = "My sentences;\nIntent;Sentence\nfly;go to ^to(Rome, Italy -> ROM) (soon)\n;\n"
    assert read(tmp_path, "a.csv", text) == [("go to Rome, Italy (soon)", 'fly(to="ROM")')]


def test_rasa(tmp_path):
    text = """nlu:
- intent: no
  examples: |
    - from [NYC]{"entity": "city", "role": "from"} to [la](city:Los Angeles)
- synonym: New York
  examples: |
    - nyc
- regex: code
  examples: |
    - \\d+
"""
    assert read(tmp_path, "a.yml", text) == [
        ("from NYC to la", 'no(from.city="New York", city="Los Angeles")')
    ]


def test_conll_with_numbers_and_an_intent_column(tmp_path):
    text = "# intent: play\n1\tplay\tplay\tO\n2\tblue\tplay\tB-song\n3\tmoon\tplay\tI-song\n4\tx\tplay\tB-song\n"
    assert read(tmp_path, "a.conll", text) == [
        ("play blue moon x", 'play(song="blue moon", song="x")')
    ]


def test_top(tmp_path):
    text = "domain\tutterance\tsemantic_parse\nnav\tgo to Al's\t[IN:GO go to [SL:TO [IN:HOME [SL:WHO Al ] 's ] ] ]\n"
    assert read(tmp_path, "a.tsv", text) == [("go to Al's", 'GO(TO=HOME(WHO="Al"))')]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '\n{"text": "a"}', 'a.jsonl:2: this record has no "frames"'),
        ("a.jsonl", '{"text": 1}', "a.jsonl:1: this is not a record"),
        ("a.conll", "a O\nb", "a.conll:2: expected a word and then its tag"),
        ("a.top", "[IN:A b", r"a.top:1: \[IN:A is never closed"),
        ("a.csv", "text\nhello", "a.csv:2: this sentence has no frame"),
        ("a.csv", "type,text\nf,a,b", "a.csv:2: this row has more cells"),
        ("a.docx", "", "ends in one of"),
    ],
)
def test_errors(tmp_path, name, text, message):
    with pytest.raises(slu.DataError, match=message):
        read(tmp_path, name, text)


@given(
    st.text('ab @^()\\->="', min_size=1, max_size=9).map(str.strip).filter(bool),
    st.text(max_size=4) | st.integers(-9, 9) | st.booleans(),
)
def test_any_text_and_value_survive_the_inline_notation(words, value):
    record = Record(
        f"x {words} {words}",
        [Frame("f", [Slot("a", value, (2, 2 + len(words))), Slot("b", value)])],
    )
    assert parse_inline(write_inline(record), "") == record


@pytest.mark.parametrize("ending", ENDINGS)
@given(
    text=st.lists(
        st.sampled_from([*'[]{}()"\n\t:,- a^@', "[IN:", "[SL:", "B-", "O", "text\n", "nlu:"]),
        max_size=9,
    ).map("".join)
)
def test_readers_raise_only_our_errors(tmp_path_factory, ending, text):
    with contextlib.suppress(slu.DataError):
        assert isinstance(read(tmp_path_factory.getbasetemp(), f"fuzz{ending}", text), list)
