"""A circuit as a table of steps for one layout of lanes.

Nodes are numbered: table columns, the constants 0 and 1, then level by level the units and the
products. A bias is the weight on the constant 1. Units of one level and activation are neighbours,
so that a tile can hold several. A sum goes through its weights tile by tile, with 0 in the gaps:
a tile holds one source's weights for several units (WIDE_SUM), or several terms of one unit (SUM).
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from netgraph.activations import ACTIVATIONS
from netgraph.engine.circuit import Circuit, Factors
from netgraph.engine.layout import Layout
from netgraph.spec.columns import Output

SUM, WIDE_SUM, ACTIVATE, MULTIPLY = range(4)

STEP = np.dtype(
    [
        ("kind", "u4"),
        ("node", "u4"),  # The first node that the step writes.
        ("gain", "u4"),  # The slot of that node's gain.
        ("count", "u4"),  # Tiles of a sum, or else nodes written.
        ("source", "u4"),  # Where its sources, or its pairs of factors, start in `sources`.
        ("fixed", "u4"),  # How many tiles or products depend on no unit, and so need no blame.
        ("slot", "u4"),  # The slot of its first weight.
        ("bias", "u4"),  # The tile of its biases. In a layout of one row, no weight shares it.
        ("activation", "u2"),
        ("direct", "u2"),  # Whether a loss blames these units past their activation.
    ],
    align=True,
)
PREDICTION = np.dtype(
    [
        ("node", "u4"),  # The unit, or the constant 0 for the first of two classes on one unit.
        ("result", "u4"),  # The node that holds the prediction: the unit, or its probability.
        ("gain", "u4"),
        ("target", "u4"),
        ("classes", "u4"),
        ("entropy", "u4"),
        ("center", "f8"),
        ("scale", "f8"),
    ],
    align=True,
)

_UNSHARED = 1.8
"""What a weight costs where it has its source's rows to itself, over one in a wide tile."""


class Program(NamedTuple):
    steps: Any
    sources: NDArray[np.uint32]
    predictions: Any
    slots: NDArray[np.uint32]
    """Where each of the circuit's parameters lives in the kernel's padded memory."""
    width: int
    """The table's columns: the inputs, then the targets."""
    one: int
    n_nodes: int
    first_gain: int
    n_slots: int

    @property
    def is_gain(self) -> NDArray[np.bool_]:
        """For each of the circuit's parameters."""
        return self.slots >= self.first_gain

    def scaled(self, outputs: Sequence[Output]) -> "Program":
        """The program that gives its predictions and errors in these columns' own units."""
        predictions = self.predictions.copy()
        encodings = np.array([(output.center or 0, output.scale or 1) for output in outputs])
        columns = predictions["target"] - predictions["target"][0]
        predictions["center"], predictions["scale"] = encodings[columns].T
        return self._replace(predictions=predictions)


_scheduled: WeakKeyDictionary[Circuit, dict[Layout, Program]] = WeakKeyDictionary()


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def schedule(circuit: Circuit, layout: Layout) -> Program:
    """Order the circuit's work for a layout. Outputs are left unscaled."""
    programs = _scheduled.setdefault(circuit, {})
    if layout not in programs:
        programs[layout] = _Scheduler(circuit, layout).program()
    return programs[layout]


class _Scheduler:
    def __init__(self, circuit: Circuit, layout: Layout) -> None:
        self.circuit, self.layout = circuit, layout
        self.width = circuit.n_inputs + len(circuit.heads)
        self.zero = round_up(self.width, layout.columns)
        self.nodes: dict[Factors, int] = {(i,): i for i in range(circuit.n_inputs)}
        self.nodes[()] = self.zero + 1
        self.n_nodes = round_up(self.zero + 2, layout.narrow)
        self.first_unit = 2**32
        self.n_weights = self.n_gains = 0
        self.steps: list[tuple[int, ...]] = []
        self.sources: list[int] = []
        self.slots = np.zeros(circuit.n_numbers, np.uint32)

    def program(self) -> Program:
        circuit = self.circuit
        direct = {h.units[0] for h in circuit.heads if h.entropy and not h.classes}
        codes = {name: code for code, name in enumerate(ACTIVATIONS)}
        levels = [0] * circuit.n_inputs
        products: dict[int, set[Factors]] = {}
        known: dict[Factors, int] = {(): 0}
        for cell in circuit.cells:
            for factors in cell.terms:
                if factors not in known:
                    # A product is a shorter product times one factor, shared by all who need it.
                    for end in range(1, len(factors) + 1):
                        level = max(known[factors[: end - 1]], levels[factors[end - 1]])
                        known[factors[:end]] = level
                        if end > 1:
                            products.setdefault(level, set()).add(factors[:end])
            levels.append(1 + max(map(known.__getitem__, cell.terms)))
        classes = [
            (levels[circuit.n_inputs + unit], codes[cell.activation], unit in direct)
            for unit, cell in enumerate(circuit.cells)
        ]
        self._multiply(products.get(0, set()), fixed=True)
        self.first_unit = round_up(self.n_nodes, self.layout.narrow)
        order = sorted(range(len(classes)), key=classes.__getitem__)
        for level, in_level in groupby(order, lambda unit: classes[unit][0]):
            for (_, activation, is_direct), units in groupby(in_level, classes.__getitem__):
                self._units(list(units), activation, is_direct)
            self._multiply(products.get(level, set()), fixed=False)
        return self._finished()

    def _multiply(self, products: set[Factors], fixed: bool) -> None:
        if count := len(products):
            self.steps.append(
                (MULTIPLY, self.n_nodes, 0, count, len(self.sources), count * fixed, 0, 0, 0, 0)
            )
        for factors in sorted(products, key=lambda factors: (len(factors), factors)):
            self.sources += [self.nodes[factors[:-1]], self.nodes[factors[-1:]]]
            self.nodes[factors] = self.n_nodes
            self.n_nodes += 1

    def _units(self, units: list[int], activation: int, direct: bool) -> None:
        layout = self.layout
        node, gain = self._aligned()
        for start in range(0, len(units), layout.wide):
            group = units[start : start + layout.wide]
            terms = (self.circuit.cells[unit].terms for unit in group)
            reads = [[self.nodes[factors] for factors in own] for own in terms]
            sources = sorted(set().union(*reads))
            pieces = [sorted({n - n % layout.narrow for n in nodes}) for nodes in reads]
            if self._wide_is_quicker(sources, pieces):
                self._sum(WIDE_SUM, group, reads, sources)
            else:
                for unit, nodes, own in zip(group, reads, pieces, strict=True):
                    self._sum(SUM, [unit], [nodes], own)
        self.steps.append((ACTIVATE, node, gain, len(units), 0, 0, 0, 0, activation, direct))
        self._aligned()

    def _aligned(self) -> tuple[int, int]:
        """Start a new register of nodes and of gains."""
        self.n_nodes = round_up(self.n_nodes, self.layout.narrow)
        self.n_gains = round_up(self.n_gains, self.layout.narrow)
        return self.n_nodes, self.n_gains

    def _wide_is_quicker(self, sources: list[int], pieces: list[list[int]]) -> bool:
        """Where units share a register, a sum across it costs about as much as one more tile."""
        layout, across = self.layout, self.layout.narrow > 1
        blamed = sum(node >= self.first_unit for node in sources)
        wide = layout.wide * (len(sources) + across * blamed)
        apart = sum(round_up((len(own) + across) * layout.narrow, layout.terms) for own in pieces)
        return layout.wide > 1 and wide <= apart * (_UNSHARED if layout.rows > 1 else 1)

    def _sum(self, kind: int, units: list[int], reads: list[list[int]], listed: list[int]) -> None:
        """`listed` has the nodes that a wide sum reads, or else the first of each narrow piece."""
        circuit, layout = self.circuit, self.layout
        span, size, per_tile = 1, layout.wide, 1
        if kind == SUM:
            span, size, per_tile = layout.narrow, 1, layout.terms // layout.narrow
            listed = [self.zero] * (-len(listed) % per_tile) + listed
        slot_of = {node: self.n_weights + k * size * span for k, node in enumerate(listed)}
        for lane, (unit, nodes) in enumerate(zip(units, reads, strict=True)):
            slots = [slot_of[node - node % span] + node % span + lane for node in nodes]
            self.slots[circuit.starts[unit] : circuit.starts[unit + 1]] = slots
            self.slots[circuit.n_terms + unit] = self.n_gains + lane
            self.nodes[(circuit.n_inputs + unit,)] = self.n_nodes + lane
        fixed = sum(node < self.first_unit for node in listed) // per_tile
        one = self.nodes[()]
        bias = listed.index(one - one % span) // per_tile
        where = (self.n_nodes, self.n_gains, len(listed) // per_tile, len(self.sources))
        self.steps.append((kind, *where, fixed, self.n_weights, bias, 0, 0))
        self.sources += listed
        self.n_weights += size * span * len(listed)
        self.n_nodes += size
        self.n_gains += size

    def _finished(self) -> Program:
        circuit = self.circuit
        first_gain = round_up(self.n_weights, self.layout.flat)
        self.slots[circuit.n_terms :] += first_gain
        steps = np.array(self.steps, STEP)
        steps["gain"] += first_gain
        predictions = []
        for column, head in enumerate(circuit.heads, circuit.n_inputs):
            nodes = [self.nodes[(circuit.n_inputs + unit,)] for unit in head.units]
            gain = self.slots[circuit.n_terms + head.units[0]]
            for node in [self.zero] * (head.classes > len(nodes)) + nodes:
                result = self.n_nodes if head.classes else node
                self.n_nodes += bool(head.classes)
                predictions.append((node, result, gain, column, head.classes, head.entropy, 0, 1))
        return Program(
            steps=steps,
            sources=np.array(self.sources, np.uint32),
            predictions=np.array(predictions, PREDICTION),
            slots=self.slots,
            width=self.width,
            one=self.zero + 1,
            n_nodes=round_up(self.n_nodes, self.layout.narrow),
            first_gain=first_gain,
            n_slots=round_up(first_gain + self.n_gains, self.layout.flat),
        )
