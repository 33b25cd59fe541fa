import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from support.model_fixtures import FIXTURE_DIRECTORY
from support.samples import make_blobs

from nervura import SOM, HebbianPCA, NervuraError, load, save
from nervura.serialization.document import ModelDocument
from nervura.serialization.migrations import FORMAT_VERSION
from nervura.serialization.model_file import serialize_document

X, y = make_blobs()


@pytest.fixture
def path(tmp_path):
    save(SOM((3, 4), random_state=0).set_output(transform="default").fit(X), tmp_path / "model")
    return tmp_path / "model"


def read_header(path):
    with safetensors.safe_open(path, "numpy") as file:
        return file.metadata()["nervura"]


def corrupt_file(path, old_text="", new_text="", transform_array=lambda array: array):
    header = read_header(path)
    assert old_text in header
    arrays = safetensors.numpy.load_file(path)
    arrays = {name: transform_array(array) for name, array in arrays.items()}
    edited = json.loads(header.replace(old_text, new_text))
    path.write_bytes(serialize_document(ModelDocument(edited["model"], arrays), edited["format"]))


@pytest.mark.parametrize("offset", [-4096, -20_000, 8192])
def test_a_zeroed_block_fails_the_checksum(path, offset):
    save(SOM((30, 40), n_epochs=1, random_state=0).fit(X), path)
    content = bytearray(path.read_bytes())
    start = offset % len(content)
    content[start : start + 4096] = bytes(4096)
    path.write_bytes(content)
    with pytest.raises(NervuraError, match="does not match its checksum"):
        load(path)


@pytest.mark.parametrize(
    ("old", "new"), [(b'random_state\\": 0', b'random_state\\": 1'), (b"sha256", b"sha255")]
)
def test_an_altered_header_fails_the_checksum(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(NervuraError, match="is corrupt"):
        load(path)


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        ('"maps.som"', '"subprocess.Popen"', "'subprocess.Popen' is not registered"),
        ('"maps.som"', '"maps.SOM"', "'maps.SOM' is not registered"),
        (f'"format": {FORMAT_VERSION}', f'"format": {FORMAT_VERSION + 1}', "Upgrade nervura"),
        (f'"format": {FORMAT_VERSION}', '"format": 0', "format is 0"),
        ('"tuple": [3, 4]', '"tuple": [30, 4]', "prototypes_"),
        ('"n_features_in_": 5', '"n_features_in_": 50', "prototypes_"),
        ('"n_iter_"', '"__class__"', "not a fitted attribute"),
        ('"euclidean"', '"other"', "metric"),
        ('"tuple"', '"eval"', "corrupt: 'eval' is not a kind of value"),
        ('"transform_output": "default"', '"transform_output": "os"', "transform_output is 'os'"),
    ],
)
def test_a_corrupt_header_is_rejected(path, old_text, new_text, message):
    corrupt_file(path, old_text, new_text)
    with pytest.raises(NervuraError, match=message):
        load(path)


def test_non_finite_prototypes_are_rejected(path):
    corrupt_file(path, transform_array=lambda array: array * np.nan)
    with pytest.raises(NervuraError, match="corrupt: prototypes_"):
        load(path)


@pytest.mark.parametrize("length", [0, 5, 100, -10])
def test_a_truncated_file_is_rejected(path, length):
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(NervuraError):
        load(path)


def test_the_file_has_type_tags_and_no_training_rows(path):
    header = json.loads(read_header(path))
    assert header["format"] == 2
    assert header["model"]["object"]["type"] == "maps.som"
    assert X[0, 0].tobytes() not in path.read_bytes()


def test_fortran_order_and_a_random_state_round_trip(path):
    som = SOM((3, 4), init=np.asfortranarray(X[:12]), random_state=np.random.RandomState(1))
    save(som, path)
    assert_array_equal(load(path).fit(X).prototypes_, som.fit(X).prototypes_)


@pytest.mark.parametrize(
    ("container", "expected_type"),
    [("pandas", pd.DataFrame), ("polars", pl.DataFrame), ("default", np.ndarray)],
)
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_set_output_round_trips(path, container, expected_type, in_pipeline):
    model = make_pipeline(StandardScaler(), HebbianPCA()) if in_pipeline else HebbianPCA()
    save(model.set_output(transform=container).fit(X), path)
    with config_context(transform_output="pandas" if container == "default" else "default"):
        transformed = load(path).transform(X)
    assert isinstance(transformed, expected_type)
    assert_array_equal(transformed, model.transform(X))


def test_a_model_without_set_output_follows_the_global_setting(path):
    save(HebbianPCA().fit(X), path)
    with config_context(transform_output="polars"):
        assert isinstance(load(path).transform(X), pl.DataFrame)


def test_a_pipeline_cache_directory_is_dropped(path):
    save(make_pipeline(StandardScaler(), SOM(), memory="cache"), path)
    assert load(path).memory is None


def test_save_replaces_only_a_model_file(path):
    save(SOM((2, 2)).fit(X), path)
    with pytest.raises(NervuraError, match="DecisionTreeClassifier"):
        save(DecisionTreeClassifier().fit(X, y), path)
    assert load(path).shape == (2, 2)
    (user_file := path.with_name("notes")).write_text("user content")
    with pytest.raises(NervuraError, match="nervura"):
        save(SOM(), user_file)
    assert user_file.read_text() == "user content"


def test_load_and_save_import_only_the_families_of_the_model(tmp_path):
    program = (
        "import sys, nervura; nervura.save(nervura.load(sys.argv[1]), sys.argv[2]); "
        "print(*sys.modules)"
    )
    fixture_path = FIXTURE_DIRECTORY / "format-1" / "SOM.nervura"
    command = [sys.executable, "-c", program, fixture_path, tmp_path / "model"]
    modules = subprocess.check_output(command, text=True).split()
    packages = {name.split(".")[1] for name in modules if name.startswith("nervura.")}
    assert "maps" in packages
    assert not packages & {"competitive", "perceptrons", "hebbian", "tabular", "applications"}
