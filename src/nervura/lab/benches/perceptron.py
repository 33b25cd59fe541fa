"""The bench for the perceptron, Adaline and Madaline."""

from typing import Any, override

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.lab import scenes
from nervura.lab.bench import TrainingBench
from nervura.lab.benches.classification import (
    format_accuracy,
    make_data_call,
    make_data_controls,
    make_sample_markers,
)
from nervura.lab.controls import SEED_CONTROL, Choice, Settings, make_learning_rate_control
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import Panel, Scene
from nervura.lab.snippets import FunctionCall
from nervura.perceptrons.adaline import Adaline
from nervura.perceptrons.madaline import Madaline
from nervura.perceptrons.perceptron import Perceptron
from nervura.perceptrons.separability import separate
from nervura.perceptrons.weight_matrices import get_weight_matrices

_NOT_SEPARABLE_NOTE = LocalizedText(
    "The classes are not linearly separable.", "As classes não são linearmente separáveis."
)


class PerceptronBench(TrainingBench):
    """Online training of a linear classifier, with the arithmetic of the latest weight update."""

    name = "perceptron"
    title = LocalizedText("Perceptron", "Perceptron")
    description = LocalizedText(
        "Step, and check the arithmetic: the perceptron updates its weights only after an error, "
        "and Adaline after every pattern. XOR and the dice are not linearly separable. Madaline "
        "combines several lines.",
        "Avance um passo e confira a conta: o perceptron só muda após um erro, e o Adaline a cada "
        "padrão. O ou exclusivo e os dados não são linearmente separáveis. O Madaline combina "
        "várias retas.",
    )
    controls = (
        Choice(
            "model",
            LocalizedText("Model", "Modelo"),
            "Perceptron",
            {name: name for name in ("Perceptron", "Adaline", "Madaline")},
        ),
        *make_data_controls("blobs", "and", "xor", "dice", "moons", "quadrants"),
        make_learning_rate_control(0.05, 1),
        SEED_CONTROL,
    )
    speeds = (1, 10, 100)

    def __init__(self, requested_settings: Any) -> None:
        super().__init__(requested_settings)
        self._model = self.models["model"]
        self._is_separable = bool(separate(*self.training_data))
        self._previous_weights: Floats | None = None
        self._error_history = [(0, self._compute_error_rate())]

    @override
    def create_calls(self, settings: Settings) -> dict[str, FunctionCall]:
        seed = settings["seed"]
        parameters = {
            "learning_rate": settings["rate"],
            "n_epochs": 200,
            "shuffle": False,  # The latest row can then be derived from `n_iter_`.
            "random_state": seed,
        }
        weight_count = 4 if settings["data"] == "dice" else 3
        weights = np.random.default_rng(seed + 2).uniform(-0.5, 0.5, weight_count).round(2).tolist()
        model_calls = {
            "Perceptron": FunctionCall(Perceptron, "plain", init=weights, **parameters),
            "Adaline": FunctionCall(Adaline, init=weights, **parameters),
            "Madaline": FunctionCall(Madaline, 3, **parameters),
        }
        return {"X, y": make_data_call(settings, 40, seed), "model": model_calls[settings["model"]]}

    @override
    def run_steps(self, step_count: int) -> None:
        # If training converges before the last step, that step has no update to display.
        self._previous_weights = self.run_steps_with_snapshot(
            step_count, lambda: None if self.is_done else self._get_first_unit_weights()
        )
        self._error_history.append((self.step_count, self._compute_error_rate()))

    @override
    def render_scene(self) -> Scene:
        error_chart = scenes.make_line_chart(
            LocalizedText("Error rate", "Taxa de erro"), *zip(*self._error_history, strict=True)
        )
        notes = [format_accuracy(1 - self._compute_error_rate())]
        if not self._is_separable:
            notes.append(_NOT_SEPARABLE_NOTE)
        if self._previous_weights is not None and not isinstance(self._model, Madaline):
            equations = self._format_update_equations(self._previous_weights)
            notes += [LocalizedText(equation, equation) for equation in equations]
        return Scene([self._render_patterns(), error_chart], notes)

    def _compute_error_rate(self) -> float:
        X, y = self.training_data
        return float(np.mean(self._model.predict(X) != y))

    def _get_first_unit_weights(self) -> Floats:
        return get_weight_matrices(self._model)[0][:, 0]

    def _get_latest_row_index(self) -> int:
        return int((self._model.n_iter_ - 1) % len(self.training_data[0]))

    def _render_patterns(self) -> Panel:
        X, y = self.training_data
        if X.shape[1] == 2:
            title = LocalizedText("Patterns", "Padrões")
            layers = [
                scenes.make_heatmap(self._model.predict(scenes.make_pixel_grid(96))),
                scenes.make_decision_boundaries(get_weight_matrices(self._model)[0], size=2),
            ]
        else:
            title = LocalizedText(
                "Patterns, with errors circled", "Padrões, com os erros circulados"
            )
            layers = [scenes.make_markers(X[self._model.predict(X) != y], size=7)]
        layers.append(scenes.make_markers(X[self._get_latest_row_index()], "alert", 10))
        layers.append(make_sample_markers(X, y))
        return Panel(title, layers, drawing_name="points")

    def _format_update_equations(self, previous_weights: Floats) -> list[str]:
        """Return the net input of the latest row, and the weight update that it caused."""
        X, y = self.training_data
        row_index = self._get_latest_row_index()
        inputs, label = np.append(X[row_index], 1), int(y[row_index])
        net_input = previous_weights @ inputs
        if self.settings["model"] == "Perceptron":
            error = f"{label} − {int(net_input > 0)}"
        else:
            error = f"{2 * label - 1} − {net_input:.3f}"
        dot_product = f"{_format_vector(previous_weights)} · {_format_vector(inputs)}"
        updated_weights = _format_vector(self._get_first_unit_weights())
        return [
            f"S = w · x = {dot_product} = {net_input:.3f}",
            f"w + {self.settings['rate']} ({error}) x = {updated_weights}",
        ]


def _format_vector(vector: Floats) -> str:
    return f"({', '.join(f'{value:.3f}' for value in vector)})"
