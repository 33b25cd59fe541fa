"""Read and write SOM_PAK and LVQ_PAK files. `read_table` reads their data files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from nervura.competitive.lvq import LVQ
from nervura.data.validation import check_weights
from nervura.errors import NervuraError
from nervura.io.atomic_write import FileType, OutputFile, write_atomically
from nervura.io.som_pak import PakFile, format_pak, parse_pak
from nervura.io.text import read_text
from nervura.maps.base import BaseMap
from nervura.maps.som import SOM

_LATTICES = {"hexa": "hexagonal", "rect": "rectangular"}
_NEIGHBORHOODS = ("bubble", "gaussian")
_MAX_SHAPE_DIGITS = 15
_SIGNATURE = "# Written by nervura"
_PAK_FILE_TYPE = FileType(rb"[^\n]*\n" + _SIGNATURE.encode())


def read_codebook(path: str | Path) -> SOM | LVQ:
    """Read a SOM_PAK or LVQ_PAK codebook (.cod) as a fitted model.

    The model can predict at once. To train it further, set `n_epochs` and call `fit`.

    Parameters
    ----------
    path : str or Path
        The codebook file.

    Returns
    -------
    SOM or LVQ
        A `SOM` for a SOM_PAK codebook, with a list of labels for each unit in `unit_labels_`,
        or an `LVQ` for an LVQ_PAK codebook.

    Raises
    ------
    NervuraError
        If the header is invalid, a value is missing, or the row count differs from the unit count.

    References
    ----------
    .. [1] T. Kohonen, J. Hynninen, J. Kangas and J. Laaksonen, "SOM_PAK: The Self-Organizing
       Map Program Package", Report A31, Helsinki University of Technology, 1996.
    """
    content = parse_pak(read_text(path).splitlines())
    match content.header:
        case [] | ["lvq", *_] if content.labels and all(content.labels):
            _require_finite_values(content, path)
            return LVQ.from_prototypes(content.values, [labels[0] for labels in content.labels])
        case [lattice, column_count, row_count, neighborhood, *_] if (
            lattice in _LATTICES
            and neighborhood in _NEIGHBORHOODS
            and (column_count + row_count).isdecimal()
            and len(column_count + row_count) <= _MAX_SHAPE_DIGITS
        ):
            shape = int(row_count), int(column_count)
        case _:
            raise NervuraError(
                f'"{path}" is not a codebook. Expected a first line such as "5 hexa 12 8 bubble", '
                'or "20 lvq" followed by rows that end in labels.'
            )
    if len(content.values) != shape[0] * shape[1]:
        raise NervuraError(
            f'"{path}" should have {shape[0] * shape[1]} rows, one per unit, but has '
            f"{len(content.values)}."
        )
    _require_finite_values(content, path)
    som = SOM.from_prototypes(
        content.values, shape, lattice=_LATTICES[lattice], neighborhood=neighborhood
    )
    som.unit_labels_ = content.labels
    return som


def _require_finite_values(content: PakFile, path: str | Path) -> None:
    if len(invalid_rows := np.flatnonzero(~np.isfinite(content.values).all(axis=1))):
        raise NervuraError(
            f'"{path}" has a missing or infinite value in prototype {invalid_rows[0] + 1}. '
            "Every value of a codebook must be a finite number."
        )


def write_codebook(model: BaseMap | LVQ, path: str | Path) -> None:
    """Write a model's prototypes and their labels as a SOM_PAK or LVQ_PAK codebook (.cod).

    Parameters
    ----------
    model : map or LVQ
        A fitted model with the Euclidean metric. A map must have at most two dimensions, no
        `feature_weights` and ``toroid=False``.
    path : str or Path
        The file to write. An existing file is replaced only if nervura wrote it.

    Raises
    ------
    NervuraError
        If the codebook format cannot represent `model`.
    NotFittedError
        If `model` is not fitted.
    """
    if not isinstance(model, BaseMap | LVQ):
        raise NervuraError(f"A codebook cannot store a {type(model).__name__}. Use nervura.save.")
    check_is_fitted(model)
    if model.metric != "euclidean":
        raise NervuraError(
            f'A codebook requires metric="euclidean", not {model.metric!r}. Use nervura.save.'
        )
    if isinstance(model, LVQ):
        labels = [[str(label)] for label in model.prototype_labels_]
        _write_pak_file(PakFile(["lvq"], model.prototypes_, labels), path)
    else:
        _write_pak_file(_convert_map(model), path)


def _convert_map(som: BaseMap) -> PakFile:
    lattice = som.lattice_
    layer_count, row_count, column_count = lattice.shape_3d
    if som.feature_weights is not None or lattice.toroid or layer_count > 1:
        raise NervuraError(
            "SOM_PAK does not support feature_weights, toroid=True or a three-dimensional shape. "
            "Use nervura.save."
        )
    labels = getattr(som, "unit_labels_", [[]] * lattice.n_units)
    if hasattr(som, "unit_classes_"):
        labels = [[str(label)] for label in som.unit_classes_]
    neighborhood = "bubble" if som.neighborhood == "bubble" else "gaussian"
    header = [lattice.kind[:4], str(column_count), str(row_count), neighborhood]
    return PakFile(header, som.prototypes_, labels)


def write_pak_data(
    X: Any, path: str | Path, labels: Sequence[Any] | None = None, sample_weight: Any = None
) -> None:
    """Write rows as a SOM_PAK or LVQ_PAK data file (.dat).

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows. NaN is written as "x", the format's marker for a missing value.
    path : str or Path
        The file to write. An existing file is replaced only if nervura wrote it.
    labels : sequence of length n_samples, default=None
        The label of each row, or None for a row without one. Spaces become underscores.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row.
    """
    X = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan")
    check_consistent_length(X, labels)
    row_labels = [
        [] if label is None else [str(label)]
        for label in ([None] * len(X) if labels is None else labels)
    ]
    _write_pak_file(PakFile([], X, row_labels, check_weights(sample_weight, len(X))), path)


def _write_pak_file(content: PakFile, path: str | Path) -> None:
    data = format_pak(content).replace("\n", f"\n{_SIGNATURE}\n", 1).encode()
    output = OutputFile(Path(path), _PAK_FILE_TYPE, lambda temporary: temporary.write_bytes(data))
    write_atomically([output])
