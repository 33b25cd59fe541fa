"""The base classes of the benches, each of which is one interactive experiment."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, ClassVar, override

from nervura.lab.controls import Control, Settings, validate_settings
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import Scene
from nervura.lab.snippets import FunctionCall, format_snippet

STEPS_PER_BATCH_EPOCH = 1000


class Bench(ABC):
    """An experiment. The class attributes declare it to the page, and an instance is one run.

    `variables` holds the results of `create_calls`, under the same keys.
    """

    name: ClassVar[str]
    """The value of `bench` in the page's URL."""
    title: ClassVar[LocalizedText]
    description: ClassVar[LocalizedText]
    controls: ClassVar[tuple[Control, ...]]
    speeds: ClassVar[tuple[int, ...]] = ()
    """The options for steps per frame. A bench that has any includes 1, for the Step button."""
    default_speed: ClassVar[int] = 1

    def __init__(self, requested_settings: Any) -> None:
        self.settings = validate_settings(self.controls, requested_settings)
        self.step_count = 0
        self.is_done = not self.speeds
        self._calls = self.create_calls(self.settings)
        self.variables = {target: call.compute_result() for target, call in self._calls.items()}

    @classmethod
    def serialize_declaration(cls) -> dict[str, Any]:
        """Return the JSON from which the page builds the bench's tab and form."""
        return {
            "name": cls.name,
            "title": asdict(cls.title),
            "description": asdict(cls.description),
            "speeds": cls.speeds,
            "default_speed": cls.default_speed,
            "controls": [asdict(control) for control in cls.controls],
        }

    @abstractmethod
    def create_calls(self, settings: Settings) -> dict[str, FunctionCall]:
        """Return the calls that create the data and the models, keyed by assignment target."""

    @abstractmethod
    def render_scene(self) -> Scene:
        """Return the scene for the current step."""

    def run_steps(self, step_count: int) -> None:  # noqa: B027 (overridden if `speeds` is set)
        """Advance by `step_count` steps, updating `self.step_count` and `self.is_done`."""

    def format_statements(self) -> list[str]:
        """Return the statements that follow the assignments in the snippet."""
        return []

    def render_frame(self) -> dict[str, Any]:
        """Return the current scene, the progress, and the snippet that reproduces the models."""
        return vars(self.render_scene()) | {
            "step_count": self.step_count,
            "is_done": self.is_done,
            "snippet": format_snippet(self._calls, self.format_statements()),
        }


class TrainingBench(Bench):
    """A bench that trains estimators with `fit_steps`.

    The estimators are the variables whose names start with "model", and the training data is the
    variable "X, y" or "X". The constructor runs the first step, so the estimators are fitted.
    """

    def __init__(self, requested_settings: Any) -> None:
        super().__init__(requested_settings)
        self.training_data: tuple[Any, ...] = self.variables.get("X, y") or (self.variables["X"],)
        self.models = {
            name: value for name, value in self.variables.items() if name.startswith("model")
        }
        self._unfinished_names = set(self.models)
        self._train_models(1)

    @override
    def run_steps(self, step_count: int) -> None:
        self._train_models(step_count)

    def run_steps_with_snapshot[T](self, step_count: int, take_snapshot: Callable[[], T]) -> T:
        """Run `step_count` steps, and return the result of `take_snapshot` before the last one."""
        if step_count > 1:
            self._train_models(step_count - 1)
        snapshot = take_snapshot()
        self._train_models(1)
        return snapshot

    def _train_models(self, step_count: int) -> None:
        for name in sorted(self._unfinished_names):
            model = self.models[name]
            if (iteration_count := self._count_due_iterations(model, step_count)) > 0:
                iterator = model.fit_steps(*self.training_data, every=iteration_count, resume=True)
                progress = next(iterator)
                if progress.done == progress.total:
                    list(iterator)
                    self._unfinished_names.remove(name)
        self.is_done = not self._unfinished_names
        if self.is_done:
            self.step_count = max(model.n_iter_ for model in self.models.values())
        else:
            self.step_count += step_count

    def _count_due_iterations(self, model: Any, step_count: int) -> int:
        """Convert steps to the estimator's iterations: rows if it is online, or else epochs."""
        if hasattr(model, "n_steps"):
            return step_count
        due_epoch_count = 1 + (self.step_count + step_count) // STEPS_PER_BATCH_EPOCH
        return due_epoch_count - getattr(model, "n_iter_", 0)

    @override
    def format_statements(self) -> list[str]:
        arguments = "X, y" if "X, y" in self.variables else "X"
        return [
            f"next({name}.fit_steps({arguments}, every={model.n_iter_}))"
            if name in self._unfinished_names
            else f"{name}.fit({arguments})"
            for name, model in self.models.items()
        ]
