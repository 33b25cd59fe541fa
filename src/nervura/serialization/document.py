"""The content of a model file, independent of its format version."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class ModelDocument(NamedTuple):
    """The JSON value that describes a model, and the arrays that it refers to by name."""

    model: Any
    arrays: Mapping[str, np.ndarray]
