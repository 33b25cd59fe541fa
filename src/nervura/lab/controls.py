"""Declarations of a bench's settings.

The page builds its form from a control, and the server validates requests against it. A control's
`name` is also its parameter in the page's URL.
"""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, override

from nervura.errors import NervuraError
from nervura.lab.localization import LocalizedText

type Settings = dict[str, Any]

MAX_COORDINATE = 2
MAX_PEN_COUNT = 8


@dataclass(frozen=True)
class Control(ABC):
    """One setting of a bench.

    If `visible_when` is not empty, the page displays the control only while at least one of the
    settings that it names has one of the listed values.
    """

    name: str
    label: LocalizedText
    default: Any
    visible_when: Mapping[str, tuple[str, ...]] = field(default_factory=dict, kw_only=True)

    @abstractmethod
    def is_valid(self, value: Any) -> bool:
        """Return whether `value`, which may be any JSON value, is allowed."""

    @abstractmethod
    def describe_constraint(self) -> str:
        """Describe the allowed values, for an error message."""


@dataclass(frozen=True)
class Toggle(Control):
    """A boolean setting."""

    kind: str = field(default="toggle", init=False)

    @override
    def is_valid(self, value: Any) -> bool:
        return isinstance(value, bool)

    @override
    def describe_constraint(self) -> str:
        return "true or false"


@dataclass(frozen=True)
class Choice(Control):
    """An enumerated setting. `options` maps each value to its Portuguese label."""

    options: Mapping[str, str]
    kind: str = field(default="choice", init=False)

    @override
    def is_valid(self, value: Any) -> bool:
        return isinstance(value, str) and value in self.options

    @override
    def describe_constraint(self) -> str:
        return f"one of {', '.join(map(repr, self.options))}"


@dataclass(frozen=True)
class Slider(Control):
    """A numeric setting with inclusive bounds. It must be an integer if `step` is an `int`."""

    minimum: float
    maximum: float
    step: float = 1
    kind: str = field(default="slider", init=False)

    @override
    def is_valid(self, value: Any) -> bool:
        return type(value) in (int, type(self.step)) and bool(self.minimum <= value <= self.maximum)

    @override
    def describe_constraint(self) -> str:
        number_type = "an integer" if isinstance(self.step, int) else "a number"
        return f"{number_type} from {self.minimum} to {self.maximum}"


@dataclass(frozen=True)
class TextField(Control):
    """A string setting."""

    max_length: int
    line_count: int = 1
    kind: str = field(default="text", init=False)

    @override
    def is_valid(self, value: Any) -> bool:
        return (
            isinstance(value, str)
            and len(value) <= self.max_length
            and value.replace("\n", "").isprintable()
        )

    @override
    def describe_constraint(self) -> str:
        return f"at most {self.max_length} printable characters"


@dataclass(frozen=True)
class Drawing(Control):
    """A list of `[x, y, pen_index]` points, which the user adds by clicking on a panel."""

    max_points: int
    kind: str = field(default="drawing", init=False)

    @override
    def is_valid(self, value: Any) -> bool:
        return (
            isinstance(value, list)
            and len(value) <= self.max_points
            and all(map(_is_valid_point, value))
        )

    @override
    def describe_constraint(self) -> str:
        return (
            f"a list of at most {self.max_points} [x, y, pen] points, with coordinates from "
            f"-{MAX_COORDINATE} to {MAX_COORDINATE} and a pen from 0 to {MAX_PEN_COUNT - 1}"
        )


def _is_valid_point(point: Any) -> bool:
    match point:
        case [x, y, pen_index] if all(type(value) in (int, float) for value in point):
            is_in_bounds = abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE
            return is_in_bounds and pen_index in range(MAX_PEN_COUNT)
    return False


def validate_settings(controls: tuple[Control, ...], requested: Any) -> Settings:
    """Return the value of every control: the one in `requested`, or else its default."""
    if not isinstance(requested, dict):
        raise NervuraError(f"settings must be a JSON object, not {reprlib.repr(requested)}.")
    settings = {control.name: requested.get(control.name, control.default) for control in controls}
    for control in controls:
        if not control.is_valid(value := settings[control.name]):
            raise NervuraError(
                f"{control.name} must be {control.describe_constraint()}, not "
                f"{reprlib.repr(value)}. Change it, or click the bench's tab for the defaults."
            )
    return settings


def make_drawing_control(name: str, max_points: int) -> Drawing:
    """Return a drawing that is initially empty. Its label is that of the button that clears it."""
    return Drawing(name, LocalizedText("Clear the drawing", "Apagar o desenho"), [], max_points)


def make_learning_rate_control(
    default: float, maximum: float, **visible_when: tuple[str, ...]
) -> Slider:
    """Return a slider for a learning rate from 0.01 to `maximum`."""
    label = LocalizedText("Learning rate", "Taxa de aprendizado")
    return Slider("rate", label, default, 0.01, maximum, 0.01, visible_when=visible_when)


SEED_CONTROL = Slider("seed", LocalizedText("Seed", "Semente"), 0, 0, 99)
