"""The methods' arithmetic in plain NumPy, sharing no code with the engine, and networks to try.

It reads a canonical spec. Numbers are a dict keyed by (unit, factors), (unit, "bias") and
(unit, "gain"); a number may be a column of alternatives, which all pass forward at once.
"""

from graphlib import TopologicalSorter
from math import prod

import numpy as np

import netgraph as ng

FUNCTIONS = {
    "sigmoid": (lambda z: 0.5 + 0.5 * np.tanh(z / 2), lambda z: 0.25 / np.cosh(z / 2) ** 2),
    "tanh": (np.tanh, lambda z: np.cosh(z) ** -2),
    "linear": (lambda z: z, np.ones_like),
    "relu": (lambda z: np.maximum(z, 0), lambda z: 1.0 * (z > 0)),
    "sin": (np.sin, np.cos),
    "gaussian": (lambda z: np.exp(-(z**2)), lambda z: -2 * z * np.exp(-(z**2))),
}


def _objects(columns):
    return [{"name": column} if isinstance(column, str) else column for column in columns]


class Reference:
    def __init__(self, network):
        spec = network.to_dict()
        self.inputs, self.outputs = _objects(spec["inputs"]), _objects(spec["outputs"])
        self.units = {unit["name"]: unit for layer in spec["layers"] for unit in layer["units"]}
        self.numbers, self.terms = {}, {name: [] for name in self.units}
        for name, unit in self.units.items():
            self.numbers[name, "gain"] = unit["gain"]
            if unit["bias"] is not False:
                self.numbers[name, "bias"] = unit["bias"]
            for term in unit["terms"]:
                if term.get("mask", True):
                    factors = (term["of"],) if isinstance(term["of"], str) else tuple(term["of"])
                    self.numbers[name, factors] = term["weight"]
                    self.terms[name].append(factors)
        reads = {name: {f for term in terms for f in term} for name, terms in self.terms.items()}
        self.order = [name for name in TopologicalSorter(reads).static_order() if name in reads]

    def trainable(self, key):
        part = key[1] if isinstance(key[1], str) else "weights"
        return part not in self.units[key[0]].get("frozen", ())

    def forward(self, X, numbers):
        value, total = {}, {}
        for column, x in zip(self.inputs, np.asarray(X, float).T, strict=True):
            value[column["name"]] = (x - column.get("center", 0)) / column.get("scale", 1)
        for name in self.order:
            terms = (numbers[name, t] * prod(value[f] for f in t) for t in self.terms[name])
            total[name] = numbers.get((name, "bias"), 0) + sum(terms, np.zeros(len(X)))
            function, _ = FUNCTIONS[self.units[name]["activation"]]
            value[name] = function(numbers[name, "gain"] * total[name])
        return value, total

    def predictions(self, X, numbers=None):
        """For each output: a list of its one number, or of its classes' probabilities."""
        value, _ = self.forward(X, numbers or self.numbers)
        for output in self.outputs:
            units = [value[n] for n in output.get("units", [output.get("unit", output["name"])])]
            if "classes" in output:
                units = [0 * units[0]] * (len(units) == 1) + units
                odds = [np.exp(unit) for unit in units]
                yield [each / sum(odds) for each in odds]
            else:
                yield [output.get("center", 0) + output.get("scale", 1) * units[0]]

    def predict(self, X):
        return np.column_stack([column for own in self.predictions(X) for column in own])

    def loss(self, X, Y, kind, numbers=None):
        """Summed over rows, for outputs that are not scaled. Classes are called 0, 1, ..."""
        whole = 0
        for own, target in zip(self.predictions(X, numbers), Y.T, strict=True):
            wanted = [target] if len(own) == 1 else [target == c for c in range(len(own))]
            if kind == "cross_entropy" and len(own) == 1:
                own, wanted = [own[0], 1 - own[0]], [target, 1 - target]
            for o, t in zip(own, wanted, strict=True):
                whole = whole + ((t - o) ** 2 / 2 if kind == "squared" else -(t * np.log(o)))
        return whole.sum(axis=-1)

    def finite_differences(self, X, Y, kind, step=1e-6):
        shifts = np.kron(np.eye(len(self.numbers)), [step, -step])[:, :, None]
        shifted = {k: n + s for (k, n), s in zip(self.numbers.items(), shifts, strict=True)}
        losses = self.loss(X, Y, kind, shifted)
        return dict(zip(self.numbers, (losses[::2] - losses[1::2]) / (2 * step), strict=True))

    def directions(self, X, Y):
        """Minus the summed squared loss's gradient, and each unit's delta on each row."""
        numbers = self.numbers
        value, total = self.forward(X, numbers)
        blame, direction, deltas = dict.fromkeys(value, 0), {}, {}
        for output, target in zip(self.outputs, Y.T, strict=True):
            blame[output["name"]] = target - value[output["name"]]
        for name in reversed(self.order):
            _, slope = FUNCTIONS[self.units[name]["activation"]]
            r = blame[name] * slope(numbers[name, "gain"] * total[name])
            deltas[name] = delta = numbers[name, "gain"] * r
            direction[name, "gain"], direction[name, "bias"] = r @ total[name], delta.sum()
            for term in self.terms[name]:
                direction[name, term] = (delta * prod(value[f] for f in term)).sum()
                for i, factor in enumerate(term):
                    others = prod(value[f] for f in term[:i] + term[i + 1 :])
                    blame[factor] = blame[factor] + delta * numbers[name, term] * others
        return direction, deltas

    def train(self, X, Y, settings):
        """Train in place on rows in their given order. Returns how often a weight was zeroed."""
        optimizer, gain, zeroing = settings.optimizer, settings.gain, settings.zeroing
        rate, momentum = optimizer.rate, getattr(optimizer, "momentum", 0)
        numbers, keys = self.numbers, list(filter(self.trainable, self.numbers))
        velocity, square = dict.fromkeys(keys, 0), dict.fromkeys(keys, 0)
        previous, steps, zeroed = dict.fromkeys(self.units, 0), 0, 0

        def move(key, d, rate, momentum):
            if settings.penalty and isinstance(key[1], tuple):
                d -= settings.penalty.l2 * numbers[key] * len(x)
            d /= len(x) if settings.reduce == "mean" else 1
            if optimizer.kind == "sgd":
                velocity[key] = rate * d + momentum * velocity[key]
                return numbers[key] + velocity[key]
            velocity[key] = 0.9 * velocity[key] + 0.1 * d
            square[key] = 0.999 * square[key] + 0.001 * d * d
            size = np.sqrt(square[key] / (1 - 0.999**steps)) + 1e-8
            return numbers[key] + rate * velocity[key] / (1 - 0.9**steps) / size

        for epoch in range(1, settings.stop.epochs + 1):
            for begin in range(0, len(X), settings.batch):
                x, y = X[begin : begin + settings.batch], Y[begin : begin + settings.batch]
                (direction, deltas), steps = self.directions(x, y), steps + 1
                for key in keys:
                    if key[1] != "gain":
                        numbers[key] = move(key, direction[key], rate, momentum)
                if gain and gain.two_step:
                    direction, _ = self.directions(x, y)
                for key in keys if gain else ():
                    if key[1] == "gain":
                        moved = move(key, direction[key], gain.rate or rate, 0)
                        numbers[key] = np.clip(moved, gain.min, gain.max)
                for name, delta in deltas.items() if zeroing else ():
                    before, previous[name] = np.r_[previous[name], delta[:-1]], delta[-1]
                    unrest = np.abs(rate * (delta + momentum * before)).mean()
                    if epoch <= zeroing.after or unrest >= zeroing.stability:
                        continue
                    for key in filter(self.trainable, ((name, t) for t in self.terms[name])):
                        if abs(numbers[name, "gain"] * numbers[key]) < zeroing.threshold:
                            numbers[key] = velocity[key] = 0
                            zeroed += 1
        return zeroed


def assert_same_numbers(found, expected, tolerance):
    assert found.keys() == expected.keys()
    found = [found[key] for key in expected]
    np.testing.assert_allclose(found, list(expected.values()), rtol=tolerance, atol=tolerance)


def random_unit(rng, name, activation, terms):
    size = len(terms) ** -0.5
    terms = [{"of": list(term), "weight": size * rng.uniform(-1, 1)} for term in terms]
    numbers = {"bias": rng.uniform(-0.5, 0.5), "gain": rng.uniform(0.5, 1.5)}
    return {"name": name, "activation": activation, "terms": terms, **numbers}


def random_dag(rng, last, outputs=None, dtype="float64"):
    """Irregular wiring of every activation, with products, powers and masks, listed in any order.

    `last` gives the activations of the outputs y0, y1, ..., which may read each other.
    """
    nodes, units = ["a", "b", "c"], []
    hidden = rng.permutation(list(FUNCTIONS)).tolist()[: rng.integers(1, 7)]
    names = [f"h{i}" for i in range(len(hidden))] + [f"y{i}" for i in range(len(last))]
    for name, activation in zip(names, hidden + last, strict=True):
        drawn = (rng.choice(nodes, rng.integers(1, 4)).tolist() for _ in range(rng.integers(1, 6)))
        terms = sorted({tuple(sorted(term)) for term in [*drawn, nodes[-1:]]})
        units.append(random_unit(rng, name, activation, terms))
        units[-1]["terms"].append({"of": [str(rng.choice(nodes))] * 4, "mask": False})
        if activation != "relu" and rng.random() < 0.2:  # A relu would sit on its corner.
            units[-1]["bias"] = False
        nodes.append(name)
    rng.shuffle(units)
    layers = [{"name": "all", "units": units}]
    outputs = outputs or names[len(hidden) :]
    return ng.Network({"inputs": nodes[:3], "layers": layers, "outputs": outputs, "dtype": dtype})


def wide_network(rng, widths, dtype="float64"):
    """Nearly dense layers that fill several wide tiles and part of another."""
    inputs = sources = [f"x{i}" for i in range(widths[0])]
    layers = []
    for depth, width in enumerate(widths[1:]):
        names = [f"u{depth}_{i}" for i in range(width)]
        terms = [*((name,) for name in sources), (sources[0], sources[-1])]
        kept = ([term for term in terms if rng.random() < 0.9] for _ in names)
        units = [random_unit(rng, name, "tanh", next(kept)) for name in names]
        layers.append({"name": f"layer{depth}", "units": units})
        sources = names
    return ng.Network({"inputs": inputs, "layers": layers, "outputs": sources, "dtype": dtype})


def random_rows(rng, count, width):
    """About a fifth of the values are exactly 0."""
    return rng.uniform(-1, 1, (count, width)) * (rng.random((count, width)) > 0.2)
