"""The bench for backpropagation."""

from typing import Any, override

import numpy as np

from nervura.lab import scenes
from nervura.lab.bench import TrainingBench
from nervura.lab.benches.classification import (
    make_data_call,
    make_data_controls,
    make_sample_markers,
)
from nervura.lab.benches.network_diagram import render_network_diagram
from nervura.lab.controls import SEED_CONTROL, Choice, Settings, Slider, make_learning_rate_control
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import Panel, Scene
from nervura.lab.snippets import FunctionCall
from nervura.perceptrons.backprop import Backprop
from nervura.perceptrons.error_surface import make_error_function

LAYER_NUMBERS = (1, 2, 3)
SURFACE_RESOLUTION = 13
SURFACE_ROW_COUNT = 60
SURFACE_UPDATE_INTERVAL = 10
"""In frames. The error surface is too expensive to compute for each one."""


class MultilayerBench(TrainingBench):
    """A network of up to three hidden layers, with its learning curves and its error surface."""

    name = "multilayer"
    title = LocalizedText("Multilayer", "Multicamadas")
    description = LocalizedText(
        "Each first-layer unit defines a soft linear boundary, and later units combine them. The "
        "error often stays on a plateau before it falls. With step units, the hidden layers never "
        "change.",
        "Cada unidade da primeira camada traça uma reta suave, e as seguintes as combinam. O erro "
        "costuma parar num platô antes de cair. Com degraus, as unidades ocultas nunca mudam.",
    )
    controls = (
        *make_data_controls("quadrants", "xor", "moons", "circles", "spirals", "blobs"),
        *(
            Slider(
                f"layer{number}",
                LocalizedText(f"Hidden layer {number}", f"Camada oculta {number}"),
                default=4 if number == 1 else 0,
                minimum=0,
                maximum=8,
            )
            for number in LAYER_NUMBERS
        ),
        Choice(
            "activation",
            LocalizedText("Activation", "Ativação"),
            "sigmoid",
            {"sigmoid": "sigmoide", "ramp": "rampa", "step": "degrau"},
        ),
        Slider("steepness", LocalizedText("Steepness", "Inclinação"), 1, 0.1, 5, 0.1),
        make_learning_rate_control(0.5, 3),
        Slider("momentum", LocalizedText("Momentum", "Momento"), 0, 0, 0.95, 0.05),
        SEED_CONTROL,
    )
    speeds = (1, 10, 100, 1000, 5000)
    default_speed = 100

    def __init__(self, requested_settings: Any) -> None:
        super().__init__(requested_settings)
        self._model = self.models["model"]
        self._test_data = self.variables["X_test, y_test"]
        self._error_history: list[tuple[int, float, float]] = []
        self._weight_history: list[list[float]] = []
        self._record_frame()
        self._update_error_surface()

    @override
    def create_calls(self, settings: Settings) -> dict[str, FunctionCall]:
        seed = settings["seed"]
        model_call = FunctionCall(
            Backprop,
            tuple(size for number in LAYER_NUMBERS if (size := settings[f"layer{number}"])),
            activation=settings["activation"],
            steepness=settings["steepness"],
            learning_rate=settings["rate"],
            momentum=settings["momentum"],
            n_steps=500_000,
            target_error=0.002,
            random_state=seed,
        )
        return {
            "X, y": make_data_call(settings, 200, seed),
            "X_test, y_test": make_data_call(settings, 200, seed + 100),
            "model": model_call,
        }

    @override
    def run_steps(self, step_count: int) -> None:
        super().run_steps(step_count)
        is_update_due = len(self._error_history) % SURFACE_UPDATE_INTERVAL == 0 or self.is_done
        self._record_frame()
        if is_update_due or np.abs(self._weight_history[-1]).max() > self._weight_limit:
            self._update_error_surface()

    @override
    def render_scene(self) -> Scene:
        learning_curves = scenes.make_line_chart(
            LocalizedText("Squared error", "Erro quadrático"),
            *np.array(self._error_history).T,
            series_names=[LocalizedText("training", "treino"), LocalizedText("test", "teste")],
        )
        panels = [
            self._render_decision_regions(),
            render_network_diagram(self._model),
            learning_curves,
            self._render_error_surface(),
        ]
        accuracy = self._model.score(*self._test_data)
        note = LocalizedText(
            f"Test accuracy: {accuracy:.0%}.", f"Acurácia no teste: {accuracy:.0%}."
        )
        return Scene(panels, [note])

    def _record_frame(self) -> None:
        """Append the training error, the test error and the first unit's weights to the history."""
        errors = self._model.error(*self.training_data), self._model.error(*self._test_data)
        self._error_history.append((self.step_count, *errors))
        self._weight_history.append(self._model.coefs_[0][:, 0].tolist())

    def _update_error_surface(self) -> None:
        """Evaluate the error on a grid that covers the history of the first unit's weights."""
        X, y = (array[:SURFACE_ROW_COUNT] for array in self.training_data)
        compute_error = make_error_function(self._model, X, y, [(0, 0, 0), (0, 1, 0)])
        self._weight_limit: float = max(3, 1.4 * np.abs(self._weight_history).max())
        grid = scenes.make_pixel_grid(SURFACE_RESOLUTION) * self._weight_limit
        self._surface_errors = np.array([compute_error(weights) for weights in grid])

    def _render_decision_regions(self) -> Panel:
        scores = self._model.decision_function(scenes.make_pixel_grid(64))
        layers = [scenes.make_heatmap(0.5 + scores / 2), make_sample_markers(*self.training_data)]
        title = LocalizedText("Decision regions", "Regiões de decisão")
        return Panel(title, layers, drawing_name="points")

    def _render_error_surface(self) -> Panel:
        errors = self._surface_errors
        trajectory = np.array(self._weight_history) / self._weight_limit
        layers = [
            scenes.make_heatmap((errors - errors.min()) / (np.ptp(errors) or 1), opacity=0.8),
            scenes.make_polyline(trajectory[:: 1 + len(trajectory) // scenes.MAX_CHART_POINTS]),
            scenes.make_markers(trajectory[-1], "alert", 5),
        ]
        title = LocalizedText(
            "Error over the first unit's weights", "Erro sobre os pesos da primeira unidade"
        )
        return Panel(title, layers)
