"""An onnx_model graph gives the model's own predictions in onnxruntime."""

import json
import sys

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_regressor
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler
from sklearn.utils import get_tags
from support.samples import add_missing_values, make_blobs, make_noise, make_shops

import nervura as nv
from nervura.cli import main
from nervura.serialization.onnx.estimators import list_exportable_types

onnxruntime = pytest.importorskip("onnxruntime", reason="It has no build for Python 3.15.")

X, CLASSES = make_blobs()
X = X * [1, 10, 0.1, 1, 1] + 100
X_TEST = X.mean(axis=0) + X.std(axis=0) * np.random.default_rng(1).normal(size=(400, 5))
MODELS = [
    *(cls() for cls in list_exportable_types()),
    *(nv.SOM(metric=metric, feature_weights=[1, 0, 2, 1, 3]) for metric in ("cosine", "manhattan")),
    *(nv.GLVQ(relevance) for relevance in ("diagonal", "matrix")),
    nv.GLVQ(metric="cosine"),
    *(
        nv.MLPClassifier(activation=name, n_epochs=5)
        for name in ("identity", "relu", "leaky_relu", "sigmoid", "tanh", "silu")
    ),
    *(nv.Backprop(activation=name, steepness=2, n_epochs=5) for name in ("ramp", "step")),
]


def run_onnx(onnx_model, rows):
    session = onnxruntime.InferenceSession(onnx_model.SerializeToString())
    return dict(
        zip(
            (output.name for output in session.get_outputs()),
            session.run(None, {"X": rows}),
            strict=True,
        )
    )


@pytest.mark.parametrize("labels", [np.array(["é", "b", "c"]), np.array([7, 2, 7])], ids=["3", "2"])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_onnx_predictions_match_the_model(model, labels):
    y = (
        (X[:, 0] * X[:, 1] if labels[0] == 7 else X[:, :2])
        if is_regressor(model)
        else labels[CLASSES]
    )
    model, rows = clone(model).set_params(random_state=0).fit(X, y), X_TEST
    if get_tags(model).input_tags.allow_nan:
        rows = np.vstack([add_missing_values(X_TEST), np.full(5, np.nan)])
    if isinstance(model, nv.SOM):
        rows = rows[~(np.diff(model.nearest(rows, 2).distances)[:, 0] < 1e-12)]  # Skip near ties.
    actual = run_onnx(nv.to_onnx(model, np.float64), rows)
    if is_regressor(model):
        assert_allclose(actual["prediction"], model.predict(rows), rtol=1e-5)
    else:
        assert_array_equal(actual["prediction"], model.predict(rows))
    if hasattr(model, "predict_proba"):
        assert_allclose(actual["probabilities"], model.predict_proba(rows), atol=1e-4)


@pytest.mark.parametrize("steps", [[StandardScaler()], [MinMaxScaler(), PCA(3, whiten=True)]])
def test_a_pipeline_is_exported_with_its_preprocessing(steps):
    model = make_pipeline(*steps, nv.SOM(random_state=0)).fit(X)
    assert_array_equal(
        run_onnx(nv.to_onnx(model), X_TEST.astype("f4"))["prediction"], model.predict(X_TEST)
    )


@pytest.mark.parametrize("target", [None, "region", "margin"])
def test_the_export_command_converts_a_table_model(tmp_path, monkeypatch, target):
    monkeypatch.chdir(tmp_path)
    frame = make_shops().with_columns(size=np.exp(np.random.default_rng(0).normal(3, 2, 90)))
    ignored = ["region"] if target == "margin" else None
    result = nv.train_table(frame, target, ignore=ignored) if target else nv.map_table(frame)
    result.write("output")
    with pytest.raises(SystemExit):
        main(["export", "output"])
    session = onnxruntime.InferenceSession("output.onnx")
    columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    (actual,) = session.run(["prediction"], {"X": frame[columns].to_numpy().astype("f4")})
    expected = (
        nv.apply_table(result.model, frame).rows["prediction" if target else "group"].to_list()
    )
    assert actual.tolist() == (
        pytest.approx(expected, rel=1e-4) if target == "margin" else expected
    )


@pytest.mark.parametrize("options", [{}, {"task": "class"}, {"extract": 4}], ids=str)
def test_a_blend_with_dates_and_missing_values_agrees_with_apply(options):
    days = np.random.default_rng(0).permutation(600)[:300] + 19_000
    table = make_noise(300, 3).with_columns(day=pl.Series(days).cast(pl.Date))
    score = pl.col("x0") + 2 * (pl.col("x1") > 0) + 2 * (pl.col("day").dt.weekday() > 5)
    y = score > 3 if "task" in options else (score / 2).exp()
    table = table.with_columns(y=y, x2=pl.when(pl.col("x2") > -1).then("x2"))
    model = nv.train_table(table, "y", budget=2, **options).model
    session = onnxruntime.InferenceSession(nv.to_onnx(model, "f8").SerializeToString())
    columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    assert columns == ["x0", "x1", "x2", "day"]
    predictions, *probabilities = session.run(None, {"X": table[columns].cast(float).to_numpy()})
    rows = nv.apply_table(model, table).rows
    if probabilities:
        assert predictions.tolist() == rows["prediction"].to_list()
        assert probabilities[0][:, 1] == pytest.approx(
            rows["probability_true"].to_numpy(), abs=1e-4
        )
    else:
        assert predictions == pytest.approx(rows["prediction"].to_numpy(), rel=1e-4, abs=1e-4)


@pytest.mark.parametrize(
    ("model", "name"),
    [(nv.FuzzyART(), "FuzzyART"), (make_pipeline(Normalizer(), nv.SOM()), "Normalizer")],
)
def test_an_unsupported_type_is_named_in_the_error(model, name):
    with pytest.raises(nv.NervuraError, match=f"{name} cannot be exported"):
        nv.to_onnx(model.fit(X))


@pytest.mark.parametrize("labels", [CLASSES, CLASSES % 2], ids=["multiclass", "binary"])
def test_a_class_of_weight_zero_is_not_predicted(labels):
    model = nv.Madaline(random_state=0).fit(X, labels, sample_weight=labels != 0)
    rows = X_TEST.astype(np.float32)
    assert_array_equal(run_onnx(nv.to_onnx(model), rows)["prediction"], model.predict(rows))


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(nv.NervuraError, match=r'pip install ".\[onnx\]"'):
        nv.to_onnx(nv.SOM().fit(X))


def test_a_subclass_is_rejected_because_it_may_override_predict():
    class CustomSOM(nv.SOM):
        pass

    with pytest.raises(nv.NervuraError, match="CustomSOM cannot be exported"):
        nv.to_onnx(CustomSOM().fit(X))


def test_an_unfitted_model_is_rejected():
    with pytest.raises(NotFittedError):
        nv.to_onnx(nv.SOM())


def test_a_category_column_is_named_in_the_error():
    model = nv.map_table(make_shops(), categories="use").model
    with pytest.raises(nv.NervuraError, match=r'column "region" is not numeric.*ignore='):
        nv.to_onnx(model)
