"""Networks of McCulloch-Pitts threshold units with fixed weights."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.utils import check_array

from nervura.checks import require_array
from nervura.errors import NervuraError
from nervura.kernels.arrays import Ints
from nervura.perceptrons.polygons import compute_half_planes, decompose_polygon
from nervura.training.constraints import Integer, Options, check_parameter

GATES = ("and", "or", "nand", "nor", "not", "majority")
MAX_TRUTH_TABLE_INPUTS = 20


@dataclass(eq=False)
class ThresholdNetwork:
    """A layered network of units that output 1 if `w . x > threshold`, and otherwise 0.

    Parameters
    ----------
    layers : sequence of (weights, thresholds)
        For each layer, weights of shape (n_units, fan_in) and thresholds of shape (n_units,).
        `fan_in` is the width of the previous layer. With skip connections it is the total width of
        the input and all earlier layers, in that order.

    References
    ----------
    W. S. McCulloch and W. Pitts, "A logical calculus of the ideas immanent in nervous activity",
    Bulletin of Mathematical Biophysics 5, 1943.

    Examples
    --------
    >>> ThresholdNetwork([([[1, 1]], [1.5]), ([[1, 1, -2]], [0.5])]).truth_table()[:, -1]
    array([0, 1, 1, 0])
    """

    layers: Sequence[tuple[Any, Any]]

    def __post_init__(self) -> None:
        self.layers = [
            (np.array(weights, float, ndmin=2), np.array(thresholds, float, ndmin=1))
            for weights, thresholds in self.layers
        ]
        if not self.layers:
            raise NervuraError("layers is empty. Give at least one (weights, thresholds) pair.")
        widths = [self.n_inputs]
        for index, (weights, thresholds) in enumerate(self.layers):
            require_array(f"The weight matrix of layers[{index}]", weights, (None, None))
            require_array(f"The threshold vector of layers[{index}]", thresholds, (len(weights),))
            if weights.shape[1] not in (widths[-1], sum(widths)):
                raise NervuraError(
                    f"layers[{index}] has {weights.shape[1]} weights per unit; expected "
                    f"{widths[-1]}, or {sum(widths)} with skip connections."
                )
            widths.append(len(weights))

    @property
    def n_inputs(self) -> int:
        """The number of input features."""
        return int(self.layers[0][0].shape[1])

    @classmethod
    def gate(cls, name: str, n_inputs: int = 2) -> Self:
        """Build a logic gate from one unit.

        Parameters
        ----------
        name : {"and", "or", "nand", "nor", "not", "majority"}
            The Boolean function.
        n_inputs : int, default=2
            The number of inputs. "not" always has one.

        Returns
        -------
        ThresholdNetwork
            The gate.
        """
        check_parameter("name", name, Options(*GATES))
        check_parameter("n_inputs", n_inputs, Integer(1))
        n_inputs = 1 if name == "not" else n_inputs
        min_active = {"and": n_inputs, "nand": n_inputs, "majority": n_inputs // 2 + 1}.get(name, 1)
        sign = -1 if name in ("nand", "nor", "not") else 1
        return cls([(np.full((1, n_inputs), sign), [sign * (min_active - 0.5)])])

    @classmethod
    def xor(cls, skip_links: bool = False) -> Self:
        """Build a two-layer network that computes XOR.

        Parameters
        ----------
        skip_links : bool, default=False
            Whether the hidden layer is one AND unit, with skip connections from the input to the
            output. Otherwise it is an OR unit and an AND unit.

        Returns
        -------
        ThresholdNetwork
            The network.
        """
        if skip_links:
            return cls([([[1, 1]], [1.5]), ([[1, 1, -2]], [0.5])])
        return cls([([[1, 1], [1, 1]], [0.5, 1.5]), ([[1, -1]], [0.5])])

    @classmethod
    def from_regions(cls, regions: Sequence[tuple[Any, Any]]) -> Self:
        """Build a network that outputs 1 in a union of convex regions.

        The first layer has one unit per half-space, the second has one AND unit per region, and
        the third is their OR.

        Parameters
        ----------
        regions : sequence of (weights, thresholds)
            Each region as an intersection of half-spaces `w . x > threshold`, with weights of shape
            (n_half_spaces, n_features) and thresholds of shape (n_half_spaces,).

        Returns
        -------
        ThresholdNetwork
            The three-layer network.
        """
        half_spaces = [cls([region]).layers[0] for region in regions]
        if len(feature_counts := {weights.shape[1] for weights, _ in half_spaces}) != 1:
            raise NervuraError(
                f"regions has the feature counts {sorted(feature_counts)}. Give at least one "
                "region, and the same number of features in each."
            )
        weights, thresholds = (np.concatenate(arrays) for arrays in zip(*half_spaces, strict=True))
        and_weights = linalg.block_diag(*(np.ones(len(normals)) for normals, _ in half_spaces))
        and_layer = and_weights, and_weights.sum(axis=1) - 0.5
        or_layer = np.ones((1, len(half_spaces))), [0.5]
        return cls([(weights, thresholds), and_layer, or_layer])

    @classmethod
    def from_polygons(cls, polygons: Sequence[Any]) -> Self:
        """Build a network that outputs 1 in a union of polygons, including their edges.

        Parameters
        ----------
        polygons : sequence of array-like of shape (n_vertices, 2)
            Each polygon's 3 to 500 vertices, in either direction. A polygon may be concave, but
            its edges must not cross.

        Returns
        -------
        ThresholdNetwork
            The three-layer network.
        """
        convex_parts = [part for polygon in polygons for part in decompose_polygon(polygon)]
        return cls.from_regions([compute_half_planes(part) for part in convex_parts])

    def layer_outputs(self, X: Any) -> list[Ints]:
        """Compute the outputs of every layer.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_inputs)
            The input rows.

        Returns
        -------
        list of ndarray of shape (n_rows, n_units)
            One array of zeros and ones per layer.
        """
        values: list[Any] = [check_array(X, dtype=np.float64)]
        if values[0].shape[1] != self.n_inputs:
            raise NervuraError(f"X has {values[0].shape[1]} features; expected {self.n_inputs}.")
        for weights, thresholds in self.layers:
            inputs = values[-1] if weights.shape[1] == values[-1].shape[1] else np.hstack(values)
            values.append((inputs @ weights.T > thresholds).astype(int))
        return values[1:]

    def predict(self, X: Any) -> Ints:
        """Compute the outputs of the last layer.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_inputs)
            The input rows.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_outputs)
            Zeros and ones. The array is 1-D if the last layer has one unit.
        """
        outputs = self.layer_outputs(X)[-1]
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def truth_table(self) -> Ints:
        """Evaluate the network on every binary input, for at most 20 inputs.

        Returns
        -------
        ndarray of shape (2 ** n_inputs, n_inputs + n_outputs)
            Each input, followed by its outputs.
        """
        check_parameter(
            "n_inputs of a truth table", self.n_inputs, Integer(1, MAX_TRUTH_TABLE_INPUTS)
        )
        inputs = np.array(list(itertools.product((0, 1), repeat=self.n_inputs)))
        return np.column_stack([inputs, self.predict(inputs)])
