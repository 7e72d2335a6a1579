"""Training gives the numbers that the methods' arithmetic gives, in every layout of lanes."""

import json
from pathlib import Path

import numpy as np
import pytest

import netgraph as ng
from netgraph.spec.products import source_of

CASES = sorted((Path(__file__).parent / "cases").glob("*.json"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, lanes):
    case = json.loads(path.read_text())
    graph = ng.train(ng.Network(case["spec"]), case["X"], case["Y"]).network.graph
    for unit in (unit for layer in case["spec"]["layers"] for unit in layer["units"]):
        name, expected = unit["name"], case["expected"][unit["name"]]
        weights = [graph.edges[source_of(term["of"]), name]["weight"] for term in unit["terms"]]
        np.testing.assert_allclose(
            [*weights, graph.nodes[name]["bias"], graph.nodes[name]["gain"]],
            [*expected["weights"], expected["bias"], expected["gain"]],
            rtol=0,
            atol=1e-12,
        )
