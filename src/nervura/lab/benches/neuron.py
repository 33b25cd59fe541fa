"""The bench for a single threshold unit and a single spiking neuron."""

from typing import override

import numpy as np

from nervura.lab import scenes
from nervura.lab.bench import Bench
from nervura.lab.controls import Settings, Slider
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import Panel, Scene
from nervura.lab.snippets import FunctionCall
from nervura.perceptrons.spiking import integrate_and_fire
from nervura.perceptrons.threshold import ThresholdNetwork
from nervura.perceptrons.weight_matrices import get_weight_matrices

DURATION_MS = 100
SAMPLES_PER_MS = 10
THRESHOLD_MV = -50


class NeuronBench(Bench):
    """A McCulloch-Pitts unit with adjustable weights, and a leaky integrate-and-fire neuron."""

    name = "neuron"
    title = LocalizedText("Neuron", "Neurônio")
    description = LocalizedText(
        "The unit fires on one side of a straight line. Drag the weights and the threshold to make "
        "AND, then OR, then try XOR. The spiking neuron fires only if the drive exceeds 20 mV.",
        "A unidade dispara de um lado de uma reta. Arraste os pesos e o limiar para obter E, "
        "depois OU, e tente o ou exclusivo. O neurônio pulsante só dispara acima de 20 mV.",
    )
    controls = (
        Slider("w1", LocalizedText("Weight 1", "Peso 1"), 1, -2, 2, 0.05),
        Slider("w2", LocalizedText("Weight 2", "Peso 2"), 1, -2, 2, 0.05),
        Slider("threshold", LocalizedText("Threshold", "Limiar"), 1.5, -3, 3, 0.05),
        Slider("drive", LocalizedText("Drive, mV", "Estímulo, mV"), 25, 0, 60),
    )

    @override
    def create_calls(self, settings: Settings) -> dict[str, FunctionCall]:
        layer = [settings["w1"], settings["w2"]], settings["threshold"]
        return {
            "model": FunctionCall(ThresholdNetwork, [layer]),
            "spikes": FunctionCall(integrate_and_fire, settings["drive"], duration=DURATION_MS),
        }

    @override
    def render_scene(self) -> Scene:
        panels = [self._render_input_plane(), self._render_membrane_potential()]
        return Scene(panels, table=self._format_truth_table())

    def _render_input_plane(self) -> Panel:
        model, bounds = self.variables["model"], (-0.5, -0.5, 1.5, 1.5)
        truth_table = model.truth_table()
        inputs, outputs = truth_table[:, :2], truth_table[:, 2]
        layers = [
            scenes.make_heatmap(model.predict(scenes.make_pixel_grid(128) + 0.5), bounds),
            scenes.make_decision_boundaries(get_weight_matrices(model)[0], size=2),
            scenes.make_markers(inputs, scenes.CLASS_COLORS[outputs], 8),
            scenes.make_labels(inputs - [0, 0.12], [f"{x1}, {x2}" for x1, x2 in inputs]),
        ]
        return Panel(LocalizedText("Firing region", "Região de disparo"), layers, bounds=bounds)

    def _render_membrane_potential(self) -> Panel:
        spikes = self.variables["spikes"]
        times = np.arange(len(spikes.potentials)) / SAMPLES_PER_MS
        spike_segments = [[[time, THRESHOLD_MV], [time, -35]] for time in spikes.times]
        layers = [
            scenes.make_segments([[0, THRESHOLD_MV], [DURATION_MS, THRESHOLD_MV]], "border"),
            scenes.make_polyline(np.column_stack([times, spikes.potentials])),
            scenes.make_segments(spike_segments, "alert", 2),
        ]
        return Panel(
            LocalizedText("Spiking neuron, mV against ms", "Neurônio pulsante, mV por ms"),
            layers,
            bounds=(0, -75, DURATION_MS, -30),
            tick_labels=["-75", "-30", str(DURATION_MS)],
        )

    def _format_truth_table(self) -> list[list[str]]:
        model = self.variables["model"]
        weights = get_weight_matrices(model)[0][:, 0]
        rows = [
            [str(x1), str(x2), f"{[x1, x2, 1] @ weights:.2f}", str(output)]
            for x1, x2, output in model.truth_table().tolist()
        ]
        return [["x₁", "x₂", "w·x − θ", "y"], *rows]
