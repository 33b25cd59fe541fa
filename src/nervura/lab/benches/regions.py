"""The bench that constructs a threshold network from polygons."""

from collections import defaultdict
from typing import override

import numpy as np

from nervura.lab import scenes
from nervura.lab.bench import Bench
from nervura.lab.benches.network_diagram import render_network_diagram
from nervura.lab.controls import Choice, Settings, make_drawing_control
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import Panel, Scene
from nervura.lab.snippets import FunctionCall
from nervura.perceptrons.threshold import ThresholdNetwork
from nervura.perceptrons.weight_matrices import get_weight_matrices

_EXAMPLE_POLYGONS = [
    [[-0.8, -0.7], [-0.1, -0.5], [-0.6, 0.1]],
    [[0, 0], [0.8, -0.1], [0.7, 0.7], [0.1, 0.8]],
]


class RegionBench(Bench):
    """The three-layer network for the union of the drawn polygons, or of an example if none is."""

    name = "regions"
    title = LocalizedText("Regions", "Regiões")
    description = LocalizedText(
        "Click the vertices of a polygon, and select another polygon to start it. The first layer "
        "defines half-planes, the second intersects them into convex parts, and the third takes "
        "their union.",
        "Clique nos vértices de um polígono, e selecione outro polígono para começá-lo. A primeira "
        "camada traça semiplanos, a segunda forma partes convexas e a terceira as une.",
    )
    controls = (
        Choice("pen", LocalizedText("Polygon", "Polígono"), "1", {name: name for name in "123"}),
        make_drawing_control("corners", 24),
    )

    @override
    def create_calls(self, settings: Settings) -> dict[str, FunctionCall]:
        vertices_by_pen = defaultdict(list)
        for x, y, pen_index in settings["corners"]:
            vertices_by_pen[pen_index].append([x, y])
        polygons = [
            vertices for _, vertices in sorted(vertices_by_pen.items()) if len(vertices) >= 3
        ]
        return {
            "model": FunctionCall(ThresholdNetwork.from_polygons, polygons or _EXAMPLE_POLYGONS)
        }

    @override
    def render_scene(self) -> Scene:
        model = self.variables["model"]
        layers = [
            scenes.make_heatmap(model.predict(scenes.make_pixel_grid(160))),
            scenes.make_decision_boundaries(get_weight_matrices(model)[0], "muted", 0.7),
            scenes.make_markers(np.reshape(self.settings["corners"], (-1, 3))[:, :2], size=4),
        ]
        title = LocalizedText("Decision region", "Região de decisão")
        half_plane_count, part_count = (len(weights) for weights, _ in model.layers[:2])
        note = LocalizedText(
            f"Half-planes: {half_plane_count}. Convex parts: {part_count}.",
            f"Semiplanos: {half_plane_count}. Partes convexas: {part_count}.",
        )
        panels = [Panel(title, layers, drawing_name="corners"), render_network_diagram(model, 24)]
        return Scene(panels, [note])
