"""Files as people save them, and the CSV that we write."""

import csv
import io
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from netgraph.errors import DataError, FileError, NetgraphWarning
from netgraph.spec.columns import Input, Output
from netgraph.tables import delimited, fann, frames, reading, text_file, texts
from netgraph.tables.describe import describe
from netgraph.tables.reading import read_table
from netgraph.tables.values import input_runs, training_values
from netgraph.tables.writing import csv_text

pytestmark = pytest.mark.filterwarnings("error::netgraph.errors.NetgraphWarning")

INPUTS = [Input(name="größe", fill=0), Input(name="city", levels=["Köln", "New York"])]
USED = ["größe", "city"]
CLEAN = "größe,city,y\n1200.5,Köln,1\n-2.25,New York,2\n,Köln,3\n"
VALUES = [[1200.5, 0], [-2.25, 1], [np.nan, 0]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
PAIR = [Input(name="a"), Input(name="b")]


def input_values(source, inputs, used):
    return np.concatenate(list(input_runs(source, inputs, used)))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(index, 0, row)
    return file.getvalue()


FORMS = {
    "clean": CLEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-le"),
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"$1,200.5"'),
    "typography": GERMAN.replace("1200", "1\xa0200").replace("-", "\u2212"),
    "accounting": CLEAN.replace("-2.25", "($2.25)"),
    "trailing minus": GERMAN.replace("-2,25", "2,25-"),
    "split accents": CLEAN.replace("ö", "o\u0308"),
    "spaces": CLEAN.replace("New York", '"New York"').replace(",", " , "),
    "other case": CLEAN.replace("größe,city", "GRÖSSE,City"),
    "blank rows": "\n" + CLEAN.replace("1\n", "1\n\n,,\n  \n") + ",,\n",
    "empty column": CLEAN.replace("\n", ",\n"),
    "other columns": 'note,city,größe\n"a\nb",Köln,1200.5\n5" x,New York,-2.25\n,Köln,#N/A',
    "aligned": 'größe   city\n1200.5  Köln \n -2.25  "New York"\nNA      Köln\n',
    "workbook": workbook(
        notes=[["Read me"]],
        data=[[], USED, [1200.5, "Köln"], [], ["-2,25", "New York "], [None, "Köln"]],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(saved, form):
    assert_array_equal(input_values(saved(FORMS[form]), INPUTS, USED), VALUES)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Survey, 2024\ncity:,Köln\n\n" + CLEAN, "2 rows above"),
        ("sep=;\n" + GERMAN, "1 row above"),
        (CLEAN + "1198.25,Total,6\n", "1 row of totals, line 5"),
        (CLEAN.replace("y\n", "y\n-,-,-\n"), "1 row of units, line 2"),
        (CLEAN.replace("y\n", "y\n-,,[kg]\n"), "1 row of units, line 2"),
        (CLEAN.replace("y\n", "y\ncm,name,kg\n"), "1 row of units, line 2"),
        (CLEAN.encode("cp1252"), "read as Windows-1252"),
    ],
)
def test_skipped_rows_and_a_guessed_code_page_are_noted(saved, text, note):
    with pytest.warns(NetgraphWarning, match=note):
        assert_array_equal(input_values(saved(text), INPUTS, USED), VALUES)


@pytest.mark.parametrize("row", ["-,Köln,-", "NA,,NA", "-,,7"])
def test_a_first_row_with_gaps_is_data(saved, row):
    assert len(input_values(saved(CLEAN.replace("y\n", f"y\n{row}\n")), INPUTS, USED)) == 4


@pytest.mark.parametrize(("word", "encoding"), [("город", "cp1251"), ("東京", "cp932")])
def test_another_code_page_is_never_read_without_a_word(saved, word, encoding):
    with pytest.raises((NetgraphWarning, DataError), match="ave it as UTF-8"):
        read_table(saved(f"a,b\n1,{word}\n".encode(encoding)), ["a"])


def test_a_level_called_total_is_data(saved):
    path = saved("kind,a\npartial,1\nannular,2\ntotal,7\n")
    assert read_table(path, ["a"]).n_rows == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ('a,b,c\n\n1,2,"x\ny"\n3,oops,z\n', 'line 5, column "b": found "oops"'),
        ("a,b\nkg,5\n1,2\n", "row of units"),
        ("a,b\n1,\n", 'line 2, column "b": the value is missing'),
        ("a,b\n1,1e999\n", "infinite"),
        ("a,b\n1,2\n1,2,5\n", "line 3: found 3 cells"),
        ("a,b,c\n1,2,3\n1,2\n", "line 3: found 2 cells"),
        ('a,b,c\n1,2,"x\n3,4,y\n', "line 2: a quote"),
        ('a,b,c\n1,2,"x\n3,4,"y"\n', "line 2: a quote"),
        ("a;b\n1.234;5\n", "could be 1.234 or 1234"),
        ("a\tb\n1,234\t5\n", "could be 1.234 or 1234"),
        ("a,b,a\n1,2,3\n", "columns 1 and 3 are both called"),
        ("a,bb\n1,2\n", 'no column "b". Did you mean "bb"'),
        ("1,2,3\n4,5,6\n", "3 columns and no header"),
        ("0,1\n4,5\n", "could be a header or data"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "not a text table"),
        (b"PK\x03\x04 cut short", "not a readable workbook"),
        (b"PAR1\x15 cut short", "not a readable Parquet"),
        (workbook(s=[[], ["a", "b"], [], [1, "x"]]), 'row 4, column "b"'),
        (workbook(s={0: ["a", "b"], 10**6: [None] * 9000 + [1]}), "limit is 25,000,000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(DataError, match=message):
        input_values(saved(content), PAIR, ["a", "b"])


def test_a_file_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TABLE_BYTES", 10)
    with pytest.raises(FileError, match="limit"):
        read_table(saved(CLEAN), [])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_file(saved, encoding):
    path = saved(("city\n" + "New York\n" * 130_000 + "Köln\n").encode(encoding))
    with warnings.catch_warnings(action="ignore", category=NetgraphWarning):
        assert input_values(path, INPUTS, ["city"])[-1, 1] == 0


def test_a_line_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(text_file, "MAX_LINE", 10)
    with pytest.raises(DataError, match="line longer than the limit"):
        input_values(saved("1" * 10**6), PAIR, ["a"])


def test_a_workbook_keeps_every_digit_and_reads_text_by_its_own_mark(saved):
    rows = [["a", "b"], [1 / 3, "1.234"], [1e-12, "2,5"], [1.234, 1.234]]
    found = input_values(saved(workbook(s=rows)), PAIR, ["a", "b"])
    assert_array_equal(found, [[1 / 3, 1234], [1e-12, 2.5], [1.234, 1.234]])


def test_rows_on_another_sheet_are_counted(saved):
    path = saved(workbook(May=[["a", "b"], [1, 2]], June=[["a", "b"], [3, 4], [5, 6]]))
    with pytest.warns(NetgraphWarning, match='not the 2 rows of "June"'):
        assert_array_equal(input_values(path, PAIR, ["a", "b"]), [[1, 2]])


def test_parquet(tmp_path):
    pl.read_csv(CLEAN.encode()).write_parquet(tmp_path / "t.parquet")
    assert_array_equal(input_values(tmp_path / "t.parquet", INPUTS, USED), VALUES)


@pytest.mark.parametrize(
    ("name", "text"), [("t.train", "2 2 1\n1 2\n3\n4 5\n6\n"), ("t.csv", "1,2,3\n4,5,6\n")]
)
def test_files_without_names_go_by_position(saved, name, text):
    X, Y = training_values(saved(text, name), None, PAIR, [Output(name="c")], ["a", "b"])
    assert (X.tolist(), Y.tolist()) == ([[1, 2], [4, 5]], [[3], [6]])


def test_a_model_fitted_to_a_fann_file_reads_it_back(saved):
    path = saved(
        "12 2 2\n" + "".join(f"7 {i}\n{i % 2} {1 - i % 2}\n" for i in range(12)), "t.train"
    )
    found = describe(path, "y0")
    assert found.left_out == {"x0": "constant", "y1": "another output"}
    assert_array_equal(input_values(path, found.inputs, ["x1"]), found.X)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2 1\n1 2\n3\n", "9 in all, but 3 follow"),
        ("a,b\n1,2\n", "expected FANN's counts"),
        ("2 2 1\n1 2\n3\n4 x\n6\n", 'line 4, column "b"'),
        ("1 3 1\n1 2 3\n4\n", "3 inputs and 1 output"),
    ],
)
def test_fann_faults(saved, text, message):
    with pytest.raises(DataError, match=message):
        input_values(saved(text, "t.train"), PAIR, ["a", "b"])


ODD_CELLS = ["", " 7 ", "NA", "nan", "1,5", "1.234", "1,234", "007", "x", '"a;b"', '"a\nb"', '5" x']
ODD_CELLS += ["1;2", "\n", ' "q"', '"open', "1e3", "12%", "(1,5)", "TRUE", "'=a", "o\u0308"]


def outcome(path):
    try:
        table = read_table(path, ["a", "b"])
    except DataError as error:
        return str(error)
    columns = [table.column(index) for index in range(len(table.names))]
    words = [column.take(column.words()).distinct()[0] for column in columns]
    return repr(
        [table.lines.tolist(), [c.numbers.tolist() for c in columns], list(map(sorted, words))]
    )


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    odd=st.dictionaries(st.integers(0, 1799), st.sampled_from(ODD_CELLS), max_size=3),
    fraction=st.sampled_from(["", ".5", ",5", "x"]),
    separator=st.sampled_from("; "),
)
def test_long_files_read_as_short_ones_do(tmp_path_factory, odd, fraction, separator):
    cells = [odd.get(i, f"{i if i % 3 else i % 7}{fraction}") for i in range(1800)]
    path = tmp_path_factory.getbasetemp() / "long.csv"
    rows = ["abc", *(cells[i : i + 3] for i in range(0, 1800, 3))]
    path.write_text("".join(separator.join(row) + "\n" for row in rows), encoding="utf-8")
    short = outcome(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_POLARS_CHARACTERS", 0)
        patch.setattr(texts, "_FEW_ROWS", 100)
        assert outcome(path) == short


def test_blocks_join_up_with_their_line_numbers(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_HEAD_CHARACTERS", 50)
    rows = [f'{i},"{"x" * 70}\n{"y" * 70}"\n' if i < 500 else f"{i},z\n" for i in range(9000)]
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 1000)
    table = read_table(saved("a,b\n" + "".join(rows)), ["a"])
    assert_array_equal(table.column(0).numbers, np.arange(9000))
    assert table.place(8999, "a").endswith('line 9501, column "a"')


@pytest.fixture
def short_runs(monkeypatch):
    monkeypatch.setattr(delimited, "_HEAD_CHARACTERS", 50)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 25)
    monkeypatch.setattr(fann, "_BLOCK_CHARACTERS", 25)
    monkeypatch.setattr(frames, "_RUN_CELLS", 1)
    monkeypatch.setattr(frames, "_LEAST_ROWS", 70)


@pytest.mark.parametrize("kind", ["csv", "parquet", "train", "polars", "pandas", "dict", "array"])
def test_runs_of_rows_join_up_and_place_their_faults(saved, short_runs, kind):
    def source(a):
        frame, parquet = pl.DataFrame({"a": a, "b": a[::-1].copy()}), io.BytesIO()
        frame.write_parquet(parquet)
        return {
            "csv": saved(frame.write_csv()),
            "parquet": saved(parquet.getvalue(), "t.parquet"),
            "train": saved(
                "500 2 1\n" + "".join(f"{x}\n{y} 0\n" for x, y in frame.rows()), "t.train"
            ),
            "polars": frame,
            "pandas": pd.DataFrame(frame.to_dict(as_series=False), index=a * 3),
            "dict": frame.to_dict(as_series=False),
            "array": frame.to_numpy(),
        }[kind]

    a = np.arange(500) / 4
    runs = list(input_runs(source(a), PAIR, ["a", "b"]))
    assert len(runs) > 3
    assert_array_equal(np.concatenate(runs), np.c_[a, a[::-1]])
    a[400] = np.inf
    place = {"csv": "line 402", "parquet": "row 401", "train": "line 802"}.get(kind, "row 400")
    with pytest.raises(DataError, match=place):
        input_values(source(a), PAIR, ["a"])


def test_notes_on_a_file_read_in_runs_cover_all_of_it(saved, short_runs):
    path = saved("größe,city\n" + "2,Bonn\n" * 300 + "600,Total\n" + ",\n" * 90)
    with pytest.warns(NetgraphWarning) as notes:
        assert len(input_values(path, INPUTS, USED)) == 300
    totals, unseen = (str(note.message) for note in notes)
    assert ("totals, line 302" in totals, '"Bonn" (300)' in unseen) == (True, True)


def test_arrays_and_small_files_load_no_heavy_library(saved):
    code = f"""
import sys
from netgraph.spec.columns import Input
from netgraph.tables.values import input_runs
from netgraph.tables.writing import csv_text
next(input_runs([[1.0], [None]], [Input(name="y", fill=0)], ["y"]))
assert "chardet" not in sys.modules
csv_text({{"y": next(input_runs({str(saved(CLEAN))!r}, [Input(name="y")], ["y"]))[:, 0]}})
assert not {{"polars", "pandas"}} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_csv_text():
    columns = {"=a": ["=1+1", "a,b", "-"], "b": np.array([-0.1, np.nan, 2], np.float32)}
    text = csv_text(columns | {"c": [True, None, -3]})
    assert text == "'=a,b,c\n'=1+1,-0.1,true\n\"a,b\",,\n-,2.0,-3\n"


def test_many_floats_keep_every_digit():
    values = np.append(np.random.default_rng(0).normal(size=100_001) ** 9, np.nan)
    rows = list(csv.reader(io.StringIO(csv_text({"y": values}))))
    assert_array_equal([float(cell or "nan") for (cell,) in rows[1:]], values)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(st.text("=+-@'\",;\n a1é", min_size=1, max_size=6).filter(lambda s: s == s.strip()))
def test_written_labels_are_inert_and_read_back(tmp_path_factory, label):
    text = csv_text({label: [label, "other"], "n": [1, 2]})
    cell = list(csv.reader(io.StringIO(text)))[1][0]
    assert cell[0] not in "=+-@" or len(cell) == 1 or cell[1:].isdigit()
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_text(text, encoding="utf-8")
    found = input_values(path, [Input(name=label, levels=["other", label])], [label])
    assert found.tolist() == [[1], [0]]


def test_damaged_files_give_a_result_or_our_own_error(saved):
    rng = np.random.default_rng(0)
    parquet = io.BytesIO()
    pl.read_csv(CLEAN.encode()).write_parquet(parquet)
    samples = [(form, "t.csv") for form in [*FORMS.values(), parquet.getvalue()]]
    samples.append(("2 2 1\n1 2\n3\n4 5\n6\n", "t.train"))
    pieces = [bytes([code]) for code in b'\0\n\r\t ",;.-019e\xff\xc3'] + [b"", b"inf", b"y"]
    outcomes = set()
    for _ in range(500):
        content, name = samples[rng.integers(len(samples))]
        content = bytearray(content.encode() if isinstance(content, str) else content)
        for at in rng.integers(len(content), size=rng.integers(1, 4)):
            content[at : at + rng.choice([0, 1, 1, 5, 99])] = pieces[rng.integers(len(pieces))]
        path = saved(bytes(content), name)
        for read in (
            lambda p: describe(p, "y", min_rows=1),
            lambda p: input_values(p, INPUTS, USED),
        ):
            try:
                with warnings.catch_warnings(action="ignore", category=NetgraphWarning):
                    read(path)
                outcomes.add("result")
            except DataError:
                outcomes.add("error")
    assert outcomes == {"result", "error"}
