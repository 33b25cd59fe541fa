"""Write a small model file of every type, with the outputs that it gives.

`PYTHONPATH=tests python -m support.model_fixtures` adds the fixtures that the current format
lacks. The fixtures of a released format must never change.
"""

import argparse
import contextlib
import dataclasses
import itertools
import json
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import soundfile
from sklearn import preprocessing
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import nervura as nv
from nervura.applications.speech.commands import train_command_recognizer
from nervura.applications.speech.training import train_typewriter
from nervura.serialization.migrations import FORMAT_VERSION
from nervura.serialization.registry import list_registered_types
from nervura.tabular.prediction.budget import Budget
from support import model_inputs as inputs
from support.model_inputs import TABLE, X, y
from support.model_outputs import compute_fixture_outputs

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "serialization" / "fixtures"
CURRENT_FIXTURE_DIRECTORY = FIXTURE_DIRECTORY / f"format-{FORMAT_VERSION}"
SMALL_PARAMETERS = {
    "shape": (2, 3),
    "hidden_layer_sizes": (3,),
    "n_units": 4,
    "max_units": 6,
    "n_epochs": 6,
    "random_state": 0,
}
VARIANTS = {
    "SOM-online": (
        nv.SOM,
        {"training": "online", "conscience": 0.5, "toroid": True, "shape": (4, 4)},
    ),
    "SOM-cosine": (nv.SOM, {"metric": "cosine", "feature_weights": [1.0, 0.5, 2.0]}),
    "SOMClassifier-supervised": (nv.SOMClassifier, {"training": "online", "label_weight": 0.5}),
    "SOMClusterer-three": (nv.SOMClusterer, {"n_clusters": 3, "extra_counts": (2,)}),
    "HierarchicalSOM-deep": (nv.HierarchicalSOM, {"shape": (1, 2), "min_rows": 8}),
    "CompetitiveLearning-conscience": (nv.CompetitiveLearning, {"conscience": 1.0}),
    "LBG-utility": (nv.LBG, {"utility": True}),
    "LVQ-lvq3": (nv.LVQ, {"rule": "lvq3"}),
    "GLVQ-matrix": (partial(nv.GLVQ, "matrix"), {}),
    "Perceptron-pocket": (nv.Perceptron, {"variant": "pocket", "keep_path": True}),
    "Backprop-momentum": (nv.Backprop, {"momentum": 0.5}),
    "MLPClassifier-early-stopping": (nv.MLPClassifier, {"early_stopping": True, "dropout": 0.1}),
    "Hopfield-projection": (nv.Hopfield, {"rule": "projection"}),
}


def create_estimator(estimator_class, parameters):
    accepted = estimator_class().get_params()
    size_limits = {name: value for name, value in SMALL_PARAMETERS.items() if name in accepted}
    return estimator_class(**size_limits | parameters)


def fit_estimator(estimator_class, parameters):
    model = create_estimator(estimator_class, parameters)
    return model.fit(*inputs.get_training_data(model))


def interrupt_training(estimator_class, parameters):
    """Stop an online rule in the middle of an epoch, and a batch rule after two epochs."""
    model = create_estimator(estimator_class, parameters)
    training_data = inputs.get_training_data(model)
    step_count = next(model.fit_steps(*training_data, every=1)).total
    next(model.fit_steps(*training_data, every=77 if step_count > 100 else min(2, step_count)))
    return model


def interrupt_checkpointed_fit(directory):
    model, path = create_estimator(nv.SOM, {}), directory / "interrupted.nervura"
    fit_steps = model.fit_steps

    def fit_two_steps(*arguments, **keywords):
        yield from itertools.islice(fit_steps(*arguments, **keywords), 2)
        raise KeyboardInterrupt

    model.fit_steps = fit_two_steps
    with contextlib.suppress(KeyboardInterrupt):
        nv.fit_with_checkpoints(model, X, y, path=path, seconds=0)
    return nv.load(path)


def fit_on_frame(estimator_class):
    frame = pl.DataFrame(inputs.X_WITH_NAN, ["a", "b", "c"])
    return create_estimator(estimator_class, {}).fit(frame, inputs.STRING_LABELS)


def fit_on_stream(estimator_class):
    return create_estimator(estimator_class, {}).partial_fit(X[:30], y[:30]).partial_fit(X, y)


def fit_connected_clusters():
    points = make_moons(200, noise=0.03, random_state=0)[0]
    return nv.SOMClusterer(2, random_state=0).fit(points @ [[2, 0, 1], [0, 2, 1]])


def fit_pipeline():
    names = "StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "Normalizer"
    scalers = [getattr(preprocessing, name)() for name in names]
    return make_pipeline(*scalers, PCA(2), nv.SOM((2, 2), random_state=0)).fit(X)


def map_localized_file(directory):
    path = directory / "table.csv"
    TABLE.write_csv(path, separator=";", decimal_comma=True, null_value="-999")
    return nv.map_table(path, missing=["-999"], categories="show", som={"shape": (3, 3)}).model


def map_transactions():
    transactions = TABLE.with_columns(TABLE["name"].gather(inputs.ROW_INDICES % 11))
    return nv.map_table(transactions, per="name", groups=2, som={"shape": (2, 3)}).model


def train_one_fold(table, target, **options):
    """Train a predictor, and keep the first of its folds so that its file is small."""
    with mock.patch.object(Budget, "elapsed_fraction", -np.inf):  # Independent of the clock.
        model = nv.train_table(table, target, **options).model
    return dataclasses.replace(model, estimator=model.estimator.select_fold(0))


def train_small_blend():
    """Train on a date and a large category, with a target that needs several kinds of network."""
    rng = np.random.default_rng(0)
    table = TABLE.select("opened").sample(300, with_replacement=True, seed=0)
    a, b, regions = rng.normal(size=300), rng.normal(size=300), rng.integers(40, size=300)
    profit = a + 3 * (b > 0) + regions % 2 + 2 * (table["opened"].dt.year() > 2020).to_numpy()
    regions = np.array(["North", "South", *(f"Region {index}" for index in range(38))])[regions]
    table = table.with_columns(a=a, b=b, region=regions, profit=profit + rng.normal(size=300) / 4)
    return train_one_fold(table, "profit", budget=1)


def write_recordings(directory):
    paths = [directory / f"{index}.wav" for index in range(12)]
    for index, (path, phones) in enumerate(zip(paths, itertools.cycle(inputs.PHONE_SEQUENCES))):
        soundfile.write(path, inputs.synthesize_phones(phones) * (1 - index / 50), 8000)
        lines = (f"{k / 5} {(k + 1) / 5} {phone}\n" for k, phone in enumerate(phones))
        path.with_suffix(".lab").write_text("".join(lines))
    (directory / "words").write_text("eye aa iy\nyah iy aa\n")
    return paths


def list_model_factories(directory):
    """Return, by fixture name, a function that builds the fixture's model."""
    classes = list_registered_types().values()
    estimators = {cls.__name__: (cls, {}) for cls in classes if hasattr(cls, "fit_steps")}
    factories = {}
    for name, arguments in (estimators | VARIANTS).items():
        factories[name] = partial(fit_estimator, *arguments)
        if arguments[0] not in (nv.Hopfield, nv.SOMClusterer):  # They train in a single step.
            factories[f"{name}-interrupted"] = partial(interrupt_training, *arguments)
    for cls in nv.SOM, nv.SOMClassifier, nv.SOMOutlierDetector:
        factories[f"{cls.__name__}-frame"] = partial(fit_on_frame, cls)
    for cls in nv.SOM, nv.SOMClassifier, nv.NeuralGas, nv.GLVQ, nv.MLPClassifier:
        factories[f"{cls.__name__}-stream"] = partial(fit_on_stream, cls)
    features = [name for name in TABLE.columns if name not in ("name", "opened", "profit")]
    train = partial(train_one_fold, TABLE, budget=0.001)
    recordings, grammar = write_recordings(directory), "S -> 'a' S [0.4] | 'b' [0.6]"
    grammars = {"even": "S -> 'a' 'a' S |", "odd": "S -> 'a' 'a' S | 'a'"}
    return factories | {
        "ThresholdNetwork": lambda: nv.ThresholdNetwork([([[1, 1, 1]], [1.5])]),
        "Grammar": lambda: nv.Grammar.from_text(grammar),
        "GrammarClassifier": lambda: nv.GrammarClassifier(grammars),
        "TextEncoder": lambda: nv.TextEncoder().fit(inputs.TEXTS),
        "TableEncoder": lambda: nv.TableEncoder(features).fit(TABLE),
        "SOM-checkpoint-interrupted": lambda: interrupt_checkpointed_fit(directory),
        "SOM-polars-output": lambda: fit_estimator(nv.SOM, {}).set_output(transform="polars"),
        "SOMClusterer-connected": fit_connected_clusters,
        "Pipeline": fit_pipeline,
        "TableModel-all-columns": lambda: (
            nv.map_table(TABLE, use=features, som={"shape": (3, 4)}).model
        ),
        "TableModel-per": map_transactions,
        "TableModel-localized-file": lambda: map_localized_file(directory),
        "TablePredictor-class": lambda: train(
            "kind", use=[name for name in features if name != "kind"]
        ),
        "TablePredictor-number": lambda: train(
            "profit", use=features, select=5, extract=4, budget=0.15
        ),
        "TablePredictor-blend": train_small_blend,
        "Typewriter": lambda: train_typewriter(recordings, "glvq", "eye yah", directory / "words"),
        "CommandRecognizer": lambda: train_command_recognizer(recordings, ["eye", "yah"] * 6),
    }


def write_outputs(path, directory):
    outputs = compute_fixture_outputs(path, directory)
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in outputs.items()]
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_fixtures(output_directory, *, overwrite):
    """Write each missing fixture or, if `overwrite`, replace all of `output_directory`'s."""
    if overwrite:
        for path in [*output_directory.glob("*.nervura"), *output_directory.glob("*.json")]:
            path.unlink()
    with tempfile.TemporaryDirectory() as directory:
        for name, create_model in list_model_factories(Path(directory)).items():
            path = output_directory / f"{name}.nervura"
            if not path.with_suffix(".json").exists():
                nv.save(create_model(), path)
                write_outputs(path, Path(directory))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the fixtures of the current model format.")
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace the existing fixtures; use it only while the format is unreleased",
    )
    write_fixtures(CURRENT_FIXTURE_DIRECTORY, overwrite=parser.parse_args().overwrite)
