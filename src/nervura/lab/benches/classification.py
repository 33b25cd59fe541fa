"""The data controls, layers and notes that the binary classification benches have in common."""

from nervura.datasets.synthetic import make_classification_problem
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints
from nervura.lab.controls import Choice, Control, Settings, make_drawing_control
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import CLASS_COLORS, Layer, make_markers
from nervura.lab.snippets import FunctionCall

_PORTUGUESE_DATASET_NAMES = {
    "blobs": "nuvens",
    "and": "E",
    "xor": "ou exclusivo",
    "dice": "dados",
    "moons": "luas",
    "circles": "círculos",
    "quadrants": "quadrantes",
    "spirals": "espirais",
    "drawn": "desenhados",
}
_PLACEHOLDER_POINTS = ([-0.8, -0.8, 0], [0.8, 0.8, 1])
"""A classifier needs both classes, so each has a placeholder until a point of it is drawn."""


def make_data_controls(*dataset_names: str) -> tuple[Control, ...]:
    """Return the controls that select a dataset or draw one. The first name is the default."""
    options = {name: _PORTUGUESE_DATASET_NAMES[name] for name in (*dataset_names, "drawn")}
    return (
        Choice("data", LocalizedText("Data", "Dados"), dataset_names[0], options),
        Choice(
            "pen", LocalizedText("Pen", "Caneta"), "blue", {"blue": "azul", "orange": "laranja"}
        ),
        make_drawing_control("points", 300),
    )


def make_data_call(settings: Settings, row_count: int, seed: int) -> FunctionCall:
    """Return the call that creates `X, y` from the selected dataset or from the drawn points."""
    if settings["data"] != "drawn":
        return FunctionCall(make_classification_problem, settings["data"], row_count, seed)
    pen_indices = {pen_index for _, _, pen_index in settings["points"]}
    if not pen_indices <= {0, 1}:
        raise NervuraError(
            f"points must use pens 0 and 1, but has pen {max(pen_indices)}. Clear the drawing."
        )
    placeholders = [point for point in _PLACEHOLDER_POINTS if point[2] not in pen_indices]
    return FunctionCall(make_classification_problem, [*settings["points"], *placeholders])


def make_sample_markers(X: Floats, y: Ints) -> Layer:
    """Return a marker for each row of `X`, colored by its class in `y`."""
    return make_markers(X, CLASS_COLORS[y], 7 if len(X) < 20 else 4)


def format_accuracy(accuracy: float) -> LocalizedText:
    """Return the note that reports `accuracy` as a percentage."""
    return LocalizedText(f"Accuracy: {accuracy:.0%}.", f"Acurácia: {accuracy:.0%}.")
