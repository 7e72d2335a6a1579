"""The export to C99: one function that needs only libm, and no heap."""

import re
from collections.abc import Iterable, Iterator

from netgraph.exchange.infix import activation_text, packed
from netgraph.exchange.plan import Factor, Plan, Reading, Step
from netgraph.exchange.statements import guide, rescaled, slots, summation
from netgraph.spec.columns import label_text

_MOST_SPELT_OUT = 32
"""Longer sums go into tables: spelt out, 100,000 weights keep an optimising compiler very busy."""
_HEADERS = """\
#include <math.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "This needs NaN for gaps. Compile it with -fno-finite-math-only after -ffast-math or -Ofast."
#endif
"""
_NODES = "static const struct { int column, level; double center, scale, fill; } nodes"
# Left to spread by itself, a NaN would spare some outputs, and an infinity most.
_ENCODING = """\
for (int i = 0; i < {nodes}; i++) {{
    z = inputs[nodes[i].column];
    if (nodes[i].level >= 0) v[i] = z == nodes[i].level;
    else v[i] = ((isnan(z) ? nodes[i].fill : z) - nodes[i].center) / nodes[i].scale;
    if (!isfinite(v[i])) {{
        for (int j = 0; j < {outputs}; j++) outputs[j] = NAN;
        return;
    }}
}}"""
_SOFTMAX = """\
static void {prefix}_softmax(double *scores, int count)
{{
    double top = scores[0], total = 0;
    int i;
    for (i = 1; i < count; i++) if (scores[i] > top) top = scores[i];
    for (i = 0; i < count; i++) total += scores[i] = exp(scores[i] - top);
    for (i = 0; i < count; i++) scores[i] /= total;
}}
"""


def c_source(plan: Plan, stem: str) -> Iterator[str]:
    """The lines of a file whose public names start with `stem`, made an identifier."""
    prefix = re.sub(r"[^A-Za-z0-9_]", "_", stem)
    prefix = prefix if prefix[:1].isalpha() else f"model_{prefix}"
    signature = f"void {prefix}_predict(const double *inputs, double *outputs)"
    yield "/* A network exported by netgraph. C99; link with -lm."
    yield " *"
    yield from (f" * {line}" for line in guide(plan, _quoted))
    yield " *"
    yield " * An infinity, or a gap where none may be, makes every output NaN."
    yield " */"
    yield _HEADERS
    yield f"{signature};\n"
    yield from _texts(f"{prefix}_input_names", [column.name for column in plan.inputs])
    yield from _texts(f"{prefix}_output_names", plan.output_names())
    if any(result.column.classes for result in plan.results):
        yield "/* The class that each output is the probability of; empty for a number. */"
        labels = (label for result in plan.results for label in result.column.classes or [""])
        yield from _texts(f"{prefix}_classes", map(label_text, labels))
    if any(result.softmax for result in plan.results):
        yield _SOFTMAX.format(prefix=prefix)
    yield signature
    yield "{"
    yield from (line and f"    {line}" for line in _body(plan, prefix))
    yield "}"


def _body(plan: Plan, prefix: str) -> Iterator[str]:
    readings, places = plan.readings(), slots(plan)
    names = {factor: f"v[{slot}]" for factor, slot in places.items()}
    yield f"double v[{len(places)}], z;"
    if readings:
        yield from _array(_NODES, [_node(each) for each in readings])
        yield from _ENCODING.format(nodes=len(readings), outputs=len(plan.output_names())).split(
            "\n"
        )
    else:
        yield "(void) inputs;"
    for index, step in enumerate(plan.steps):
        yield ""
        yield f"/* {_quoted(step.name)} */"
        if len(step.terms) > _MOST_SPELT_OUT:
            yield from _loops(step, places)
        else:
            yield from (f"{statement};" for statement in summation(step, names))
        yield f"{names[index]} = {activation_text(step.activation, relu='({0} < 0 ? 0 : {0})')};"
    yield ""
    start = 0
    for result in plan.results:
        for position, index in enumerate(result.steps, start):
            yield f"outputs[{position}] = {rescaled(result, names[index])};"
        if result.softmax:
            yield f"{prefix}_softmax(outputs + {start}, {len(result.steps)});"
        start += len(result.steps)


def _node(reading: Reading) -> str:
    level = -1 if reading.level is None else reading.level
    fill = "NAN" if reading.fill is None else repr(reading.fill)
    return f"{{{reading.position}, {level}, {reading.center!r}, {reading.scale!r}, {fill}}}"


def _loops(step: Step, places: dict[Factor, int]) -> Iterator[str]:
    """A long sum as a loop over tables, one for the terms of each degree."""
    yield f"z = {step.bias!r};"
    for degree in sorted({len(factors) for _, factors in step.terms}):
        terms = [term for term in step.terms if len(term[1]) == degree]
        sources = (", ".join(str(places[f]) for f in factors) for _, factors in terms)
        product = " * ".join(f"v[terms[i].of[{at}]]" for at in range(degree))
        block = [
            *_array(
                f"static const struct {{ double weight; int of[{degree}]; }} terms",
                [f"{{{w!r}, {{{of}}}}}" for (w, _), of in zip(terms, sources, strict=True)],
            ),
            f"for (int i = 0; i < {len(terms)}; i++) z += terms[i].weight * {product};",
        ]
        yield from ("{", *(f"    {line}" for line in block), "}")


def _texts(name: str, texts: Iterable[str]) -> list[str]:
    return [*_array(f"const char *const {name}", [_quoted(text) for text in texts]), ""]


def _array(declaration: str, items: list[str]) -> list[str]:
    lines = packed((f"{item}," for item in items), 88)
    return [f"{declaration}[{len(items)}] = {{", *(f"    {line}" for line in lines), "};"]


def _quoted(text: str) -> str:
    """A string literal that is also safe in a comment: no trigraph, and no end of comment."""

    if text.isascii() and text.isidentifier():
        return f'"{text}"'

    def octal(part: str) -> str:
        return "".join(f"\\{byte:03o}" for byte in part.encode())

    text = re.sub(r'[\\"?]', r"\\\g<0>", text)
    text = re.sub(r"(?<=/)\*|\*(?=/)", lambda star: octal(star[0]), text)
    return '"' + "".join(c if c.isprintable() else octal(c) for c in text) + '"'
