"""ONNX Runtime on a pruned model's weights as dense matrices."""

from collections.abc import Callable
from functools import reduce

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from tools.benchmark.models import Model, Numbers

CHUNK_ROWS = 2048
"""Few enough for the values between the layers to stay in the cache."""


def predictors(model: Model, numbers: Numbers, rows: int) -> dict[str, Callable]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    run = onnxruntime.InferenceSession(_serialized(model, numbers), options).run

    def whole(x: np.ndarray) -> np.ndarray:
        return run(["y"], {"x": x})[0]

    def chunked(x: np.ndarray) -> np.ndarray:
        return np.vstack([whole(x[i : i + CHUNK_ROWS]) for i in range(0, len(x), CHUNK_ROWS)])

    return {"ONNX Runtime": chunked if rows > CHUNK_ROWS else whole}


def _serialized(model: Model, numbers: Numbers) -> bytes:
    nodes, constants = [], []

    def node(kind: str, *inputs: str | np.ndarray, **attributes) -> str:
        names = []
        for each in inputs:
            if isinstance(each, np.ndarray):
                constants.append(numpy_helper.from_array(each, f"c{len(constants)}"))
            names.append(each if isinstance(each, str) else constants[-1].name)
        nodes.append(helper.make_node(kind, names, [f"v{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    z = "x"
    for layer, (w, b) in zip(model.layers, numbers, strict=True):
        if layer.has_products:
            factors = [node("Gemm", z, *pair) for pair in layer.selectors()]
            z = reduce(lambda left, right: node("Mul", left, right), factors)
        z = node("Gemm", z, w[0], b[0])
        z = node("Sigmoid", z) if layer.activation == "sigmoid" else z
    nodes[-1].output[0] = "y"
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", model.shape.sizes[end]])
        for name, end in (("x", 0), ("y", -1))
    )
    graph = helper.make_graph(nodes, "dense", [x], [y], constants)
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_model_gen_version(graph, opset_imports=opsets).SerializeToString()
