"""The Python interface: its diagnostics, and its independence of scikit-learn's configuration."""

import numpy as np
import polars as pl
import pytest
import sklearn
from polars.testing import assert_frame_equal
from support.samples import make_shops

from nervura import NervuraError, NervuraWarning, apply_table, map_table, train_table

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")


def make_texts():
    rng = np.random.default_rng(0)
    topics = [["oil", "crude", "barrel", "refinery"], ["wheat", "grain", "harvest", "crop"]]
    texts = [" ".join(rng.choice([*topics[index % 2], "market"], 30)) for index in range(80)]
    texts[7] = "oil harvest " * 15
    return pl.DataFrame({"text": texts})


@pytest.mark.parametrize("make_table", [make_shops, make_texts])
@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_map_table_ignores_transform_output(make_table, container):
    table = make_table()
    expected = map_table(table)
    with sklearn.config_context(transform_output=container):
        actual = map_table(table)
        assert_frame_equal(actual.rows, expected.rows)
        assert_frame_equal(apply_table(actual.model, table).rows, expected.rows)
        html = actual.to_html()
        assert sklearn.get_config()["transform_output"] == container
    assert html == expected.to_html()


@pytest.mark.parametrize("target", ["region", "margin"])
def test_train_table_ignores_transform_output(target):
    table, options = make_shops(), {"extract": 2, "budget": 0.001}
    expected = train_table(table, target, **options)
    with sklearn.config_context(transform_output="pandas"):
        actual = train_table(table, target, **options)
        predictions = apply_table(actual.model, table).rows
    assert actual.summary["best"] == expected.summary["best"]
    assert_frame_equal(predictions, apply_table(expected.model, table).rows)


@pytest.mark.parametrize(
    ("function", "arguments", "parameter"),
    [
        (map_table, {"groups": 99}, "groups"),
        (map_table, {"groups": 2.5}, "groups"),
        (map_table, {"random_state": -1}, "random_state"),
        (map_table, {"leave_out": "nobody"}, "leave_out"),
        (map_table, {"countries_only": True}, "countries_only"),
        (train_table, {"target": "shop"}, "target"),
        (train_table, {"target": "rent,staff"}, "target"),
        (train_table, {"target": "region", "task": "number"}, "task"),
        (train_table, {"target": "region", "select": 0}, "select"),
        (train_table, {"target": "region", "budget": None}, "budget"),
    ],
)
def test_error_names_the_parameter_and_no_flag(function, arguments, parameter):
    with pytest.raises(NervuraError, match=parameter) as error_info:
        function(make_shops(), **arguments)
    assert error_info.value.diagnostic.option == parameter
    assert "--" not in str(error_info.value)


def test_warning_names_the_parameter_and_points_at_the_caller():
    table = make_shops().select("rent", "staff", grade=pl.int_range(90) * 7 // 3 % 4)
    with pytest.warns(NervuraWarning, match="pass task='number'") as warnings:
        result = train_table(table, "grade", budget=0.001)
    assert [warning.filename for warning in warnings] == [__file__]
    assert result.summary["warnings"] == [str(warnings[0].message)]
    assert [(item.column, item.option) for item in result.diagnostics] == [("grade", "task")]


def test_report_names_parameters():
    html = map_table(make_shops()).to_html()
    assert "<code>leave_out</code>" in html
    assert "<code>--" not in html
