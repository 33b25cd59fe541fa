"""The model that `map_table` fits and `apply_table` scores new rows with."""

from dataclasses import dataclass

import polars as pl

from nervura.checks import require_array, require_indices
from nervura.errors import NervuraError
from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import ReadOptions
from nervura.kernels.arrays import Ints
from nervura.maps.clusterer import SOMClusterer
from nervura.maps.outliers import SOMOutlierDetector
from nervura.maps.som import SOM
from nervura.tabular.transactions.recipe import EntityRecipe
from nervura.training.constraints import Boolean, InstanceOf, Real, check_parameter


@dataclass(frozen=True)
class TableModel:
    """The fitted model of `map_table`. It stores no rows.

    Pass it to `apply_table`, `save` or `to_onnx`.

    Parameters
    ----------
    read_options : ReadOptions
        The column types and missing-value markers that new files are read with.
    encoder : TableEncoder
        The fitted encoder from columns to features.
    som : SOM
        The map that assigns each row to a unit.
    detector : SOMOutlierDetector
        The map that computes anomaly scores.
    clusterer : SOMClusterer
        The model that assigns each row to a group.
    unit_groups : ndarray of shape (n_units,)
        The commonest group of each unit's training rows, which colors the map.
    group_sizes : ndarray of shape (n_groups,)
        The number of training rows in each group.
    group_names : list of str
        The name of each group.
    unusual_fraction : float
        The fraction of the training rows whose anomaly score exceeds `threshold`.
    recipe : EntityRecipe or None, default=None
        How the rows of each entity are summarized before they are encoded, for a map with `per`.
    is_panel : bool, default=False
        Whether the encoder's name and date columns are a panel's entity and time.
    """

    read_options: ReadOptions
    encoder: TableEncoder
    som: SOM
    detector: SOMOutlierDetector
    clusterer: SOMClusterer
    unit_groups: Ints
    group_sizes: Ints
    group_names: list[str]
    unusual_fraction: float
    recipe: EntityRecipe | None = None
    is_panel: bool = False

    @property
    def threshold(self) -> float:
        """The anomaly score above which a row is unusual."""
        return -self.detector.offset_

    def get_group_names(self, groups: Ints) -> pl.Series:
        """Return the name of each row's group.

        Parameters
        ----------
        groups : ndarray of shape (n_rows,)
            Indices into `group_names`, or -1 for a row without a group.

        Returns
        -------
        polars.Series
            The column `group`, which is null where the group is -1.
        """
        return pl.Series("group", [*self.group_names, None], pl.String).gather(groups)

    def check_state(self) -> None:
        """Raise `NervuraError` if the fields of a loaded model are inconsistent."""
        check_parameter("read_options", self.read_options, InstanceOf(ReadOptions))
        check_parameter("encoder", self.encoder, InstanceOf(TableEncoder))
        check_parameter("som", self.som, InstanceOf(SOM))
        check_parameter("detector", self.detector, InstanceOf(SOMOutlierDetector))
        unit_count, som_width = self.som.prototypes_.shape
        encoder_width, detector_width = self.encoder.spans[-1].stop, self.detector.n_features_in_
        if not som_width == detector_width == encoder_width:
            raise NervuraError(
                f"som has {som_width} features and detector has {detector_width}; "
                f"expected the encoder's {encoder_width}."
            )
        require_array("hits_", self.som.hits_, (unit_count,), "fi")
        for name in self.group_names:
            check_parameter("group_names", name, InstanceOf(str))
        require_indices("unit_groups", self.unit_groups, unit_count, 0, len(self.group_names))
        require_array("group_sizes", self.group_sizes, (len(self.group_names),), "fi")
        check_parameter("clusterer", self.clusterer, InstanceOf(SOMClusterer))
        shape = self.clusterer.n_clusters_, self.clusterer.n_features_in_
        if shape[0] > len(self.group_names) or shape[1] != encoder_width:
            raise NervuraError(
                f"clusterer has {shape[0]} clusters and {shape[1]} features; expected at most "
                f"{len(self.group_names)} and {encoder_width}."
            )
        check_parameter("unusual_fraction", self.unusual_fraction, Real(0, 1))
        check_parameter("recipe", self.recipe, InstanceOf(EntityRecipe) | None)
        check_parameter("is_panel", self.is_panel, Boolean())
        check_parameter("threshold", self.threshold, Real(0))
