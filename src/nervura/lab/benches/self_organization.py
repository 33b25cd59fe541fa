"""The bench for the self-organizing map and the competitive networks."""

from typing import Any, override

import numpy as np

from nervura.competitive.competitive_learning import CompetitiveLearning
from nervura.competitive.growing_grid import GrowingGrid
from nervura.competitive.growing_neural_gas import GrowingNeuralGas
from nervura.competitive.lbg import LBG
from nervura.competitive.neural_gas import NeuralGas
from nervura.datasets.synthetic import (
    DISTRIBUTIONS,
    NONSTATIONARY_DISTRIBUTIONS,
    sample_distribution,
)
from nervura.kernels.arrays import Floats, Ints
from nervura.lab import scenes
from nervura.lab.bench import TrainingBench
from nervura.lab.controls import (
    SEED_CONTROL,
    Choice,
    Settings,
    Slider,
    Toggle,
    make_drawing_control,
)
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import Layer, Panel, Scene
from nervura.lab.snippets import FunctionCall
from nervura.maps.som import SOM
from nervura.search.voronoi import compute_voronoi_edges

ROW_COUNT = 40_000
DISPLAYED_ROW_COUNT = 700

_MODEL_SETTING_NAMES = ("model", "model2")
_MODEL_OPTIONS = {
    "Kohonen map": "Mapa de Kohonen",
    "Competitive learning": "Aprendizado competitivo",
    "LBG": "LBG",
    "Neural gas": "Gás neural",
    "Growing gas": "Gás crescente",
    "Growing grid": "Grade crescente",
}
_PORTUGUESE_DATASET_NAMES = {
    "square": "quadrado",
    "triangle": "triângulo",
    "ring": "anel",
    "two rings": "dois anéis",
    "spiral": "espiral",
    "cross": "cruz",
    "islands": "ilhas",
    "uneven": "desigual",
    "orbiting": "em órbita",
    "jumping": "aos saltos",
    "sphere": "esfera",
    "roll": "rolo",
    "cube": "cubo",
    "drawn": "desenhados",
}
_LATTICE_OPTIONS = {
    "rectangular": "retangular",
    "hexagonal": "hexagonal",
    "chain": "cadeia",
    "ring": "anel",
    "toroid": "toro",
    "3-D": "3-D",
}
_NEIGHBORHOOD_OPTIONS = {
    "gaussian": "gaussiana",
    "bubble": "bolha",
    "cut_gaussian": "gaussiana cortada",
    "epanechnikov": "Epanechnikov",
    "mexican_hat": "chapéu mexicano",
}


def _match_models(*model_names: str) -> dict[str, tuple[str, ...]]:
    """Return the `visible_when` condition that either selected model is in `model_names`."""
    return dict.fromkeys(_MODEL_SETTING_NAMES, model_names)


class SelfOrganizationBench(TrainingBench):
    """One or two networks, trained on the same sequence of rows."""

    name = "organising"
    title = LocalizedText("Self-organisation", "Auto-organização")
    description = LocalizedText(
        "The map first becomes ordered, and then spreads over the data. A lattice must cross empty "
        "space, and a gas need not. Only a growing gas with utility tracks a moving distribution.",
        "O mapa primeiro se ordena e depois se espalha. Uma grade precisa cruzar o vazio, e um gás "
        "não. Numa distribuição móvel, só o gás crescente com utilidade a acompanha.",
    )
    controls = (
        Choice("model", LocalizedText("Model", "Modelo"), "Kohonen map", _MODEL_OPTIONS),
        Choice(
            "model2",
            LocalizedText("Model 2", "Modelo 2"),
            "Growing gas",
            _MODEL_OPTIONS | {"nothing": "nada"},
        ),
        Choice(
            "data",
            LocalizedText("Data", "Dados"),
            "square",
            {name: _PORTUGUESE_DATASET_NAMES[name] for name in (*DISTRIBUTIONS, "drawn")},
        ),
        make_drawing_control("points", 400),
        Slider("side", LocalizedText("Units per side", "Unidades por lado"), 10, 2, 20),
        Choice(
            "lattice",
            LocalizedText("Lattice", "Grade"),
            "rectangular",
            _LATTICE_OPTIONS,
            visible_when=_match_models("Kohonen map"),
        ),
        Choice(
            "neighborhood",
            LocalizedText("Neighbourhood", "Vizinhança"),
            "gaussian",
            _NEIGHBORHOOD_OPTIONS,
            visible_when=_match_models("Kohonen map"),
        ),
        Slider(
            "radius",
            LocalizedText("Final radius", "Raio final"),
            default=0.8,
            minimum=0.1,
            maximum=3,
            step=0.1,
            visible_when=_match_models("Kohonen map"),
        ),
        Slider(
            "conscience",
            LocalizedText("Conscience", "Consciência"),
            default=0,
            minimum=0,
            maximum=5,
            step=0.1,
            visible_when=_match_models("Kohonen map", "Competitive learning"),
        ),
        Toggle(
            "utility",
            LocalizedText("Utility", "Utilidade"),
            False,
            visible_when=_match_models("LBG", "Growing gas"),
        ),
        Toggle("voronoi", LocalizedText("Voronoi cells", "Células de Voronoi"), False),
        SEED_CONTROL,
    )
    speeds = (1, 10, 50, 200, 2000)
    default_speed = 50

    @override
    def create_calls(self, settings: Settings) -> dict[str, FunctionCall]:
        distribution = settings["data"]
        if distribution == "drawn":
            distribution = settings["points"] or [[0, 0, 0]]
        calls = {"X": FunctionCall(sample_distribution, distribution, ROW_COUNT, settings["seed"])}
        model_calls = _create_model_calls(settings)
        for name in _MODEL_SETTING_NAMES:
            if settings[name] != "nothing":
                calls[name] = model_calls[settings[name]]
        return calls

    @override
    def render_scene(self) -> Scene:
        X, panels, notes = self._select_displayed_rows(), [], []
        for name, model in self.models.items():
            title = LocalizedText(self.settings[name], _MODEL_OPTIONS[self.settings[name]])
            nearest = model.nearest(X, 2)
            layers = self._render_network(X, model.prototypes_, _get_edges(model, nearest.units))
            panels.append(Panel(title, layers, drawing_name="points", accepts_strokes=True))
            unit_count, mean_distance = len(model.prototypes_), nearest.distances[:, 0].mean()
            notes.append(
                LocalizedText(
                    f"{title.en}: {unit_count} units, mean distance {mean_distance:.3f}.",
                    f"{title.pt}: {unit_count} unidades, distância média {mean_distance:.3f}.",
                )
            )
        return Scene(panels, notes)

    def _select_displayed_rows(self) -> Floats:
        """Return the first rows or, for a nonstationary distribution, the most recent ones."""
        stop = DISPLAYED_ROW_COUNT
        if self.settings["data"] in NONSTATIONARY_DISTRIBUTIONS:
            stop = max(stop, self.step_count)
        X: Floats = self.training_data[0]
        return X[:stop][-DISPLAYED_ROW_COUNT:]

    def _render_network(self, X: Floats, prototypes: Floats, edges: Ints) -> list[Layer]:
        layers = []
        if self.settings["voronoi"] and X.shape[1] == 2:
            corners = np.reshape(scenes.DEFAULT_BOUNDS, (2, 2))
            layers.append(
                scenes.make_segments(compute_voronoi_edges(prototypes, corners), "alert", 0.6)
            )
        return [
            *layers,
            scenes.make_markers(X, scenes.CLASS_COLORS[0], 1.8),
            scenes.make_segments(prototypes[edges]),
            scenes.make_markers(prototypes, size=2.8),
        ]


def _get_edges(model: Any, nearest_unit_pairs: Ints) -> Ints:
    """Return the pairs of connected units. A neural gas connects each row's two nearest units."""
    if isinstance(model, NeuralGas):
        return np.unique(np.sort(nearest_unit_pairs), axis=0)
    return getattr(model, "edges_", np.empty((0, 2), int))


def _compute_lattice_shape(lattice: str, side: int) -> tuple[int, ...]:
    """Return a shape with about `side ** 2` units, in as many dimensions as `lattice` has."""
    match lattice:
        case "chain" | "ring":
            return (side**2,)
        case "3-D":
            return (round((side**2) ** (1 / 3)),) * 3
        case _:
            return side, side


def _create_model_calls(settings: Settings) -> dict[str, FunctionCall]:
    """Return the constructor call for each key of `_MODEL_OPTIONS`."""
    lattice, unit_count, seed = settings["lattice"], settings["side"] ** 2, settings["seed"]
    # One epoch in order preserves the time axis of a nonstationary distribution.
    single_pass = {"n_epochs": 1, "shuffle": False, "random_state": seed}
    return {
        "Kohonen map": FunctionCall(
            SOM,
            _compute_lattice_shape(lattice, settings["side"]),
            lattice="hexagonal" if lattice == "hexagonal" else "rectangular",
            toroid=lattice in ("ring", "toroid"),
            neighborhood=settings["neighborhood"],
            training="online",
            init="random",
            final_radius=settings["radius"],
            conscience=settings["conscience"],
            **single_pass,
        ),
        "Competitive learning": FunctionCall(
            CompetitiveLearning, unit_count, conscience=settings["conscience"], **single_pass
        ),
        "LBG": FunctionCall(
            LBG, unit_count, utility=settings["utility"], n_epochs=40, random_state=seed
        ),
        "Neural gas": FunctionCall(NeuralGas, unit_count, **single_pass),
        "Growing gas": FunctionCall(
            GrowingNeuralGas, unit_count, utility=3 if settings["utility"] else None, **single_pass
        ),
        "Growing grid": FunctionCall(GrowingGrid, unit_count, **single_pass),
    }
