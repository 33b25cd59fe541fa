"""Terminal summaries of the results of `map`, `apply` and `train`."""

from typing import TYPE_CHECKING, Any

from nervura.cli.terminal import print_diagnostics, print_line
from nervura.tabular.formatting import format_count

if TYPE_CHECKING:
    import polars as pl

    from nervura.api import MapResult, TrainingResult

_MAX_PRINTED_FINDINGS = 12


def print_map_summary(result: MapResult) -> None:
    """Print the input, the groups, the verdict or the drift, and the top three outliers."""
    from nervura.tabular.mapping.summary import describe_uncertain_rows, describe_ungrouped_rows

    summary = result.summary
    _print_input_summary(result)
    width = 2 + len(f"{summary['rows']:,}")
    for group in summary["groups"]:
        print_line(f"{group['rows']:>{width},}  {group['name']}")
    for sentence in filter(
        None, [describe_ungrouped_rows(summary), describe_uncertain_rows(summary)]
    ):
        print_line(sentence, "yellow")
    print_line()
    if "separation" in summary:
        print_line(summary["separation"]["text"])
    findings = summary.get("drift", [])
    for finding in findings[:_MAX_PRINTED_FINDINGS]:
        print_line(f"Drift: {finding}", "yellow")
    if (omitted_count := len(findings) - _MAX_PRINTED_FINDINGS) > 0:
        print_line(f"Drift: {omitted_count:,} more; --report lists them all.", "yellow")
    outliers = result.most_unusual.head(3).rows(named=True)
    print_line(format_count(summary["unusual"]["rows"], "unusual row") + (":" if outliers else "."))
    time_column = summary.get("panel", {}).get("time")
    for row in outliers:
        period = f", {row[time_column]}" if time_column in row else ""
        print_line(f"  {next(iter(row.values()))}{period}: {row['reasons']}")
    print_line()
    moves = result.moves
    if moves is not None and summary["panel"]["periods"] > 1 and len(summary["groups"]) > 1:
        _print_moves(moves, summary["panel"])


def _print_moves(moves: pl.DataFrame, panel: dict[str, Any]) -> None:
    print_line(
        f"{len(moves):,} of the {panel['entities']:,} values of {panel['entity']} ended in another "
        f"group than they started in{':' if len(moves) else '.'}"
    )
    for name, first_group, last_group, period in moves.head(3).rows():
        print_line(f'  {name}: from "{first_group}" to "{last_group}", since {period}')
    print_line()


def print_training_summary(result: TrainingResult) -> None:
    """Print the input, each model's cross-validation score, and the verdict."""
    from nervura.tabular.prediction.metrics import METRICS

    summary = result.summary
    _print_input_summary(result)
    metric = METRICS[summary["metric"]]
    print_line(f"{metric.label:>8}")
    for model in summary["models"]:
        mean, deviation = (metric.format_score(model[key]) for key in ("mean", "deviation"))
        style = "bold" if model["name"] == summary["best"] else ""
        print_line(f"{mean:>8} ± {deviation:6} {model['name']}", style)
    print_line()
    for sentence in summary["verdict"]:
        print_line(sentence)
    print_line()


def _print_input_summary(result: MapResult | TrainingResult) -> None:
    from nervura.tabular.summary import describe_features, describe_source, describe_unused_columns

    print_line(describe_source(result.summary))
    print_line(describe_features(result.summary))
    for line in describe_unused_columns(result.summary):
        print_line(f"  {line}")
    print_diagnostics(result.diagnostics)
    print_line()
