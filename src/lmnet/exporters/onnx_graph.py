"""An ONNX graph with a free batch size.

Inside, a value of shape (rows, columns) is a tensor of (columns, rows, batch): runtimes are quick along the last axis.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lmnet.errors import import_extra
from lmnet.exporters.evaluation import Evaluation, padded_knots, positions_of
from lmnet.exporters.expressions import Value
from lmnet.exporters.program import Program
from lmnet.exporters.text import VERSION, about, title
from lmnet.files.atomic import atomic_path

# Those of ONNX 1.12, which runtimes since 2022 read.
OPSET, IR_VERSION = 17, 8
_DIRECT = {
    **{"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "larger": "Max"},
    **{"exp": "Exp", "share": "Exp", "sqrt": "Sqrt"},
}
_FOLDS = {"min": "ReduceMin", "max": "ReduceMax"}


def write_onnx(program: Program, path: Path) -> None:
    onnx = import_extra("onnx", "onnx")
    model = onnx.helper.make_model(
        _Graph(onnx, program).finished(),
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="lmnet",
        producer_version=VERSION,
        doc_string=title(program),
    )
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in _metadata(program).items()})
    with atomic_path(path) as temporary:
        temporary.write_bytes(model.SerializeToString())


def _metadata(program: Program) -> dict[str, Any]:
    variables = program.inputs + program.outputs
    entries: dict[str, Any] = {
        "inputs": [variable.name for variable in program.inputs],
        "outputs": [variable.name for variable in program.outputs],
        "units": {variable.name: variable.unit for variable in variables if variable.unit},
        "levels": {variable.name: variable.levels for variable in variables if variable.levels},
    }
    if dynamics := program.dynamics:
        names = dynamics.names + dynamics.remembered
        entries |= {"states": names, "initial_state": dynamics.whole_initial.tolist(), "dt": dynamics.dt}
    return entries


class _Graph:
    def __init__(self, onnx: Any, program: Program) -> None:
        self.onnx, self.program = onnx, program
        self.dtype = np.dtype(np.float32 if program.single else np.float64)
        self.type = onnx.helper.np_dtype_to_tensor_dtype(self.dtype)
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.batched = {program.x.name, "state"}
        # A zero for each row, which gives constants the batch size.
        first = self.node("Shape", program.x.name, end=1)
        zero = onnx.numpy_helper.from_array(np.zeros(1, self.dtype))
        self.zeros = self.node("ConstantOfShape", self.node("Concat", self.integers([1, 1]), first, axis=0), value=zero)

    def finished(self) -> Any:
        program, dynamics, helper = self.program, self.program.dynamics, self.onnx.helper
        inputs = {program.x: "\n".join(map(about, program.inputs))}
        outputs = {"y": (program.y, "\n".join(map(about, program.outputs)))}
        if dynamics is not None:
            inputs[dynamics.state] = "\n".join(dynamics.names + dynamics.remembered)
            outputs["next_state"] = dynamics.next_state, "The state for the next step."
        if program.score is not None:
            outputs["extrapolation"] = program.score, "Above 1 outside the training data."
        turned = {one: self.node("Unsqueeze", self.node("Transpose", one.name), self.integers([0])) for one in inputs}
        evaluate = Evaluation(self.apply, turned)
        # Adding this turns the results for a row that fails a check into NaN.
        poison = self.zeros
        for check in program.checks:
            passed = self.node("Greater", self.node("ReduceMin", evaluate(check), axes=[1]), self.constant(0))
            poison = self.node("Where", passed, poison, self.constant(np.nan))
        for name, (value, _) in outputs.items():
            result = self.node("Add", evaluate(value) if len(value) else self.constant(np.zeros((1, 0, 1))), poison)
            self.nodes.append(helper.make_node("Transpose", [self.node("Squeeze", result, self.integers([0]))], [name]))

        def described(name: str, value: Value, note: str) -> Any:
            return helper.make_tensor_value_info(name, self.type, ["batch", len(value)], note)

        read = {name for node in self.nodes for name in node.input}
        return helper.make_graph(
            self.nodes,
            "lmnet",
            [described(value.name, value, note) for value, note in inputs.items()],
            [described(name, *output) for name, output in outputs.items()],
            [constant for constant in self.constants if constant.name in read],
        )

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind.lower()}_{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(kind, inputs, [name], **attributes))
        if self.batched.intersection(inputs):
            self.batched.add(name)
        return name

    def constant(self, values: ArrayLike, name: str = "constant", dtype: Any = None) -> str:
        name = f"{name}_{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(values, dtype or self.dtype), name))
        return name

    def integers(self, values: ArrayLike) -> str:
        return self.constant(values, "positions", np.int64)

    def number(self, test: str) -> str:
        return self.node("Cast", test, to=self.type)

    def apply(self, value: Value, arguments: list[str]) -> str:
        operation = value.operation
        if operation in _DIRECT:
            return self.node(_DIRECT[operation], *arguments)
        if operation in _FOLDS:
            return self.node(_FOLDS[operation], *arguments, axes=[0])
        match operation, *arguments:
            case ["number" | "table" | "positions"]:
                return self.constant(np.reshape(value.data, value.shape).T[..., None], value.name or "number")
            case "square", x:
                return self.node("Mul", x, x)
            case "clip", x, low, high:
                return self.node("Min", self.node("Max", x, low), high)
            case "finite", x:
                return self.number(self.node("Less", self.node("Abs", x), self.constant(np.inf)))
            case "within", x, low, high:
                return self.number(self.node("And", self.node("GreaterOrEqual", x, low), self.node("Less", x, high)))
            case "whole", x:
                truncated = self.number(self.node("Cast", x, to=self.onnx.TensorProto.INT64))
                return self.number(self.node("Equal", x, truncated))
            case "take" | "slice", column:
                return self.node("Gather", column, self.integers(positions_of(value)), axis=1)
            case "reshape", column:
                return self.node("Reshape", column, self.integers([*value.shape[::-1], 0]))
            case "join", *parts:
                full = (part if part in self.batched else self.node("Add", part, self.zeros) for part in parts)
                return self.node("Concat", *full, axis=1)
            case "affine", _, column, start:
                weights = value.arguments[0]
                matrix = self.constant(np.reshape(weights.data, weights.shape), weights.name or "number")
                return self.node("Add", self.node("MatMul", matrix, column), start)
            case "sum", matrix:
                return self.node("ReduceSum", matrix, self.integers([0]))
            case "piece", column, _, _:
                passed = self.node("GreaterOrEqual", column, self.constant(padded_knots(value).T[..., None], "knots"))
                count = self.node("ReduceSum", self.number(passed), self.integers([0]))
                first = self.integers(value.arguments[2].data[:-1, None])
                return self.node("Add", self.node("Cast", count, to=self.onnx.TensorProto.INT64), first)
            case "lookup", _, pieces:
                values = value.arguments[0]
                return self.node("Gather", self.constant(values.data.ravel(), values.name), pieces)
        raise NotImplementedError(operation)
