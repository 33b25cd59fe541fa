"""A builder for ONNX graphs that compute in float64."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import numpy as np

from nervura.errors import import_extra

_OPSET_VERSION, _IR_VERSION = 17, 8
_CONSTANT_DTYPES = {"f": np.float64, "U": object, "i": np.int64, "u": np.int64}
_LABEL_DTYPES = {"f": np.float64, "U": object, "b": bool}


class GraphBuilder:
    """Accumulates the nodes of a graph with one input, "X", of shape (rows, n_features).

    A `str` operand is the name of a tensor in the graph. Any other operand becomes a constant.
    `input` is the name of the input after its cast to float64.
    """

    def __init__(self, n_features: int, input_dtype: Any) -> None:
        self._onnx = import_extra("onnx", "onnx")
        self._nodes = list[Any]()
        self._constants = list[Any]()
        self._outputs = list[Any]()
        self._captured: dict[str, str] | None = None
        self._input_info = self._make_value_info("X", input_dtype, n_features)
        self.input = self.add_cast("X", np.float64)

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """Add a node for the ONNX `operator`, and return the name of its result."""
        name = f"v{len(self._nodes)}"
        inputs = [item if isinstance(item, str) else self._add_constant(item) for item in operands]
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def add_cast(self, tensor: str, dtype: Any) -> str:
        """Add a cast of `tensor` to the NumPy `dtype`."""
        return self("Cast", tensor, to=self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def add_affine(self, tensor: str, matrix: Any, bias: Any) -> str:
        """Add ``tensor @ matrix + bias``."""
        return self("Add", self("MatMul", tensor, matrix), bias)

    def replace_nan_with_zero(self, tensor: str) -> tuple[str, str]:
        """Return `tensor` with 0 for each NaN, and the mask of its values that are not NaN."""
        is_observed = self("Not", self("IsNaN", self.add_cast(tensor, np.float32)))
        return self("Where", is_observed, tensor, 0.0), is_observed

    def add_output(self, name: str, tensor: str, dtype: Any, *trailing_shape: int) -> None:
        """Declare `tensor`, of shape ``(rows, *trailing_shape)``, as the graph output `name`."""
        if self._captured is not None:
            self._captured[name] = tensor
            return
        self._nodes.append(self._onnx.helper.make_node("Identity", [tensor], [name]))
        self._outputs.append(self._make_value_info(name, dtype, *trailing_shape))

    @contextmanager
    def capture_outputs(self) -> Iterator[dict[str, str]]:
        """Collect the tensors of the outputs that the block adds, instead of declaring them."""
        self._captured = {}
        yield self._captured
        self._captured = None

    def add_label_output(self, name: str, labels: Any, indices: str) -> None:
        """Declare ``labels[indices]`` as the graph output `name`."""
        labels = np.array(np.asarray(labels).tolist())  # Infers the dtype of an object array.
        dtype = _LABEL_DTYPES.get(labels.dtype.kind, np.int64)
        self.add_output(name, self("Gather", labels, indices), dtype)

    def build_model(self, metadata: dict[str, str]) -> Any:
        """Return the graph as a validated `ModelProto`."""
        helper = self._onnx.helper
        graph = helper.make_graph(
            self._nodes, "nervura", [self._input_info], self._outputs, self._constants
        )
        model = helper.make_model(
            graph,
            opset_imports=[helper.make_opsetid("", _OPSET_VERSION)],
            ir_version=_IR_VERSION,
            producer_name="nervura",
            producer_version=version("nervura"),
        )
        helper.set_model_props(model, metadata)
        self._onnx.checker.check_model(model)
        return model

    def _make_value_info(self, name: str, dtype: Any, *trailing_shape: int) -> Any:
        helper = self._onnx.helper
        element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return helper.make_tensor_value_info(name, element_type, ["rows", *trailing_shape])

    def _add_constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"c{len(self._constants)}"
        array = array.astype(_CONSTANT_DTYPES.get(array.dtype.kind, array.dtype))
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name
