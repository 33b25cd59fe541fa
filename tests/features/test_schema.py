"""The types, transforms and settings in a `TableSchema`."""

import tomllib
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import tomli_w
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score

from nervura import NervuraError, NervuraWarning, TableEncoder, load, save
from nervura.features.sketches import LogHistogram
from nervura.features.statistics import ColumnStatistics

ROW_COUNT = 300


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def infer_column(name, values, **parameters):
    frame = pl.DataFrame({name: values, "x": np.linspace(0, 1, len(values))})
    return TableEncoder(**parameters).fit(frame).schema_[name]


def get_feature_columns(encoder):
    return [column.name for column in encoder.columns_]


@pytest.mark.parametrize("mark", ["Option", "x", 1])
def test_tick_boxes_are_flags_that_separate_groups(rng, mark):
    groups = rng.integers(2, size=ROW_COUNT)
    is_ticked = rng.random((6, ROW_COUNT)) < np.where(
        np.arange(6)[:, None] % 2 == groups, 0.95, 0.05
    )
    boxes = {f"q{i}": [mark if tick else None for tick in row] for i, row in enumerate(is_ticked)}
    frame = pl.DataFrame(boxes | {"age": rng.normal(40, 9, ROW_COUNT)})
    encoder = TableEncoder().fit(frame)
    assert {encoder.schema_[name].type for name in boxes} == {"flag"}
    labels = KMeans(2, n_init=3, random_state=0).fit_predict(encoder.transform(frame))
    assert adjusted_rand_score(labels, groups) > 0.95


@pytest.mark.parametrize("count", [1, 98])
def test_equal_cells_with_few_blanks_or_few_values_are_constant(count):
    assert infer_column("note", ["UK"] * count + [None] * (100 - count)).reason == "constant"


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree/Disagree/Neither agree nor disagree/Agree/Strongly agree",
        "Disagree strongly/Disagree somewhat/Agree somewhat/Agree strongly",
        "Strongly disagree/Disagree/Slightly disagree/Neutral/Slightly agree/Agree/Strongly agree",
        "Very dissatisfied/Dissatisfied/Neutral/Satisfied/Very satisfied",
        "Very unlikely/Somewhat unlikely/Somewhat likely/Very likely",
        "Not at all important/Slightly important/Moderately important/Very important",
        "Never/Seldom/Sometimes/Frequently/Always",
        "1 - Poor/2 - Fair/3 - Good/4 - Very good/5 - Excellent",
        "low/medium/high",
        "Discordo totalmente/Discordo/Nem concordo, nem discordo/Concordo/Concordo totalmente",
        "Discordo totalmente/Discordo parcialmente/Concordo parcialmente/Concordo plenamente",
        "Muito insatisfeita/Insatisfeita/Indiferente/Satisfeita/Muito satisfeita",
        "Nunca/Raramente/As vezes/Frequentemente/Sempre",
        "Péssima/Ruim/Regular/Boa/Ótima",
    ],
)
def test_answer_scale_is_encoded_like_its_numbers(rng, scale):
    levels = np.array(scale.split("/"))
    ranks = rng.integers(len(levels), size=ROW_COUNT)
    actual = TableEncoder().fit_transform(pl.DataFrame({"q": levels[ranks]}))
    assert_allclose(actual, TableEncoder().fit_transform(pl.DataFrame({"q": ranks + 1})))


def test_ordinal_accepts_the_rest_of_its_scale_and_reports_other_levels():
    answers = ["Disagree", "Neutral", "Agree", "Don't know", "Agree"]
    encoder = TableEncoder().fit(pl.DataFrame({"q": answers}))
    new_answers = pl.Series("q", ["Totally agree", "don’t know", "Blue", "Disagree"])
    assert_array_equal(encoder.columns_[0].to_numbers(new_answers), [5, np.nan, np.nan, 2])
    with pytest.warns(NervuraWarning, match='1 row .*row 3, "Blue"'):
        encoder.transform(new_answers.to_frame())


def test_ordered_pandas_categorical_is_ordinal():
    cells = ["M", "S", "XL", "S", "M", "L"]
    sizes = pd.Categorical(cells, ["S", "M", "L", "XL"], ordered=True)
    encoder = TableEncoder().fit(pd.DataFrame({"size": sizes, "tag": sizes.as_unordered()}))
    assert_array_equal(encoder.columns_[0].to_numbers(pl.Series(cells)), [2, 1, 4, 1, 2, 3])
    assert encoder.schema_["tag"].type != "ordinal"


@pytest.mark.parametrize(
    ("name", "low", "high", "expected"),
    [
        ("Please rank: tea", 1, 4, "number"),
        ("start_salary", 30_000, 50_000, "number"),
        ("amount due", 30_000, 50_000, "number"),
        ("earned", 30_000, 50_000, "number"),
        ("key_presses", 1000, 9000, "number"),
        ("code coverage", 0, 100, "number"),
        ("quality index", 0, 10**6, "number"),
        ("Year Built", 1950, 2020, "number"),
        ("ano de construção", 1950, 2020, "number"),
        ("revenue", 10**9, 9 * 10**9, "number"),
        ("PID", 5 * 10**9, 6 * 10**9, "identifier"),
        ("parcel", 526_301_100, 1_007_100_110, "identifier"),
        ("store_id", 1, 40, "identifier"),
        ("year", 1950, 2020, "date"),
        ("created_at", 43_000, 45_000, "date"),
    ],
)
def test_type_of_integers(rng, name, low, high, expected):
    assert infer_column(name, rng.integers(low, high, ROW_COUNT)).type == expected


def test_year_built_predicts_the_price(rng):
    years, areas = rng.integers(1950, 2020, ROW_COUNT), rng.normal(120, 10, ROW_COUNT)
    X = TableEncoder().fit_transform(pl.DataFrame({"Year Built": years, "area": areas}))
    prices = 2000 * years + 1000 * areas
    assert LinearRegression().fit(X, prices).score(X, prices) > 0.99


def test_calendar_columns_form_one_timestamp(rng):
    times = pl.Series([datetime(2020, 2, 20) + timedelta(hours=i) for i in range(ROW_COUNT)])
    parts = {name: getattr(times.dt, name)() for name in ("year", "month", "day", "hour")}
    frame = pl.DataFrame(parts | {"pm25": rng.normal(size=ROW_COUNT)})
    encoder = TableEncoder().fit(frame)
    assert get_feature_columns(encoder) == ["pm25"]
    assert encoder.dates(frame).to_list() == times.to_list()
    encoder = TableEncoder(date_parts="use").fit(frame)
    assert get_feature_columns(encoder) == ["month", "day", "hour", "pm25"]


@pytest.mark.parametrize("sigma", [0.4, 0.55, 0.6, 0.65, 0.7, 1.5])
@pytest.mark.parametrize("cell", [-1, 0, 1e3])
def test_one_cell_barely_changes_the_other_features(rng, sigma, cell):
    values = rng.lognormal(5, sigma, 1000)
    changed = np.concatenate([[cell], values[1:]])
    before, after = (TableEncoder().fit_transform(v[:, None])[1:, 0] for v in (values, changed))
    assert np.corrcoef(before, after)[0, 1] > 0.9995


def test_one_spike_does_not_make_a_scale_logarithmic(rng):
    assert infer_column("sensor", [*rng.uniform(1, 100, ROW_COUNT), 1e5]).scale == "linear"


@pytest.mark.parametrize("distinct_count", [50, 30_000])
def test_merged_statistics_equal_those_of_the_whole_column(rng, distinct_count):
    column = pl.Series("x", rng.integers(distinct_count, size=60_000))
    whole = ColumnStatistics(column)
    chunks = [
        ColumnStatistics(column.sort()[a:b]) for a, b in [(0, 9), (9, 20_000), (20_000, None)]
    ]
    merged = chunks[2].merge(chunks[0]).merge(chunks[1])
    assert merged.sketch.frame.equals(whole.sketch.frame)
    assert_array_equal(merged.histogram.counts, whole.histogram.counts)
    assert_allclose(merged.numbers, whole.numbers, rtol=1e-12)
    assert merged.numbers.standard_deviation == pytest.approx(column.std(ddof=0))
    assert merged.distinct_count == pytest.approx(column.n_unique(), rel=0.05)


def test_histogram_counts_only_positive_finite_values(rng):
    values = rng.lognormal(0, 3, 5000)
    histogram = LogHistogram.from_values(np.concatenate([values, -values, [0, np.nan, np.inf]]))
    assert histogram.counts.sum() == len(values)
    fractions = [0.1, 0.5, 0.9]
    assert_allclose(histogram.compute_quantiles(fractions), np.quantile(values, fractions), 0.025)
    assert not len(LogHistogram.from_values(-values).bins)


@pytest.fixture
def frame(rng):
    return pl.DataFrame(
        {
            "store_id": rng.integers(1, 40, ROW_COUNT),
            "sales": rng.lognormal(8, 1.5, ROW_COUNT),
            "rent": rng.normal(50, 5, ROW_COUNT),
            "staff": rng.integers(1, 9, ROW_COUNT),
            "size": rng.choice(["S", "M", "L"], ROW_COUNT),
        }
    )


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, "sales rent staff"),
        ({"types": {"Store_ID": "number"}}, "store_id sales rent staff"),
        ({"types": {"staff": "identifier", "size": "category"}}, "sales rent size"),
        ({"weights": {"size": 2, "rent": 0}}, "sales staff size"),
        ({"describe": "rent"}, "sales staff size"),
        ({"use": "rent", "weights": {"sales": 1}}, "sales rent"),
    ],
)
def test_settings_change_only_their_columns(frame, parameters, expected):
    assert get_feature_columns(TableEncoder(**parameters).fit(frame)) == expected.split()


def test_scales_weights_and_level_orders_apply(frame):
    X = TableEncoder(
        scales={"sales": "linear", "rent": "log"},
        weights={"staff": 3},
        types={"size": "ordinal:S,M,L"},
    ).fit_transform(frame)
    ranks = frame["size"].replace_strict({"S": 1, "M": 2, "L": 3})
    expected = [frame["sales"], np.log(frame["rent"]), frame["staff"], ranks]
    for features, values in zip(X.T, expected, strict=True):
        assert np.corrcoef(features, values)[0, 1] > 1 - 1e-6
    assert_allclose(X.std(axis=0), [1, 1, 3, 1])


def test_schema_round_trips_through_toml_and_accepts_edits(frame):
    encoder = TableEncoder(types={"size": ["S", "M", "L"]}, weights={"rent": 2}).fit(frame)
    schema = tomllib.loads(tomli_w.dumps(encoder.schema_.to_dict()))
    restored = TableEncoder(schema=schema).fit(frame)
    assert restored.schema_ == encoder.schema_
    assert_array_equal(restored.transform(frame), encoder.transform(frame))
    schema["columns"]["sales"]["scale"] = "linear"
    schema["columns"]["store_id"] |= {"type": "category", "role": "feature"}
    del schema["columns"]["rent"]
    edited = TableEncoder(schema=schema).fit(frame).schema_
    assert (edited["sales"].linear_width, edited["rent"].weight) == (0, 1)
    assert len(edited["store_id"].levels) == 39


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"types": {"size": "colour"}}, 'types has "colour" for column "size"; expected'),
        ({"types": {"sise": "name"}}, 'Did you mean "size"'),
        ({"types": {"size": "ordinal"}}, "from lowest to highest"),
        ({"types": {"size": "ordinal:S,s"}}, "distinct levels"),
        ({"types": {"size": "flag"}}, "no flag"),
        ({"types": {"size": "number"}}, "must be numeric"),
        ({"scales": {"size": "log"}}, "only to numbers"),
        ({"weights": {"rent": -1}}, 'weights has "-1" for column "rent"'),
        ({"describe": "rent", "ignore": "rent"}, "cannot be in describe"),
        ({"schema": {"columns": {"rent": {"wieght": 1}}}}, '"wieght" is not a setting'),
    ],
)
def test_invalid_setting_is_named(frame, parameters, message):
    with pytest.raises(NervuraError, match=message):
        TableEncoder(**parameters).fit(frame)


def test_rare_levels_are_pooled_and_not_stored(tmp_path):
    frame = pl.DataFrame({"leave": ["none"] * 10 + ["sick"] * 8 + ["cancer care"]})
    save(TableEncoder(min_level_count=5).fit(frame), tmp_path / "encoder.nervura")
    assert b"cancer" not in (tmp_path / "encoder.nervura").read_bytes()
    X = load(tmp_path / "encoder.nervura").transform(frame)
    assert X.argmax(axis=1)[[0, 10, 18]].tolist() == [0, 1, 2]
