"""Fitting of a `TableModel`: the encoder, the map, its groups and the outlier detector."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from nervura.errors import NervuraError, collect_diagnostics
from nervura.features.statistics import TableStatistics
from nervura.io.tables import Table
from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.threads import limit_blas_threads
from nervura.maps.base import BaseMap
from nervura.maps.smoothing import smooth_sparse_units
from nervura.maps.som import SOM
from nervura.tabular.formatting import format_count
from nervura.tabular.mapping.alarms import count_requested_alarms, make_detector, set_alarm_count
from nervura.tabular.mapping.clustering import MapClustering, cluster_rows, find_unit_groups
from nervura.tabular.mapping.disclosure import MIN_DISCLOSED_ROWS, generalize_ranges
from nervura.tabular.mapping.model import TableModel
from nervura.tabular.mapping.options import MapOptions
from nervura.tabular.mapping.scoring import ScoredRows
from nervura.tabular.panels.detection import fit_panel_encoder
from nervura.tabular.progress import ProgressCallback, scale_progress
from nervura.tabular.reading import derive_model_options
from nervura.tabular.row_identity import find_kept_columns
from nervura.tabular.transactions.suggestion import suggest_entity_column

MIN_ROWS = 3


def fit_table_model(
    table: Table,
    row_indices: Ints,
    statistics: TableStatistics,
    options: MapOptions,
    on_progress: ProgressCallback,
) -> tuple[ScoredRows, MapClustering]:
    """Fit a model on `table`, which holds `row_indices` of the table that `statistics` covers.

    The groups are named by their numbers until `analyze_map` replaces those names.
    """
    on_progress("Choosing columns", 0.15)
    min_rows = MIN_ROWS if options.with_rows else MIN_DISCLOSED_ROWS
    if statistics.row_count < min_rows:
        raise NervuraError(
            f"The table has {format_count(statistics.row_count, 'row')}, "
            f"and a map needs at least {min_rows}."
        )
    find_kept_columns(options.keep, table.frame.columns)  # Raises for an unknown column.
    encoder = options.encoder
    if not options.with_rows:
        encoder.min_level_count = MIN_DISCLOSED_ROWS
    with collect_diagnostics(table.diagnostics):
        is_panel = fit_panel_encoder(encoder, table, statistics)
        X = encoder.transform(table.frame)
    if not is_panel and (suggestion := suggest_entity_column(encoder.schema_, statistics)):
        table.diagnostics.append(suggestion)

    som = SOM(**options.som_parameters, random_state=options.seed)
    alarm_count = count_requested_alarms(options.unusual, statistics.row_count)
    detector = make_detector(encoder, options.som_parameters, options.seed, alarm_count == 0)
    _fit_with_progress(som, X, "Training the map", scale_progress(on_progress, 0.3, 0.4))
    min_group_size = 1 if options.with_rows else MIN_DISCLOSED_ROWS
    if not options.with_rows:
        generalize_ranges(encoder)
        smooth_sparse_units(som, X, MIN_DISCLOSED_ROWS)

    # Both steps are largely serial on a short table, so they run concurrently.
    with limit_blas_threads(), ThreadPoolExecutor(1) as executor:
        future = executor.submit(
            cluster_rows, som, X, options.group_count, options.seed, min_group_size
        )
        _fit_with_progress(
            detector, X, "Finding unusual rows", scale_progress(on_progress, 0.4, 0.6)
        )
        if not options.with_rows:
            smooth_sparse_units(detector, X[detector.predict(X) == 1], MIN_DISCLOSED_ROWS)
        units, scores = som.labels_, -detector.score_samples(X)
        if alarm_count is not None:
            set_alarm_count(detector, [scores], alarm_count)
        on_progress("Finding groups", 0.65)
        clustering = future.result()
    clusterer, groups = clustering.copy_selected(), clustering.groups
    count = clusterer.n_clusters_
    del som.labels_, detector.labels_  # A saved model must hold no per-row data.
    model = TableModel(
        derive_model_options(options.read_options, table, encoder),
        encoder,
        som,
        detector,
        clusterer,
        unit_groups=find_unit_groups(clusterer.predict(som.prototypes_), units, groups, count),
        group_sizes=np.bincount(groups[groups >= 0], minlength=count),
        group_names=[str(group + 1) for group in range(count)],
        unusual_fraction=float((scores > -detector.offset_).mean()),
        is_panel=is_panel,
    )
    scored = ScoredRows(
        model,
        table.frame,
        X,
        units,
        scores,
        row_indices,
        groups,
        clustering.confidences,
        options.keep,
    )
    return scored, clustering


def _fit_with_progress(som: BaseMap, X: Floats, stage: str, on_progress: ProgressCallback) -> None:
    on_progress(stage, 0)
    for progress in som.fit_steps(X):
        on_progress(stage, progress.done / progress.total)
