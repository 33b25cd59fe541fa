"""The bench for Hopfield networks."""

import warnings
from typing import Any, override

import numpy as np

from nervura.datasets.glyphs import PATTERN_SIZE, make_letter_patterns, make_noise_mask
from nervura.errors import NervuraWarning
from nervura.hebbian.hopfield import Hopfield
from nervura.kernels.arrays import Bools
from nervura.lab import scenes
from nervura.lab.bench import Bench
from nervura.lab.controls import (
    SEED_CONTROL,
    Choice,
    Settings,
    Slider,
    Toggle,
    make_drawing_control,
)
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import Bounds, Layer, Panel, Scene
from nervura.lab.snippets import FunctionCall

LETTERS = "AXTOLSEHNZ"
THUMBNAIL_HALF_WIDTH = 0.22


class MemoryBench(Bench):
    """Recall of a stored letter or drawing from a noisy cue.

    The constructor computes the whole recall, and each step displays its next state.
    """

    name = "memory"
    title = LocalizedText("Memory", "Memória")
    description = LocalizedText(
        "Each update lowers the energy, until the state reaches a minimum. Draw your own pattern. "
        "The letters have many pixels in common, so Hebb's rule soon mixes them.",
        "Cada mudança reduz a energia, até o estado parar num mínimo. Desenhe o seu padrão. "
        "As letras têm muitos pixels em comum, e a regra de Hebb logo as mistura.",
    )
    controls = (
        Choice(
            "rule",
            LocalizedText("Rule", "Regra"),
            "projection",
            {"hebb": "Hebb", "storkey": "Storkey", "projection": "projeção", "dense": "densa"},
        ),
        Slider("count", LocalizedText("Letters stored", "Letras guardadas"), 4, 1, len(LETTERS)),
        Slider(
            "cue", LocalizedText("Pattern to damage", "Padrão a danificar"), 1, 1, len(LETTERS) + 1
        ),
        Slider("damage", LocalizedText("Fraction flipped", "Fração invertida"), 0.15, 0, 0.5, 0.01),
        Toggle("synchronous", LocalizedText("Synchronous", "Síncrona"), False),
        Slider("temperature", LocalizedText("Temperature", "Temperatura"), 0, 0, 1, 0.05),
        make_drawing_control("points", 400),
        SEED_CONTROL,
    )
    speeds = (1, 5, 50)

    def __init__(self, requested_settings: Any) -> None:
        super().__init__(requested_settings)
        patterns = self.variables["patterns"]
        self._cue_index = min(self.settings["cue"], len(patterns)) - 1
        cue = patterns[self._cue_index] ^ self.variables["noise_mask"]
        with warnings.catch_warnings(action="ignore", category=NervuraWarning):
            self._recall = self.variables["model"].fit(patterns).trace(cue)
        self.run_steps(0)

    @override
    def create_calls(self, settings: Settings) -> dict[str, FunctionCall]:
        letters, drawn_pixels = LETTERS[: settings["count"]], _rasterize_points(settings["points"])
        return {
            "patterns": FunctionCall(make_letter_patterns, letters, drawn_pixels),
            "noise_mask": FunctionCall(make_noise_mask, settings["damage"], settings["seed"]),
            "model": FunctionCall(
                Hopfield,
                settings["rule"],
                update="synchronous" if settings["synchronous"] else "asynchronous",
                temperature=settings["temperature"],
                max_sweeps=20,
                random_state=settings["seed"],
            ),
        }

    @override
    def run_steps(self, step_count: int) -> None:
        last_step = len(self._recall.states) - 1
        self.step_count = min(self.step_count + step_count, last_step)
        self.is_done = self.step_count == last_step

    @override
    def format_statements(self) -> list[str]:
        return [f"recall = model.fit(patterns).trace(patterns[{self._cue_index}] ^ noise_mask)"]

    @override
    def render_scene(self) -> Scene:
        patterns, state = self.variables["patterns"], self._recall.states[self.step_count]
        energies = self._recall.energies[: self.step_count + 1]
        thumbnails = [
            _make_bitmap(
                pattern, [*(center - THUMBNAIL_HALF_WIDTH), *(center + THUMBNAIL_HALF_WIDTH)]
            )
            for pattern, center in zip(patterns, scenes.make_pixel_grid(4), strict=False)
        ]
        drawn_pattern = patterns[0] if self.settings["points"] else np.zeros_like(patterns[0])
        panels = [
            Panel(LocalizedText("State", "Estado"), [_make_bitmap(state)]),
            scenes.make_line_chart(
                LocalizedText("Energy", "Energia"), range(len(energies)), energies
            ),
            Panel(LocalizedText("Stored patterns", "Padrões guardados"), thumbnails),
            Panel(
                LocalizedText("Draw your own", "Desenhe o seu"),
                [_make_bitmap(drawn_pattern)],
                drawing_name="points",
                accepts_strokes=True,
            ),
        ]
        accuracy = np.mean(state == patterns[self._cue_index])
        note = LocalizedText(f"Correct pixels: {accuracy:.0%}.", f"Pixels certos: {accuracy:.0%}.")
        return Scene(panels, [note])


def _rasterize_points(points: list[list[float]]) -> list[int]:
    """Return the sorted, distinct indices of the pixels that contain the drawn `points`."""
    positions = (np.reshape(points, (-1, 3))[:, :2] * [1, -1] + 1) * PATTERN_SIZE / 2
    columns, rows = np.clip(positions, 0, PATTERN_SIZE - 1).astype(int).T
    return sorted(set((rows * PATTERN_SIZE + columns).tolist()))


def _make_bitmap(bits: Bools, bounds: Bounds = scenes.DEFAULT_BOUNDS) -> Layer:
    """Draw set bits in opaque orange, and unset bits in a nearly transparent blue."""
    return scenes.make_heatmap(0.44 + 0.56 * bits, bounds, opacity=1, is_smooth=False)
