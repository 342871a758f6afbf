import shutil
from xml.etree import ElementTree

import pynini
import pytest
from helpers import example, grammar

import slu
from slu import machines

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")


def test_an_exported_grammar_works_in_pynini(tmp_path):
    machines.grammar_fst(grammar("$start = @go( go ^n(<number 1..2>) );"), expand=True).export(
        tmp_path / "g.fst"
    )
    fst = pynini.Fst.read(str(tmp_path / "g.fst"))
    path = pynini.compose(pynini.accep("go two", token_type="utf8"), fst)
    assert path.project("output").rmepsilon().string(fst.output_symbols()) == "@go( ^n( →2 ) )"
    assert pynini.SymbolTable.read_text(str(tmp_path / "g.isyms")).find("g") == ord("g")


def test_every_machine_is_an_fst_with_symbols_and_a_small_picture(models):
    model, text = models["two-level"], "two teas to go"
    drawn = [
        machines.grammar_fst(example("cafe")), machines.grammar_fst(example("cafe"), "$size"),
        machines.unit_bigram(model), machines.unit_hmm(model, "kind"), machines.integrated_fst(model),
        machines.sentence_lattice(model, text), machines.sentence_lattice(models["default"], text),
    ]  # fmt: skip
    for fst in drawn:
        assert (
            isinstance(fst, pynini.Fst)
            and fst.verify()
            and fst.input_symbols()
            and fst.output_symbols()
        )
        assert 0 < fst.dot().count(" -> ") < 100
    assert "penwidth=2" in drawn[-1].dot()


@needs_graphviz
def test_words_in_a_picture_stay_words():
    svg = machines.grammar_fst(grammar(r'$start = @f( "<b>x&lt;\\N\"y" );')).svg()
    assert '<b>x&lt;\\N"y' in "".join(ElementTree.fromstring(svg).itertext())


def test_without_graphviz_it_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(slu.SluError, match="apt install graphviz"):
        machines.grammar_fst(grammar("$start = @f(a);")).svg()
    assert "apt install" in machines.grammar_fst(grammar("$start = @f(a);"))._repr_svg_()


def test_a_result_in_a_notebook_is_escaped():
    page = grammar("$start = @f( say ^x(<text>) );").model.parse("say <img src=x>")._repr_html_()
    assert "&lt;img" in page and "<img" not in page
