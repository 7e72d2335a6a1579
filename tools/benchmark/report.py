"""The results as Markdown."""

import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from tools.benchmark.timing import CORES

LIBRARIES = ("netgraph-nn", "numba", "numpy", "jax", "torch", "scikit-learn", "onnxruntime")


class Row(NamedTuple):
    case: str
    figures: dict[str, float]
    ratio: float


class Target(NamedTuple):
    """Bounds on a group's ratios."""

    mean: float | None = None
    least: float | None = None
    most: float | None = None

    def __str__(self) -> str:
        forms = ("mean {:g}x", "none under {:g}x", "all under {:g}x")
        return ", ".join(form.format(n) for form, n in zip(forms, self, strict=True) if n)

    def met_by(self, ratios: list[float]) -> bool:
        return (
            geometric_mean(ratios) >= (self.mean or 0)
            and min(ratios) >= (self.least or 0)
            and max(ratios) < (self.most or float("inf"))
        )


class Group(NamedTuple):
    title: str
    note: str
    """What the figures and the ratio are."""
    target: Target
    rows: list[Row]

    def without(self, peer: str) -> "Group":
        """The same measurements, with ratios against the other peers only."""
        rows = [
            against_peers(case, {name: n for name, n in figures.items() if name != peer}, 1)
            for case, figures, _ in self.rows
        ]
        return self._replace(title=f"{self.title}, without {peer}", rows=rows)

    def __str__(self) -> str:
        columns = list(dict.fromkeys(name for row in self.rows for name in row.figures))
        cells = (
            [case, *(figure(each[c]) if c in each else "" for c in columns), f"{ratio:.2f}"]
            for case, each, ratio in self.rows
        )
        return f"## {self.title}\n\n{self.note}\n\n{table(['Case', *columns, 'Ratio'], cells)}"


def against_peers(case: str, seconds: dict[str, float], unit: float) -> Row:
    """A row with each library's best variant. Contenders are named "library" or "library: how"."""
    figures: dict[str, float] = {}
    for name, each in seconds.items():
        library = name.partition(":")[0]
        figures[library] = min(each / unit, figures.get(library, float("inf")))
    fastest = min(each for name, each in figures.items() if name != "netgraph")
    return Row(case, figures, fastest / figures["netgraph"])


def summary(groups: list[Group]) -> str:
    cells = []
    tuned = [group for group in groups if "JAX tuned" in group.rows[0].figures]
    for title, _, target, rows in [*groups, *(group.without("JAX tuned") for group in tuned)]:
        ratios = [row.ratio for row in rows]
        spread = (f"{n:.2f}" for n in (geometric_mean(ratios), min(ratios), max(ratios)))
        met = verdict(target.met_by(ratios)) if any(target) else ""
        cells.append([title, str(len(rows)), *spread, str(target), met])
    heads = ["Work", "Cases", "Geometric mean", "Minimum", "Maximum", "Target", "Met"]
    return f"## Summary\n\n{table(heads, cells)}"


def hardware() -> str:
    about = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    simd = [flag for flag in ("avx2", "avx512f") if flag in about.get("flags", "").split()]
    processor = ", ".join([about.get("model name", platform.machine()), *simd])
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    return (
        f"## Hardware\n\n{processor}; cores: {len(CORES)}; {platform.system()}. "
        f"Python {platform.python_version()}, {libraries}.\n"
    )


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    lines = [heads, ["---", *["--:"] * (len(heads) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"
