import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from support.samples import make_shops

from nervura import SOM, NervuraError, NervuraWarning, TableEncoder

ROW_COUNT = 200


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_role_inference(rng):
    rows = range(ROW_COUNT)
    columns = {
        "id": (rng.permutation(10_000)[:ROW_COUNT], "code"),
        "n": (np.arange(ROW_COUNT) + 1, "code"),
        "town": ([f"Upper Town {'abcdefghij'[i % 10] * (1 + i // 10)}" for i in rows], "name"),
        "ref": ([f"X{i:04}" for i in rows], "code"),
        "world rank": (rng.integers(1, 300, ROW_COUNT), "code"),
        "lines of code": (rng.integers(1, 300, ROW_COUNT), "number"),
        "when": ([f"{1 + i % 28}/3/2020" for i in rows], "date"),
        "year": (rng.integers(1990, 2020, ROW_COUNT), "date"),
        "clock": ([f"{i % 24}:30" for i in rows], "date"),
        "size": (rng.normal(size=ROW_COUNT), "number"),
        "kind": (rng.choice(["a", "b"], ROW_COUNT), "category"),
        "sold": (rng.random(ROW_COUNT) < 0.5, "category"),
        "remark": ([f"it was a long day and so on {i}" for i in rows], "free text"),
        "same": (["x", " X"] * (ROW_COUNT // 2), "constant"),
        "nothing": ([np.nan] * ROW_COUNT, "empty"),
    }
    frame = pl.DataFrame({name: values for name, (values, _) in columns.items()})
    encoder = TableEncoder().fit(frame)
    assert encoder.roles_ == {name: role for name, (_, role) in columns.items()}
    assert (encoder.name_column_, encoder.date_column_) == ("town", "when")


@pytest.mark.parametrize(
    ("name", "role"), [("opened", "date"), ("sale_date", "date"), ("salary", "number")]
)
def test_column_name_decides_whether_integers_are_serial_dates(name, role):
    frame = pl.DataFrame({name: [44356, 44329, 45001], "x": [1.5, 2, 4]})
    assert TableEncoder().fit(frame).roles_[name] == role


def test_log_scale_applies_to_wide_ranges_but_not_to_spikes(rng):
    sizes, readings = rng.lognormal(8, 2, ROW_COUNT), [*rng.normal(50, 2, ROW_COUNT - 2), 900, 800]
    frame = pl.DataFrame({"size": sizes, "sensor": readings})
    encoder = TableEncoder().fit(frame)
    X = encoder.transform(frame)
    assert np.corrcoef(X[:, 0], np.log(sizes))[0, 1] > 0.998
    assert np.corrcoef(X[:, 1], readings)[0, 1] == pytest.approx(1)
    assert_allclose(encoder.columns_[0].unscale_values(X[:, 0]), sizes)
    assert np.isfinite(encoder.transform(pl.DataFrame({"size": [0, -5], "sensor": [1, 1]}))).all()


def test_every_column_has_unit_total_variance(rng):
    frame = pl.DataFrame(
        {
            "x": rng.normal(size=ROW_COUNT),
            "two": rng.choice(["a", "b"], ROW_COUNT),
            "many": rng.integers(60, size=ROW_COUNT).astype(str),
        }
    )
    encoder = TableEncoder().fit(frame)
    variances = encoder.transform(frame).var(axis=0)
    assert_allclose([variances[span].sum() for span in encoder.spans], 1)
    assert list(encoder.get_feature_names_out()[[0, -1]]) == ["x", "many=(other)"]


def test_levels_ignore_case_and_whitespace_and_unseen_levels_warn():
    cells = ["Red", "red ", "Red", "Dark  blue", "DARK BLUE", None]
    encoder = TableEncoder().fit(pl.DataFrame({"colour": cells}))
    assert encoder.columns_[0].labels == ["Red", "DARK BLUE"]
    with pytest.warns(NervuraWarning, match='not seen in training.*row 2, "green"'):
        X = encoder.transform(pl.DataFrame({"colour": [" RED", "green", None]}))
    assert X[0, 0] > 0 > X[1].max()
    assert np.isnan(X[2]).all()


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, ["staff", "rent", "margin", "visits"]),
        ({"categories": "use", "ignore": "Staff, rent"}, ["margin", "visits", "region"]),
        ({"use": ["region", "rent"]}, ["rent", "region"]),
        ({"name": "visits"}, ["staff", "rent", "margin"]),
    ],
)
def test_parameters_select_the_feature_columns(parameters, expected):
    encoder = TableEncoder(**parameters).fit(make_shops())
    assert [column.name for column in encoder.columns_] == expected


def test_pandas_and_polars_frames_are_matched_by_column_name():
    frame = make_shops()
    pipeline = make_pipeline(TableEncoder(), SOM(random_state=0)).fit(frame)
    pandas_frame = pd.DataFrame(frame.to_dict(as_series=False)).convert_dtypes().set_index("shop")
    pandas_frame = pandas_frame.iloc[:, ::-1]
    upper_case_frame = pandas_frame.rename(columns=str.upper)
    assert_array_equal(pipeline.predict(upper_case_frame), pipeline.predict(frame))
    assert TableEncoder().fit(pandas_frame).name_column_ == "shop"
    with pytest.raises(NervuraError, match=r'no column "rent"\. Did you mean "rents"'):
        pipeline.predict(frame.rename({"rent": "rents"}))


def test_object_array_is_encoded_like_its_frame():
    frame = make_shops().select("rent", "region")
    array = np.array(frame.fill_null(np.nan).rows(), object)
    assert_array_equal(TableEncoder().fit_transform(array), TableEncoder().fit_transform(frame))


def test_ambiguous_dates_warn_unless_a_format_is_given_or_learned():
    frame = pl.DataFrame({"day": ["01/01/2020", "03/04/2020", "05/04/2020"], "x": [1.0, 2.5, 2]})
    with pytest.warns(NervuraWarning, match='"day".*row 2, "03/04/2020".*date_format='):
        assert TableEncoder().fit(frame).dates(frame) is None
    for date_format, month in ("day-first", 4), ("%m/%d/%Y", 3):
        assert TableEncoder(date_format=date_format).fit(frame).dates(frame)[1].month == month
    day_first_frame = frame.with_columns(pl.col("day").replace("01/01/2020", "13/01/2020"))
    assert TableEncoder().fit(day_first_frame).dates(frame)[1].month == 4


def test_invalid_dates_warn_and_become_null():
    frame = make_shops()
    encoder = TableEncoder().fit(frame)
    frame[2, "opened"] = "soon"
    with pytest.warns(NervuraWarning, match=r'1 cell that is not a date .*row 3, "soon"'):
        assert encoder.dates(frame).is_null().arg_true().to_list() == [2]


@pytest.mark.parametrize(
    ("parameters", "columns", "message"),
    [
        ({"date": "d"}, {"d": [None, None], "x": [1.5, 2]}, '"d" is empty. Change date'),
        ({"date": "d"}, {"d": [None, "soon"], "x": [1.5, 2]}, 'row 2, "soon".*date_format'),
        ({}, {"x": [1.5, 1.5]}, '"x" is constant.*with use'),
        ({}, {"x": [1.5, 1.25e300]}, r"too large.*row 2.*missing='1.25e\+300'"),
    ],
)
def test_invalid_table_error_names_the_column_and_the_parameter(parameters, columns, message):
    with pytest.raises(NervuraError, match=message):
        TableEncoder(**parameters).fit(pl.DataFrame(columns))


def test_text_in_a_numeric_column_raises():
    encoder = TableEncoder().fit(pl.DataFrame({"x": [1.5, 2]}))
    with pytest.raises(NervuraError, match=r'"x" must be numeric.*row 2, "high"'):
        encoder.transform(pl.DataFrame({"x": ["1", "high"]}))
