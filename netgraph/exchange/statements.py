"""What the C and the Python export share: their variables, their sums and their opening note."""

from collections.abc import Callable, Iterator

from netgraph.exchange.infix import packed, signed
from netgraph.exchange.plan import Factor, Plan, Reading, Result, Step
from netgraph.spec.columns import label_text


def variable(factor: Factor) -> str:
    """Variables are numbered, since the user's names may be any text."""
    if isinstance(factor, int):
        return f"u{factor}"
    return f"x{factor.position}" + ("" if factor.level is None else f"_{factor.level}")


def standardized(raw: str, reading: Reading) -> str:
    """(raw - center) / scale, less the parts that do nothing."""
    if reading.center:
        raw = f"({' '.join(signed([raw, repr(-reading.center)]))})"
    return raw if reading.scale == 1 else f"{raw} / {reading.scale!r}"


def summation(step: Step) -> list[str]:
    """Statements that leave a step's sum in z. One long one would overflow a compiler's stack."""
    terms = [repr(step.bias)] if step.bias or not step.terms else []
    terms += [" * ".join([repr(weight), *map(variable, factors)]) for weight, factors in step.terms]
    first, *rest = packed(signed(terms), 86)
    return [f"z = {first}", *(f"z = z {more}" for more in rest)]


def rescaled(result: Result, step: int) -> str:
    """center + scale * the step, less the parts that do nothing."""
    value = variable(step) if result.scale == 1 else f"{result.scale!r} * {variable(step)}"
    return f"{result.center!r} + {value}" if result.center else value


def guide(plan: Plan, quoted: Callable[[str], str]) -> Iterator[str]:
    """Lines of a comment that say what each position of the inputs and outputs holds."""
    used = {reading.position for reading in plan.readings()}
    yield "Inputs are raw values, with NaN for a gap:"
    for position, column in enumerate(plan.inputs):
        if position not in used:
            about = "not used; may hold anything"
        elif column.levels:
            about = "the index of its level; any other value is none of them"
        elif column.fill is None:
            about = "a number, with no gaps"
        else:
            about = f"a number; a gap counts as {column.fill!r}"
        yield f"{position:4}  {quoted(column.name)}: {about}"
        if position in used:
            for index, level in enumerate(column.levels or []):
                yield f"{index:10}  {quoted(label_text(level))}"
    yield "Outputs:"
    names = ((result, name) for result in plan.results for name in result.names)
    for position, (result, name) in enumerate(names):
        yield f"{position:4}  {'the probability of ' * bool(result.column.classes)}{quoted(name)}"
