"""Runs the JSON form of an exported graph."""

from collections.abc import Callable
from typing import Any

import numpy as np

from recuse.values import Floats

OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Div": np.divide,
    "Identity": np.copy,
    "MatMul": np.matmul,
    "Max": np.maximum,
    "Mul": np.multiply,
    "Relu": lambda values: np.maximum(values, 0),
    # In this form it cannot overflow.
    "Sigmoid": lambda values: (1 + np.tanh(values / 2)) / 2,
    "Sin": np.sin,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
}


class Graph:
    def __init__(self, document: dict[str, Any]) -> None:
        self._nodes = document["nodes"]
        self._constants = {
            name: np.array(constant["values"], np.float32).reshape(constant["shape"])
            for name, constant in document["constants"].items()
        }

    def __call__(self, vectors: Floats) -> Floats:
        values = {**self._constants, "vectors": vectors}
        for node in self._nodes:
            values[node["output"]] = OPERATORS[node["operator"]](*(values[name] for name in node["inputs"]))
        return values["erased"]
