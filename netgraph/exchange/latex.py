"""The printed formula as a LaTeX document."""

import unicodedata

import networkx as nx
import sympy
from sympy.printing.latex import greek_letters_set

from netgraph.exchange.formula import curve
from netgraph.exchange.infix import packed, printable
from netgraph.exchange.printed import Notation, printed

_ESCAPES = {
    **{c: f"\\{c}" for c in "#$%&_{} "},
    **{c: f"{c}{{}}" for c in "-,<>"},  # Two of these in a row would merge into another sign.
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
}
_GREEK = greek_letters_set - {"omicron", "lamda"}
_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath}
\usepackage{iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
"""
_OPENING = r"""\fi
\pagestyle{empty}
\begin{document}
\raggedright
\setlength{\parskip}{1ex}

"""


class _Latex(Notation):
    times = r" \cdot "
    power = "{}^{{{}}}"
    quotient = r"\dfrac{{{}}}{{{}}}"
    term = "{{{}}}"  # Braces keep a term on one line.
    inline = "${}$"
    exponent = r"{} \times 10^{{{}}}"

    def name(self, text: str) -> str:
        stem, _, index = text.rpartition("_")
        if stem.isalnum() and index.isascii() and index.isdigit():
            return f"{self.name(stem)}_{{{index}}}"
        escaped = "".join(_ESCAPES.get(c, c) for c in printable(text))
        return rf"\textit{{{escaped}}}" if text.isidentifier() else rf"\text{{``{escaped}''}}"

    def function(self, name: str) -> str:
        return rf"\operatorname{{{name}}}"

    def curve(self, activation: str) -> str:
        return rf"\displaystyle {sympy.latex(curve(activation))}"


def latex(graph: nx.DiGraph) -> str:
    """A whole document. Each line is a paragraph, so that TeX breaks long sums and long pages."""
    formula = printed(graph, notation=_Latex())
    lines = [
        "\\hangindent=2em\n$" + "\n  ".join(packed([f"{name} =", *pieces], 96)) + "$"
        for name, pieces in formula.lines
    ]
    body = "\n\n".join([*lines, r"\bigskip", *formula.legend, formula.rounding])
    stand_ins = "".join(_stand_in(c) for c in sorted(set(body)) if ord(c) > 0xFF)
    return f"{_PREAMBLE}{stand_ins}{_OPENING}{body}\n\n\\end{{document}}\n"


def _stand_in(character: str) -> str:
    """pdfLaTeX stops at a character that it lacks, so each gets a Greek letter or its code."""
    code = f"{ord(character):04X}"
    letter = unicodedata.name(character, "").removeprefix("GREEK SMALL LETTER ").lower()
    sign = rf"\ensuremath{{\{letter}}}" if letter in _GREEK else f"[U+{code}]"
    return (
        rf"  \ifcsname u8:\detokenize{{{character}}}\endcsname\else"
        rf"\DeclareUnicodeCharacter{{{code}}}{{{sign}}}\fi" + "\n"
    )
