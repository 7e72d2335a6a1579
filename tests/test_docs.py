"""The README and the manual, run as a reader would: each page from top to bottom.

A block whose fence says `skip` is left out. The other fences are listed in docs/architecture.md.
"""

import html
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from foreign import evolved, save_neat

import netgraph as ng

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def shell(cli, specs, tmp_path):
    """Runs one line in a scratch copy of a clone, and gives what it printed."""
    shutil.copytree(specs, tmp_path / "specs")

    def run(line):
        words = shlex.split(line.removeprefix("uv run "), comments=True)
        if words[0] == "netgraph":
            arguments, target = (words[1:-2], words[-1]) if ">" in words else (words[1:], None)
            status, out, err = cli(*arguments)
            if target:
                Path(target).write_text(out, encoding="utf-8")
        else:
            if not shutil.which(words[0]):
                pytest.skip(f"needs {words[0]}")
            done = subprocess.run(words, capture_output=True, text=True, check=False)
            status, out, err = done.returncode, done.stdout, done.stderr
        stated = re.search(r"# exit status (\d+)$", line)
        assert status == (int(stated[1]) if stated else 0), f"{line}\n{err}"
        return out

    return run


@each_page
def test_every_block_runs(page, shell, tmp_path, monkeypatch, request):
    # The page on imports reads another library's file, and that on exports imports its own.
    save_neat(evolved(0), tmp_path / "winner.json")
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(lambda: sys.modules.pop("model", None))
    text, names = page.read_text(encoding="utf-8"), {}
    if "import onnxruntime" in text:  # Its wheels come late for a new Python.
        pytest.importorskip("onnxruntime")
    assert "```" not in BLOCK.sub("", text), "A fence is indented, or has more than two words."
    for block in BLOCK.finditer(text):
        language, label, code = block.groups()
        assert language in ("sh", "python", "json", "c", "text")
        if label == "skip":
            continue
        if label:
            Path(label).write_text(code, encoding="utf-8")
        if language == "json":
            ng.Network(json.loads(code))
        elif language == "python":
            above = "\n" * text.count(
                "\n", 0, block.start(3)
            )  # So tracebacks give the page's line.
            exec(compile(above + code, page, "exec"), names)
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                if shlex.split(line, comments=True):
                    shell(line)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@each_page
def test_links_resolve(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in prose(README)] == []


def test_the_reference_names_every_key_of_the_schema(cli):
    schema, reference = cli("schema").json, prose(ROOT / "docs" / "spec.md")
    keys = {key for part in (schema, *schema["$defs"].values()) for key in part["properties"]}
    assert [key for key in keys if not re.search(rf'[`."]{re.escape(key)}[`"]', reference)] == []


def terms(text):
    """The terms of the formula for `power`, each with its coefficient."""
    formula = re.search(r"^power = (.*)", text, re.MULTILINE)[1].replace(" - ", " + -")
    parts = (term.partition("*") for term in formula.split(" + "))
    return {factors: float(number) for number, _, factors in parts}


def labels(picture):
    """A picture's words. Its numbers may differ in the last digit on another processor."""
    texts = re.findall(r">([^<]+)</text>", Path(picture).read_text(encoding="utf-8"))
    return sorted(re.sub(r"\d*\.\d+", "", html.unescape(text)) for text in texts)


def test_the_readme_shows_what_its_command_gives(shell):
    text = README.read_text(encoding="utf-8")
    printed = shell(re.search(r"^uv run netgraph fit .*", text, re.MULTILINE)[0])
    assert terms(text) == pytest.approx(terms(printed), rel=0.02)
    assert labels(ROOT / "docs" / "pumps.svg") == labels("runs/pumps/graph.svg")
