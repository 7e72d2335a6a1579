"""What the C and the Python export share: their variables, their sums and their opening note."""

from collections.abc import Callable, Iterator

from netgraph.exchange.infix import packed, signed
from netgraph.exchange.plan import Factor, Plan, Result, Step
from netgraph.spec.columns import label_text


def slots(plan: Plan) -> dict[Factor, int]:
    """A number for each value, to name its variable by: the user's names may be any text."""
    factors: list[Factor] = [*plan.readings(), *range(len(plan.steps))]
    return {factor: slot for slot, factor in enumerate(factors)}


def summation(step: Step, names: dict[Factor, str]) -> list[str]:
    """Statements that leave a step's sum in z. One long one would overflow a compiler's stack."""
    terms = [repr(step.bias)] if step.bias or not step.terms else []
    terms += [" * ".join([repr(w), *(names[f] for f in factors)]) for w, factors in step.terms]
    first, *rest = packed(signed(terms), 86)
    return [f"z = {first}", *(f"z = z {more}" for more in rest)]


def rescaled(result: Result, name: str) -> str:
    """center + scale * the variable, less the parts that do nothing."""
    value = name if result.scale == 1 else f"{result.scale!r} * {name}"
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
