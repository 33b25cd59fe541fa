"""The benches, without a server or a browser."""

import json

import pytest
from numpy.testing import assert_equal

from nervura import NervuraError
from nervura.lab.benches import BENCHES
from nervura.lab.controls import Choice, Drawing, Slider, Toggle
from nervura.lab.server import serialize_frame

DRAWN_POINTS = [[-0.5, 0.1, 0], [0.4, 0.6, 1], [0.2, -0.7, 0], [0.7, 0.3, 0]]
STATE_ATTRIBUTES = ("prototypes_", "weights_", "templates_", "layers", "rules")


def generate_settings(bench_type):
    """Yield the defaults, and then each option or bound of one control at a time."""
    yield {}
    for control in bench_type.controls:
        prerequisites = {name: values[0] for name, values in control.visible_when.items()}
        match control:
            case Choice():
                yield from (prerequisites | {control.name: value} for value in control.options)
            case Slider():
                yield prerequisites | {control.name: control.minimum}
                yield prerequisites | {control.name: control.maximum}
            case Toggle():
                yield prerequisites | {control.name: True}
            case Drawing():
                yield {control.name: DRAWN_POINTS, "data": "drawn"}


def get_model_state(model):
    return {name: value for name, value in vars(model).items() if name in STATE_ATTRIBUTES}


@pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
@pytest.mark.parametrize(
    ("bench_name", "settings"),
    [
        (name, settings)
        for name, bench_type in BENCHES.items()
        for settings in generate_settings(bench_type)
    ],
    ids=str,
)
def test_snippet_reproduces_the_model_for_every_setting(bench_name, settings):
    bench = BENCHES[bench_name](settings)
    for speed in bench.speeds:
        if not bench.is_done:
            bench.run_steps(speed)
    frame, namespace = json.loads(serialize_frame(bench.render_frame())), {}
    exec(frame["snippet"], namespace)
    for name in {"model", "model2"} & bench.variables.keys():
        assert get_model_state(namespace[name])
        assert_equal(get_model_state(namespace[name]), get_model_state(bench.variables[name]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"side": 21}, "side must be an integer from 2 to 20, not 21"),
        ({"side": 2.5}, "side must be an integer"),
        ({"side": True}, "side must be an integer"),
        ({"model": "os.system"}, "model must be one of 'Kohonen map', .* not 'os.system'"),
        ({"points": [[0, 0]]}, "points must be a list"),
        ({"points": [[0, 10**400, 0]]}, "points must be a list"),
        ({"points": [[0, float("nan"), 0]]}, "points must be a list"),
        ({"radius": float("nan")}, "radius must be a number from 0.1 to 3, not nan"),
        ({"voronoi": 1}, "voronoi must be true or false, not 1"),
        ([], "settings must be a JSON object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_settings_are_rejected(settings, message):
    with pytest.raises(NervuraError, match=message):
        BENCHES["organising"](settings)


@pytest.mark.parametrize("bench_name", [name for name in BENCHES if BENCHES[name].speeds])
def test_speeds_include_the_default_and_a_single_step(bench_name):
    bench_type = BENCHES[bench_name]
    assert {1, bench_type.default_speed} <= set(bench_type.speeds)


def test_update_equations_match_the_weight_update():
    bench = BENCHES["perceptron"]({"model": "Adaline", "data": "xor", "rate": 0.5})
    model = bench.variables["model"]
    net_input = model.decision_function([[-0.5, 0.5]])[0]
    bench.run_steps(1)
    *_, net_input_note, update_note = bench.render_scene().notes
    assert net_input_note.en.endswith(f"= {net_input:.3f}")
    assert update_note.en.startswith(f"w + 0.5 (1 − {net_input:.3f}) x = ({model.coef_[0, 0]:.3f}")
