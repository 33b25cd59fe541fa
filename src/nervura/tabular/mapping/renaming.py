"""Replacement of the groups' automatic names by those of a configuration file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nervura.diagnostics import Diagnostic, DiagnosticCode
from nervura.errors import NervuraError
from nervura.tabular.config.document import Config
from nervura.tabular.mapping.analysis import MapAnalysis
from nervura.tabular.mapping.model import TableModel

UNMATCHED_GROUP_NAMES = DiagnosticCode(
    "unmatched-group-names",
    "These names in {@config} are not used, because their groups are not in this map: {names!q}.",
)
OTHER_GROUP_COUNT = DiagnosticCode(
    "other-group-count",
    "{@config} has {expected:group|groups}, but the model has {actual}. "
    "Map the training table again with {@config}, then apply that model.",
)


def rename_groups(analysis: MapAnalysis, config: Config) -> MapAnalysis:
    """Rename the selected groups. Names are matched by automatic name, never by position."""
    automatic_names = analysis.model.group_names
    names = [config.group_names.get(name, name) for name in automatic_names]
    analysis.table.diagnostics += diagnose_unused_names(config.group_names, names)
    grouping = replace(analysis.selected_grouping, names=names)
    return replace(
        analysis,
        automatic_names=automatic_names,
        scored=replace(analysis.scored, model=replace(analysis.model, group_names=names)),
        groupings=analysis.groupings | {len(names): grouping},
    )


def rename_model_groups(model: TableModel, config: Config) -> TableModel:
    """Rename the groups of a saved model, if they still have their automatic names."""
    if config.group_count not in (None, count := len(model.group_names)):
        raise NervuraError(OTHER_GROUP_COUNT(expected=config.group_count, actual=count))
    names = [config.group_names.get(name, name) for name in model.group_names]
    return replace(model, group_names=names)


def diagnose_unused_names(renames: Mapping[str, str], names: Sequence[str]) -> list[Diagnostic]:
    """Report the user's names in `renames` that are not among `names`."""
    unused = [new for old, new in renames.items() if new != old and new not in names]
    return [UNMATCHED_GROUP_NAMES(names=unused)] if unused else []
