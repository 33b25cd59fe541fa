"""The conversion of a format 1 predictor to an ensemble of one fold with one member."""

from typing import Any

import numpy as np

from nervura.serialization.migrations.format_1.type_migration import ObjectRecord


def convert_predictor(record: ObjectRecord, arrays: dict[str, np.ndarray]) -> ObjectRecord:
    """Wrap the estimator, and move the pipeline's selection and PCA into its fold."""

    def add_array(name: str, values: np.ndarray) -> dict[str, str]:
        arrays[key := f"predictor {len(arrays)} {name}"] = values
        return {"array": key}

    parameters = record["parameters"]
    pipeline, classes = parameters["pipeline"]["object"]["parameters"], parameters["classes"]
    indices, pca = pipeline["feature_indices"], pipeline["pca"]
    width = len(arrays[(pca["object"]["attributes"]["components_"] if pca else indices)["array"]])
    output_count = 1 if classes is None else len(classes)
    embedding = _make_object(  # Linear units, which replace a missing value by 0, the mean.
        "perceptrons.embedding",
        inputs=add_array("inputs", np.arange(width)),
        kinds=add_array("kinds", np.zeros(width, np.int64)),
        centers=add_array("centers", np.zeros(width)),
        scales=add_array("scales", np.ones(width)),
        offsets=add_array("offsets", np.zeros(width)),
    )
    network = _make_object(
        "prediction.estimator_network", estimator=parameters["estimator"], n_outputs=output_count
    )
    scale = _make_object(
        "prediction.target_scale", mean=0.0, standard_deviation=1.0, linear_width=0.0
    )
    encoder = _make_object(
        "prediction.fold_encoder",
        feature_indices=indices,
        level_encodings=[],
        pca=pca,
        embedding=embedding,
    )
    fold = _make_object(
        "prediction.fold_model",
        encoder=encoder,
        members=[_make_object("prediction.member", network=network, scale=scale)],
        weights=add_array("weights", np.ones(1)),
        biases=add_array("biases", np.zeros(output_count)),
    )
    bounds = {"tuple": [{"float": "-inf"}, {"float": "inf"}]}
    changes = {
        "pipeline": _make_object(
            "prediction.feature_pipeline", encoder=pipeline["encoder"], extra_columns=[]
        ),
        "estimator": _make_object("prediction.ensemble", folds=[fold], bounds=bounds),
        "class_weights": add_array("class weights", np.ones(output_count)),
        "metric": "r2" if classes is None else "accuracy",
    }
    return record | {"parameters": parameters | changes}


def _make_object(tag: str, **parameters: Any) -> dict[str, ObjectRecord]:
    return {"object": {"type": tag, "parameters": parameters, "attributes": {}}}
