"""How names and numbers are spelt in a picture, and how much room they take."""

import re
import unicodedata

LONGEST = 80
"""Characters drawn of one label. A tooltip has the whole."""

# XML forbids most of these, even as character references.
_UNPRINTABLE = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# Helvetica's advances in ems, rounded up. Arial and Liberation Sans have the same.
_ADVANCES = {
    0.28: " !',./:;I[\\]fijlt|·",
    0.36: '"()-`r{}²³¹',
    0.5: "*Jcksvxyz",
    0.56: "#$0123456789?L_abdeghnopqu",
    0.68: "&+<=>ABEFKPSTVXYZ^~",
    0.78: "CDGHNOQRUw",
    1.0: "%@MWm…",
}
_ADVANCE = {letter: ems for ems, letters in _ADVANCES.items() for letter in letters}
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
MINUS = "\N{MINUS SIGN}"
TIMES = "\N{MULTIPLICATION SIGN}"


def printable(text: str) -> str:
    """The text with each control character but the line break spelt as in JSON."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def label(text: str) -> str:
    """Text as it is drawn: printable, and cut in the middle if it is too long."""
    if len(text) > LONGEST:
        text = f"{text[: LONGEST // 2]}…{text[1 - LONGEST // 2 :]}"
    return printable(text)


def one_line(text: str) -> str:
    """A label for a place that has room for one line."""
    return label(text).replace("\n", " ")


def width(text: str, size: float) -> float:
    """The points that the longest line takes in a font of this size."""
    return size * max(sum(map(_advance, line)) for line in text.split("\n"))


def _advance(letter: str) -> float:
    return _ADVANCE.get(letter) or (1.0 if unicodedata.east_asian_width(letter) in "WF" else 0.68)


def number(value: float, digits: int = 3) -> str:
    """A number to a few significant digits, with a true minus sign."""
    rounded = float(f"{value:.{digits}g}") + 0.0
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{rounded:.{max(digits, 5)}g}").replace("-", MINUS)


def term(source: str | tuple[str, ...]) -> str:
    """A source's name, or a product's factors with a repeated one as a power."""
    if isinstance(source, str):
        return source
    powers = {factor: source.count(factor) for factor in source}
    return f" {TIMES} ".join(
        factor + (str(power).translate(_SUPERSCRIPTS) if power > 1 else "")
        for factor, power in powers.items()
    )
