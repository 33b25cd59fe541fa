"""A model file that a release wrote gives the same outputs in every later release."""

import hashlib
import json

import pytest
import safetensors.numpy
from support.model_fixtures import CURRENT_FIXTURE_DIRECTORY, FIXTURE_DIRECTORY
from support.model_outputs import compute_fixture_outputs

from nervura.serialization.document import ModelDocument
from nervura.serialization.migrations import migrate_document
from nervura.serialization.migrations.format_1 import TYPE_MIGRATIONS
from nervura.serialization.registry import list_registered_types

FIXTURE_PATHS = sorted(FIXTURE_DIRECTORY.rglob("*.nervura"))
RELEASED_DIGESTS = {"format-1": "9de3a2b033b0f06733a5bed506a8f7e5af9ddf0f04b07accd12a2aa53852321f"}


def approximate_floats(value):
    if isinstance(value, list):
        return [approximate_floats(item) for item in value]
    return pytest.approx(value, rel=1e-4, abs=1e-5) if isinstance(value, float) else value


@pytest.mark.parametrize("path", FIXTURE_PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_fixture_gives_its_recorded_outputs(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text())
    actual = compute_fixture_outputs(path, tmp_path)
    assert expected
    for name, value in expected.items():
        assert actual[name] == approximate_floats(value), name


@pytest.mark.parametrize(("directory_name", "expected"), RELEASED_DIGESTS.items())
def test_the_model_files_of_a_released_format_are_unchanged(directory_name, expected):
    paths = sorted((FIXTURE_DIRECTORY / directory_name).glob("*.nervura"))
    assert hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest() == expected


def read_document(path):
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["nervura"])
    document = ModelDocument(header["model"], safetensors.numpy.load_file(path))
    return migrate_document(document, header["format"])


def iterate_records(value):
    """Yield every object record that is nested in the JSON `value`."""
    if isinstance(value, dict) and "object" in value:
        yield value["object"]
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iterate_records(item)


def collect_records(directory):
    paths = directory.rglob("*.nervura")
    return [record for path in paths for record in iterate_records(read_document(path).model)]


def test_every_format_1_class_has_a_fixture():
    content = b"".join(path.read_bytes() for path in FIXTURE_DIRECTORY.glob("format-1/*.nervura"))
    assert [name for name in TYPE_MIGRATIONS if f'[\\"{name}\\"'.encode() not in content] == []


def test_every_registered_type_has_a_fixture_of_the_current_format():
    tags = {record["type"] for record in collect_records(CURRENT_FIXTURE_DIRECTORY)}
    assert tags == list_registered_types().keys(), (
        "Run: PYTHONPATH=tests python -m support.model_fixtures"
    )


def test_migrations_leave_no_obsolete_attribute():
    all_attributes, current_attributes = (
        {
            (record["type"], name)
            for record in collect_records(path)
            for name in record["attributes"]
        }
        for path in (FIXTURE_DIRECTORY, CURRENT_FIXTURE_DIRECTORY)
    )
    assert all_attributes == current_attributes
