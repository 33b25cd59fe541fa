"""The groups of a format 1 table model, in which a row has the group of its unit."""

from typing import Any

import numpy as np

from nervura.serialization.migrations.format_1.type_migration import ObjectRecord


def add_clusterer(record: ObjectRecord, arrays: dict[str, np.ndarray]) -> ObjectRecord:
    """Add a `SOMClusterer` that labels the map's prototypes, and each group's row count."""

    def add_array(name: str, values: Any) -> dict[str, str]:
        key = f"{name} {len(arrays)}"
        arrays[key] = np.array(values)
        return {"array": key}

    fields = record["parameters"]
    som_parameters, som = (fields["som"]["object"][key] for key in ("parameters", "attributes"))
    labels, weights = arrays[fields["unit_groups"]["array"]], som_parameters["feature_weights"]
    if isinstance(weights, dict) and "array" in weights:
        weights = add_array("feature_weights", arrays[weights["array"]])
    count = int(labels.max()) + 1
    partition = {
        "prototypes": add_array("prototypes", arrays[som["prototypes_"]["array"]]),
        "labels": add_array("labels", labels),
        "bandwidth": 0.0,
    }
    partition_record = {
        "type": "maps.prototype_partition",
        "parameters": partition,
        "attributes": {},
    }
    clusterer = {
        "type": "maps.som_clusterer",
        "parameters": {
            "n_clusters": count,
            "metric": som_parameters["metric"],
            "feature_weights": weights,
        },
        "attributes": {
            "n_features_in_": som["n_features_in_"],
            "seed_": som["seed_"],
            "n_iter_": 1,
            "n_planned_": 1,
            "history_": [],
            "stop_reason_": "schedule ended",
            "n_clusters_": count,
            "separation_": None,
            "stability_": {"dict": []},
            "partitions_": {"dict": [[count, {"object": partition_record}]]},
        },
    }
    group_count, hits = len(fields["group_names"]), arrays[som["hits_"]["array"]]
    sizes = [hits[labels == group].sum() for group in range(group_count)]
    additions = {"clusterer": {"object": clusterer}, "group_sizes": add_array("group_sizes", sizes)}
    return record | {"parameters": fields | additions}
