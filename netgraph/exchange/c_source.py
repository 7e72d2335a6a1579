"""The export to C99: one function that needs only libm, and no heap."""

import re
from collections.abc import Iterable, Iterator

from netgraph.exchange.infix import activation_text, packed
from netgraph.exchange.plan import Plan, Reading
from netgraph.exchange.statements import guide, rescaled, standardized, summation, variable
from netgraph.spec.columns import label_text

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
    yield "#include <math.h>\n"
    yield f"{signature};\n"
    yield from _table(f"{prefix}_input_names", [column.name for column in plan.inputs])
    yield from _table(f"{prefix}_output_names", plan.output_names())
    if any(result.column.classes for result in plan.results):
        yield "/* The class that each output is the probability of; empty for a number. */"
        labels = (label for result in plan.results for label in result.column.classes or [""])
        yield from _table(f"{prefix}_classes", map(label_text, labels))
    if any(result.softmax for result in plan.results):
        yield _SOFTMAX.format(prefix=prefix)
    yield signature
    yield "{"
    yield from (line and f"    {line}" for line in _body(plan, prefix))
    yield "}"


def _body(plan: Plan, prefix: str) -> Iterator[str]:
    readings = plan.readings()
    yield "double z;"
    yield from (f"const double {variable(each)} = {_read(each)};" for each in readings)
    if not readings:
        yield "(void) inputs;"
    if numbers := [variable(each) for each in readings if each.level is None]:
        # Left to spread by itself, a NaN would spare some outputs, and an infinity most.
        tests = [f"{'|| ' * bool(at)}!isfinite({name})" for at, name in enumerate(numbers)]
        yield "if (" + "\n        ".join(packed(tests, 88)) + ") {"
        yield f"    for (int i = 0; i < {len(plan.output_names())}; i++) outputs[i] = NAN;"
        yield "    return;"
        yield "}"
    for index, step in enumerate(plan.steps):
        yield ""
        yield f"/* {_quoted(step.name)} */"
        yield from (f"{statement};" for statement in summation(step))
        value = activation_text(step.activation, relu="({0} < 0 ? 0 : {0})")
        yield f"const double {variable(index)} = {value};"
    yield ""
    start = 0
    for result in plan.results:
        for position, index in enumerate(result.steps, start):
            yield f"outputs[{position}] = {rescaled(result, index)};"
        if result.softmax:
            yield f"{prefix}_softmax(outputs + {start}, {len(result.steps)});"
        start += len(result.steps)


def _read(reading: Reading) -> str:
    raw = f"inputs[{reading.position}]"
    if reading.level is not None:
        return f"{raw} == {reading.level}"
    if reading.fill is not None:
        raw = f"(isnan({raw}) ? {reading.fill!r} : {raw})"
    return standardized(raw, reading)


def _table(name: str, texts: Iterable[str]) -> Iterator[str]:
    items = [f"{_quoted(text)}," for text in texts]
    yield f"const char *const {name}[{len(items)}] = {{"
    yield from (f"    {line}" for line in packed(items, 96))
    yield "};\n"


def _quoted(text: str) -> str:
    """A string literal that is also safe in a comment: no trigraph, and no end of comment."""

    def octal(part: str) -> str:
        return "".join(f"\\{byte:03o}" for byte in part.encode())

    text = re.sub(r'[\\"?]', r"\\\g<0>", text)
    text = re.sub(r"(?<=/)\*|\*(?=/)", lambda star: octal(star[0]), text)
    return '"' + "".join(c if c.isprintable() else octal(c) for c in text) + '"'
