"""Fuzz tests: a corrupt model file either loads and predicts, or raises NervuraError."""

import json
import operator
import random
import re
import struct

import polars as pl
import pytest
import safetensors.numpy
import soundfile
from sklearn.exceptions import NotFittedError
from support import model_inputs as inputs
from support.fuzzing import TRIAL_COUNT, assert_reads_or_rejects, mutate_bytes
from support.model_fixtures import FIXTURE_DIRECTORY

import nervura
from nervura.serialization.document import ModelDocument
from nervura.serialization.model_file import serialize_document

MODEL_PATHS = sorted(
    set(FIXTURE_DIRECTORY.rglob("*.nervura"))
    - set(FIXTURE_DIRECTORY.rglob("*-interrupted.nervura"))
)
FEATURE_MISMATCH = re.compile("is expecting .* features|feature names should match")
REPLACEMENT_VALUES = [
    None,
    True,
    -1,
    0,
    2,
    10**9,
    10**30,
    0.5,
    1e308,
    "",
    "x",
    [],
    [[]],
    {"float": "nan"},
    {"array": "0"},
    {"tuple": [10**9, 10**9]},
]


def iter_json_slots(value):
    """Yield (container, key) for every item of a JSON value, recursively."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from iter_json_slots(item)


def mutate_json(content, rng):
    """Replace one random value in the JSON metadata, and update the checksum to match."""
    (size,) = struct.unpack_from("<Q", content)
    header = json.loads(content[8 : 8 + size])
    model = json.loads(header["__metadata__"]["nervura"])
    container, key = rng.choice(list(iter_json_slots(model)))
    container[key] = rng.choice(REPLACEMENT_VALUES)
    document = ModelDocument(model["model"], safetensors.numpy.load(content))
    return serialize_document(document, model["format"])


def make_predictor(model, directory):
    """Return a function that runs inference on any model of the same type as `model`."""
    rows = inputs.QUERY_ROWS
    match model:
        case nervura.Grammar():
            return lambda loaded: loaded.log_probability("aab")
        case nervura.GrammarClassifier():
            rows = ["aa", "aba"]
        case nervura.Hopfield():
            return lambda loaded: loaded.recall([1, 1, 1, 0, 0, 1])
        case nervura.TextEncoder():
            rows = inputs.QUERY_TEXTS
        case nervura.TableEncoder():
            rows = inputs.QUERY_TABLE
        case nervura.ART1() | nervura.ThresholdNetwork():
            rows = rows > 1
        case _ if hasattr(model, "transcribe"):
            path = directory / "query.wav"
            soundfile.write(path, inputs.synthesize_phones(inputs.PHONE_SEQUENCES[0]), 8000)
            return lambda loaded: loaded.transcribe(path)
        case _ if hasattr(model, "feature_names_in_"):
            rows = pl.DataFrame(rows, list(model.feature_names_in_))
    for method in ("predict", "transform"):
        if hasattr(model, method):
            return operator.methodcaller(method, rows)
    return lambda loaded: nervura.apply_table(loaded, inputs.QUERY_TABLE).rows


@pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
@pytest.mark.parametrize("path", MODEL_PATHS, ids=lambda path: path.stem)
def test_corrupt_model_file_predicts_or_raises_a_clear_error(path, tmp_path):
    content, rng, model = path.read_bytes(), random.Random(0), nervura.load(path)
    predict = make_predictor(model, tmp_path)
    assert predict(model) is not None

    def load_and_predict(corrupt_path):
        loaded = nervura.load(corrupt_path)
        if type(loaded) is not type(model):  # The mutation replaced the model by a plain value.
            return
        try:
            predict(loaded)
        except ValueError as error:
            # A valid file may hold an unfitted model, or one that expects other features.
            if not (isinstance(error, NotFittedError) or FEATURE_MISMATCH.search(str(error))):
                raise

    contents = (
        rng.choice([mutate_json] * 9 + [mutate_bytes])(content, rng)
        for _ in range(TRIAL_COUNT // 5)
    )
    assert_reads_or_rejects(load_and_predict, tmp_path / "m", contents)


@pytest.mark.parametrize(
    ("fixture_name", "attribute"),
    [
        ("Adaline", "coef_"),
        ("CommandRecogniser", "classifier"),
        ("Hopfield", "seed_"),
        ("Hopfield", "weights_"),
        ("LVQ", "majority_class_"),
        ("MLPRegressor", "target_scaling_"),
        ("Perceptron", "intercept_"),
        ("Pipeline", "steps"),
        ("SOM", "feature_names_in_"),
        ("SOMRegressor", "mean_target_"),
        ("TablePredictor", "estimator"),
        ("Typewriter", "projection"),
    ],
)
def test_load_rejects_a_null_attribute(fixture_name, attribute, tmp_path):
    model = nervura.load(FIXTURE_DIRECTORY / "format-1" / f"{fixture_name}.nervura")
    vars(model)[attribute] = None
    nervura.save(model, tmp_path / "m")
    with pytest.raises(nervura.NervuraError, match="corrupt"):
        nervura.load(tmp_path / "m")
