import copy

import numpy as np
import pytest

from nervura import NervuraError
from nervura.serialization.document import ModelDocument
from nervura.serialization.migrations import migrate_document
from nervura.serialization.migrations.format_1 import migrate_format_1
from nervura.serialization.migrations.format_1.type_migration import TypeMigration


def double_arrays(document):
    arrays = {name: 2 * array for name, array in document.arrays.items()}
    return ModelDocument([*document.model, "doubled"], arrays)


def increment_arrays(document):
    arrays = {name: array + 1 for name, array in document.arrays.items()}
    return ModelDocument([*document.model, "incremented"], arrays)


CHAIN = double_arrays, increment_arrays


@pytest.mark.parametrize(
    ("version", "expected_steps", "expected_value"),
    [(1, ["doubled", "incremented"], 11), (2, ["incremented"], 6), (3, [], 5)],
)
def test_only_the_later_migrations_run_in_order(version, expected_steps, expected_value):
    migrated = migrate_document(ModelDocument([], {"0": np.array(5)}), version, CHAIN)
    assert migrated == (expected_steps, {"0": expected_value})


@pytest.mark.parametrize("version", [0, -1, 4, 1.0, True, "1", None])
def test_an_invalid_version_is_rejected(version):
    with pytest.raises(ValueError, match="expected an integer from 1 to 3"):
        migrate_document(ModelDocument([], {}), version, CHAIN)


def make_format_1_object(class_name, parameters, attributes):
    sections = ({"dict": list(map(list, values.items()))} for values in (parameters, attributes))
    return {"object": [class_name, *sections]}


def test_format_1_objects_become_tagged_records_at_any_depth():
    scaler = make_format_1_object("StandardScaler", {"copy": True}, {"mean_": {"array": "0"}})
    pipeline = make_format_1_object("Pipeline", {"steps": [{"tuple": ["scale", scaler]}]}, {})
    document = ModelDocument(pipeline, {"0": np.zeros(2)})
    original_model = copy.deepcopy(pipeline)
    migrated = migrate_format_1(document)
    expected_scaler = {
        "type": "sklearn.standard_scaler",
        "parameters": {"copy": True},
        "attributes": {"mean_": {"array": "0"}},
    }
    expected_parameters = {"steps": [{"tuple": ["scale", {"object": expected_scaler}]}]}
    assert migrated.model == {
        "object": {"type": "sklearn.pipeline", "parameters": expected_parameters, "attributes": {}}
    }
    assert migrated.arrays["0"] is document.arrays["0"]
    assert document.model == original_model


def test_an_unknown_format_1_class_is_rejected():
    with pytest.raises(NervuraError, match="'Popen' is not a class of format 1"):
        migrate_format_1(ModelDocument(make_format_1_object("Popen", {}, {}), {}))


def test_a_type_migration_renames_and_then_converts():
    def square_scale(record, arrays):
        name = record["attributes"]["variance_"]["array"]
        arrays[name] = arrays[name] ** 2
        return record

    migration = TypeMigration("a.b", {"size": "n_units", "scale_": "variance_"}, square_scale)
    arrays = {"0": np.array(3.0)}
    record = migration.migrate_object({"size": 4, "seed": 1}, {"scale_": {"array": "0"}}, arrays)
    assert record == {
        "type": "a.b",
        "parameters": {"n_units": 4, "seed": 1},
        "attributes": {"variance_": {"array": "0"}},
    }
    assert arrays == {"0": 9.0}


@pytest.mark.parametrize(
    ("class_name", "name", "value", "expected"),
    [
        ("SOM", "verbose", None, False),
        ("SOM", "shuffle", 2, True),
        ("SOM", "conscience", False, 0),
        ("SOM", "radius", None, None),
        ("LVQ", "radius", None, 0.0),
        ("Hopfield", "temperature", None, 0.0),
        ("Hopfield", "sharpness", 2, 2),
        ("LBG", "utility", None, False),
        ("GrowingNeuralGas", "utility", 3.0, 3.0),
        ("GrowingNeuralGas", "utility", None, None),
        ("FuzzyART", "n_jobs", 0, None),
        ("FuzzyART", "n_jobs", 2.0, 2),
        ("MLPClassifier", "patience", None, 15),
    ],
)
def test_format_1_parameters_get_their_declared_types(class_name, name, value, expected):
    model = make_format_1_object(class_name, {"n_jobs": 1, "random_state": 0, name: value}, {})
    actual = migrate_format_1(ModelDocument(model, {})).model["object"]["parameters"][name]
    assert (type(actual), actual) == (type(expected), expected)


def test_format_1_counts_copied_from_boolean_parameters_become_integers():
    model = make_format_1_object("LBG", {}, {"n_iter_": True, "n_planned_": False})
    attributes = migrate_format_1(ModelDocument(model, {})).model["object"]["attributes"]
    assert repr(attributes) == "{'n_iter_': 1, 'n_planned_': 0}"
