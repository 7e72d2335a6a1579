"""The losses: how wrong the outputs are, and the blame that starts the backward pass."""

from typing import Any

from netgraph.engine.primitives import Tile, View, at_least, exp, first_rows, kernel, log, where
from netgraph.engine.state import Nodes


@kernel
def softmax(predictions: Any, first: int, value: View) -> Tile:
    """Write one column's class probabilities. Returns the log of their unnormalised sum."""
    end = first + predictions[first]["classes"]
    top = value[predictions[first]["node"]]
    for p in range(first + 1, end):
        top = at_least(value[predictions[p]["node"]], top)
    whole = top - top
    for p in range(first, end):
        share = exp(value[predictions[p]["node"]] - top)
        value[predictions[p]["result"]] = share
        whole += share
    inverse = 1 / whole
    for p in range(first, end):
        value[predictions[p]["result"]] *= inverse
    return top + log(whole)


@kernel
def score(
    predictions: Any, nodes: Nodes, weights: View, one: int, rows: int, learn: bool
) -> tuple[Tile, Tile, Tile]:
    """Each row's loss, and its squared and largest error in the targets' own units.

    With `learn`, the outputs are also blamed. Lanes past the first `rows` count for nothing.
    """
    value, blame = nodes.value, nodes.blame
    present, ones = first_rows(value, rows), value[one]
    loss = squares = worst = ones - ones
    first = 0
    while first < len(predictions):
        head = predictions[first]
        node, target = head["node"], value[head["target"]]
        if head["classes"] == 0:
            error = where(present, target - value[node], 0)
            if head["entropy"]:
                # Past the sigmoid, whose slope would vanish just where the error is largest.
                z = weights[head["gain"]] * nodes.total[node]
                loss += at_least(z, 0) - target * z + log(1 + exp(-abs(z)))
                nodes.direct[node] = error
            else:
                loss += error * error * 0.5
                if learn:
                    blame[node] += error
            error *= head["scale"]
            squares += error * error
            worst = at_least(abs(error), worst)
            first += 1
            continue
        log_whole = softmax(predictions, first, value)
        overlap = ones - ones
        for c in range(head["classes"]):
            entry = predictions[first + c]
            chance = value[entry["result"]]
            error = where(target == c, ones, 0) - chance
            if head["entropy"]:
                loss += where(target == c, log_whole - value[entry["node"]], 0)
            else:
                loss += error * error * 0.5
            overlap += error * chance
            squares += error * error
            worst = at_least(abs(error), worst)
        for c in range(head["classes"] if learn else 0):
            entry = predictions[first + c]
            chance = value[entry["result"]]
            error = where(target == c, ones, 0) - chance
            if not head["entropy"]:
                error = chance * (error - overlap)
            blame[entry["node"]] += where(present, error, 0)
        first += head["classes"]
    return where(present, loss, 0), where(present, squares, 0), where(present, worst, 0)
