"""The constraints on the parameters that all map estimators share."""

from typing import Any, Final

from nervura.errors import NervuraError
from nervura.lattices.lattice import LATTICE_KINDS
from nervura.lattices.neighborhoods import NEIGHBORHOODS
from nervura.maps.initialization import INIT_METHODS
from nervura.maps.schedules import SCHEDULES
from nervura.search.metrics import METRICS
from nervura.training.constraints import (
    RATE,
    ArrayLike,
    Boolean,
    Constraints,
    Integer,
    Options,
    Real,
)
from nervura.training.schedules import DECAYS
from nervura.training.trainers import ONLINE_CONSTRAINTS

MAP_CONSTRAINTS: Final[Constraints] = {
    "shape": Integer(1) | ArrayLike() | None,
    "lattice": LATTICE_KINDS,
    "toroid": Boolean(),
    "neighborhood": Options(*NEIGHBORHOODS),
    "metric": Options(*METRICS),
    "feature_weights": ArrayLike() | Real(0) | None,
    "training": Options("batch", "online"),
    "init": Options(*INIT_METHODS) | ArrayLike(),
    "radius": Real(1e-3, 1e7) | None,
    "final_radius": Real(1e-3, 1e7),
    "min_radius": Real(0) | None,
    "decay": Options(*DECAYS),
    "schedule": Options(*SCHEDULES),
    "learning_rate": RATE | None,
    "final_learning_rate": Real(0, 1) | None,
    "ease_in": Options("blend", "noise") | None,
    "conscience": Real(0, 1e6),
    **ONLINE_CONSTRAINTS,
}

_ONLINE_ONLY_PARAMETERS = (
    "n_steps",
    "schedule",
    "learning_rate",
    "final_learning_rate",
    "ease_in",
    "conscience",
)


def check_batch_parameters(som: Any) -> None:
    """Raise NervuraError if a parameter of the map `som` has no meaning in batch training."""
    names = [
        name for name in _ONLINE_ONLY_PARAMETERS if getattr(som, name) != getattr(type(som), name)
    ]
    if som.neighborhood == "mexican_hat":  # A weighted mean is undefined for negative weights.
        names.append("neighborhood")
    if names:
        raise NervuraError(
            f"{names[0]}={getattr(som, names[0])!r} is not supported in batch training. "
            'Set training="online".'
        )
