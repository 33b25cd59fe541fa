"""The bench for learning vector quantization and adaptive resonance."""

from typing import Any, override

import numpy as np

from nervura.competitive.art import ARTMAP, FuzzyART
from nervura.competitive.lvq import LVQ
from nervura.competitive.lvq_kernels import RULES
from nervura.kernels.arrays import Floats
from nervura.lab import scenes
from nervura.lab.bench import TrainingBench
from nervura.lab.benches.classification import (
    format_accuracy,
    make_data_call,
    make_data_controls,
    make_sample_markers,
)
from nervura.lab.controls import SEED_CONTROL, Choice, Settings, Slider, make_learning_rate_control
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import CLASS_COLORS, Layer, Panel, Scene
from nervura.lab.snippets import FunctionCall

_ART_TYPES = {"Fuzzy ART": FuzzyART, "ARTMAP": ARTMAP}
_LVQ_NAMES = tuple(rule.upper() for rule in RULES)
_ATTRACTION_COLOR = "#1a9e6e"
_BOX_EDGE_INDICES = [[0, 0], [1, 0], [1, 0], [1, 1], [1, 1], [0, 1], [0, 1], [0, 0]]
"""For both endpoints of a box's four edges: whether x and y take the lower or the upper bound."""


class PrototypeBench(TrainingBench):
    """LVQ's prototypes and their latest update, or ART's category boxes."""

    name = "prototypes"
    title = LocalizedText("LVQ and ART", "LVQ e ART")
    description = LocalizedText(
        "A prototype is attracted by a row of its own class (green), and repelled by any other "
        "(red). ART grows a box around its rows: the higher the vigilance, the smaller the boxes.",
        "Um protótipo é atraído por um padrão da sua classe (verde) e repelido pelos outros "
        "(vermelho). A ART cria caixas: quanto maior a vigilância, menores e mais numerosas.",
    )
    controls = (
        Choice(
            "model",
            LocalizedText("Model", "Modelo"),
            "LVQ1",
            {name: name for name in (*_LVQ_NAMES, *_ART_TYPES)},
        ),
        *make_data_controls("moons", "circles", "quadrants", "spirals", "blobs"),
        Slider(
            "count",
            LocalizedText("Prototypes per class", "Protótipos por classe"),
            default=4,
            minimum=1,
            maximum=20,
            visible_when={"model": _LVQ_NAMES},
        ),
        make_learning_rate_control(0.1, 0.9, model=_LVQ_NAMES),
        Slider(
            "vigilance",
            LocalizedText("Vigilance", "Vigilância"),
            default=0.75,
            minimum=0,
            maximum=0.98,
            step=0.01,
            visible_when={"model": tuple(_ART_TYPES)},
        ),
        SEED_CONTROL,
    )
    speeds = (1, 10, 100)

    def __init__(self, requested_settings: Any) -> None:
        super().__init__(requested_settings)
        self._model = self.models["model"]
        self._previous_prototypes = self._model.prototypes_

    @override
    def create_calls(self, settings: Settings) -> dict[str, FunctionCall]:
        if settings["model"] in _ART_TYPES:
            model_call = FunctionCall(_ART_TYPES[settings["model"]], settings["vigilance"])
        else:
            model_call = FunctionCall(
                LVQ,
                settings["model"].lower(),
                prototypes_per_class=settings["count"],
                init="sample",  # A better initialization would leave little training to display.
                learning_rate=settings["rate"],
                n_steps=2000,
                shuffle=False,
                random_state=settings["seed"],
            )
        return {"X, y": make_data_call(settings, 200, settings["seed"]), "model": model_call}

    @override
    def run_steps(self, step_count: int) -> None:
        self._previous_prototypes = self.run_steps_with_snapshot(
            step_count, lambda: self._model.prototypes_
        )

    @override
    def render_scene(self) -> Scene:
        (X, y), model = self.training_data, self._model
        latest_row = X[(model.n_iter_ - 1) % len(X)]
        count = len(model.prototypes_)
        notes = [LocalizedText(f"Prototypes: {count}.", f"Protótipos: {count}.")]
        layers = []
        if hasattr(model, "classes_"):
            layers.append(scenes.make_heatmap(model.predict(scenes.make_pixel_grid(80))))
            notes.append(format_accuracy(model.score(X, y)))
        layers += self._render_lvq(latest_row) if isinstance(model, LVQ) else self._render_art()
        layers.append(scenes.make_markers(latest_row, size=3.9))
        title = LocalizedText(self.settings["model"], self.settings["model"])
        return Scene([Panel(title, layers, drawing_name="points")], notes)

    def _render_lvq(self, latest_row: Floats) -> list[Layer]:
        """Draw the rows, the prototypes, and a line to `latest_row` from each one that it moved."""
        (X, y), prototypes = self.training_data, self._model.prototypes_
        displacements = prototypes - self._previous_prototypes
        is_moved = displacements.any(axis=1)
        is_attracted = (displacements * (latest_row - self._previous_prototypes)).sum(axis=1) > 0
        endpoints = [[prototype, latest_row] for prototype in prototypes[is_moved]]
        colors = np.where(is_attracted[is_moved], _ATTRACTION_COLOR, "alert")
        return [
            scenes.make_markers(X, CLASS_COLORS[y], 3),
            scenes.make_segments(endpoints, colors, 3),
            scenes.make_markers(prototypes, CLASS_COLORS[self._model.prototype_labels_], 9),
        ]

    def _render_art(self) -> list[Layer]:
        """Draw the rows presented so far, and the box of each category."""
        X, y = (array[: self._model.n_iter_] for array in self.training_data)
        edges = self._model.boxes_[:, _BOX_EDGE_INDICES, [0, 1]]
        return [make_sample_markers(X, y), scenes.make_segments(edges)]
