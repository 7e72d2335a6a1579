"""The SymPy formula, and the rounded one that is printed as text and LaTeX."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import sympy
from exported import awkward_model, network, predicted, random_model, random_rows, unit
from hypothesis import given, settings
from hypothesis import strategies as st

import netgraph as ng
from netgraph.exchange.printed import printed

A = {"name": "a", "center": 2.0, "scale": 4.0}
B = {"name": "b", "center": -1.0, "scale": 0.5}


def lines_of(model):
    return [f"{line.name} = {' '.join(line.pieces)}" for line in printed(model.graph).lines]


def read_out(formula, model, rows):
    """Evaluate the printed lines as a reader would."""
    known = {"exp": np.exp, "tanh": np.tanh, "sin": np.sin, "max": np.maximum}
    for definition in re.findall(r"^(\w+)\(z\) = (.*)", "\n".join(formula.legend), re.MULTILINE):
        known[definition[0]] = eval(f"lambda z: {definition[1]}", known)
    for column, values in zip(model.inputs, rows.T, strict=True):
        known[column.name] = (
            np.array([*column.levels, ""])[values.astype(int)] if column.levels else values
        )
    for line in formula.lines:
        text = re.sub(r"\[(\w+) = (\w+)\]", r"(1.0*(\1 == '\2'))", " ".join(line.pieces))
        text = text.replace("^", "**")
        known[line.name] = eval(text, known)
    return known


def test_the_formula_is_in_the_columns_own_names_and_units():
    model = network(
        [A], [unit("y", {"a": 2.0}, bias=3.0)], [{"name": "y", "center": 1, "scale": 10}]
    )
    assert str(model.formula()["y"]) == "5.0*a + 21.0"


def test_classes_give_a_probability_each_and_a_category_is_its_index():
    inputs = [{"name": "island", "levels": ["Biscoe", "Dream"]}]
    outputs = [{"name": "sex", "classes": ["m", "f"]}]
    formula = network(inputs, [unit("sex", {"island=Dream": np.log(3)})], outputs).formula()
    assert list(formula) == ["sex=m", "sex=f"]
    chances = [float(formula["sex=f"].subs("island", index)) for index in (0, 1, 7)]
    assert chances == pytest.approx([0.5, 0.75, 0.5])


def test_a_deep_formula_shares_its_parts_and_a_deeper_one_is_refused():
    def ladder(depth):
        rungs = [
            unit(f"{side}{at + 1}", {f"a{at}": 0.5, f"b{at}": weight}, "tanh")
            for at in range(depth)
            for side, weight in (("a", 0.7), ("b", -0.9))
        ]
        return network(["a0", "b0"], rungs)

    assert isinstance(ladder(60).formula()["a60"], sympy.tanh)
    with pytest.raises(ng.SpecError, match=r"101 units deep.*\.txt"):
        ladder(101).formula()
    assert len(printed(ladder(101).graph).lines) == 202


def test_centres_are_multiplied_out_only_where_that_adds_no_term():
    whole = unit("y", {"a": 4.0, "b": 1.0, ("a", "b"): 2.0}, bias=1.0)
    assert lines_of(network([A, B], [whole])) == ["y = -1 + 2*a + a*b"]
    part = unit("y", {"a": 4.0, ("a", "b"): 2.0}, bias=1.0)
    assert lines_of(network([A, B], [part])) == ["y = -1 + a + (a - 2)*(b + 1)"]


def test_a_far_centre_stays_and_keeps_the_digits_that_its_scale_needs():
    year = {"name": "year", "center": 2008.25, "scale": 0.5}
    model = network([year], [unit("y", {"year": 1.0, ("year", "year"): 0.5}, bias=1.0)])
    assert lines_of(model) == ["y = 1 + 2*(year - 2008.25) + 2*(year - 2008.25)^2"]


def test_a_rescaled_output_that_another_unit_reads_keeps_its_own_line():
    units = [unit("y", {"x": 2.0}), unit("w", {"y": 3.0}, "tanh")]
    model = network(["x"], units, [{"name": "y", "center": 5.0, "scale": 4.0}, "w"])
    assert lines_of(model) == ["y_score = 2*x", "w = tanh(3*y_score)", "y = 5 + 4*y_score"]


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.integers(0, 10**6))
def test_the_printed_lines_are_as_far_from_predict_as_they_say(seed):
    model = random_model(seed)
    rows = random_rows(model, gaps=False)
    formula = printed(model.graph, rows)
    known, exact = read_out(formula, model, rows), predicted(model, rows)
    errors = {
        "y": abs(known["y"] - exact[:, 0]).max(),
        "kind": abs(np.array([known[f"P(kind = {c})"] for c in "uvw"]).T - exact[:, 1:4]).max(),
        "when": abs(known["when"] - exact[:, 4]).max(),
        "ok": abs(known["P(ok = true)"] - exact[:, 6]).max(),
    }
    assert errors == pytest.approx(formula.errors, abs=1e-9)
    assert errors["y"] <= 0.005 * exact[:, 0].std()
    assert errors["kind"] <= 0.002


def test_a_raw_unit_polynomial_gets_the_digits_that_it_needs():
    terms = {"x": -4016.123456, ("x", "x"): 1.00003074}
    model = network(["x"], [unit("y", terms, bias=4032187.654)])
    rows = np.linspace(2000, 2016, 50)[:, None]
    formula, exact = printed(model.graph, rows), predicted(model, rows)[:, 0]
    assert 7 <= formula.digits <= 9
    assert abs(read_out(formula, model, rows)["y"] - exact).max() < 0.005 * exact.std()


def test_the_text_says_what_the_error_was_measured_on(tmp_path):
    model = network([{**A, "fill": 3.0}], [unit("y", {"a": 0.123456}, "sigmoid", 0.7)])
    text = " ".join(model.export(tmp_path / "model.txt").read_text().split())
    assert "On 1,000 random points spread as the inputs' centres and scales suggest" in text
    assert "A gap counts as 3 in a" in text
    assert "On the 2 rows of data" in printed(model.graph, np.array([[9], [np.nan]])).rounding
    assert "10,000 of the 20,000 rows" in printed(model.graph, np.ones((20_000, 1))).rounding


def test_a_constant_is_rounded_against_its_columns_scale():
    outputs = [{"name": "y", "center": 1000.0, "scale": 2.0}]
    model = network(["x"], [unit("y", {}, bias=0.123456)], outputs)
    assert lines_of(model) == ["y = 1000.25"]
    assert model.formula()["y"].is_Number


def test_printing_does_not_import_sympy():
    code = "import sys, netgraph.exchange.exports; print('sympy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_awkward_names_are_quoted_in_text():
    lines = lines_of(awkward_model())
    assert lines[1] == r'"x\\." = 0.5*"x\\" + 1.25*[c = "x\\"]'
    assert not any("\n" in line for line in lines)


@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="needs LaTeX")
def test_latex_compiles_and_keeps_awkward_names_as_text(tmp_path):
    path = awkward_model().export(tmp_path / "model.tex")
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", path], cwd=tmp_path, check=True
    )
    text = subprocess.check_output(["pdftotext", tmp_path / "model.pdf", "-"], text=True)
    assert all(name in text for name in ["a:b", "</script>", "*/", "=1+1", "{$%#&_^~}"])


def test_latex_escapes_its_special_characters(tmp_path):
    text = awkward_model().export(tmp_path / "model.tex").read_text(encoding="utf-8")
    assert r"\{\$\%\#\&\_\textasciicircum{}\textasciitilde{}\}" in text
    assert r"x\textbackslash{}" in text
    assert r"\textit{größe}" in text
