import pickle
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from nervura import NervuraError, NervuraWarning
from nervura.diagnostics import DiagnosticCode, format_flag, merge_diagnostics
from nervura.errors import collect_diagnostics, renumber_rows, warn

BAD_CELLS = DiagnosticCode(
    "bad-cells",
    "Column {column} has {count:bad cell|bad cells} (first: {location}). "
    "Pass {@missing=cell} or {@header_line=0}.",
)
UNMATCHED = DiagnosticCode("unmatched", "No match for {cells}. Pass {@countries_only=True}.")


def make_diagnostic(**fields):
    return BAD_CELLS(**{"column": "q1", "row": 3, "cell": "n/d", "count": 1} | fields)


def test_each_front_end_formats_options_in_its_own_syntax():
    diagnostic = make_diagnostic()
    prefix = 'Column "q1" has 1 bad cell (first: row 3, "n/d"). Pass '
    assert str(diagnostic) == prefix + "missing='n/d' or header_line=0."
    assert diagnostic.format(format_flag) == prefix + "--missing n/d or --header-line 0."
    assert diagnostic.option == "missing"


def test_option_can_be_chosen_when_the_diagnostic_is_created():
    diagnostic = DiagnosticCode("invalid", "{option} is {value!r}.")(option="n_epochs", value="x")
    assert diagnostic.format(format_flag) == "--n-epochs is 'x'."


def test_line_number_and_plural_count():
    message = str(make_diagnostic(line=9, count=1200))
    assert '1,200 bad cells (first: line 9, "n/d")' in message


@pytest.mark.parametrize("text", ["{cell}", "{@missing}", "a|b", "it's $HOME", "row 7"])
def test_user_text_is_not_interpreted(text):
    assert f'"{text}" has 1 bad cell (first: row 3, "{text}")' in str(
        make_diagnostic(column=text, cell=text)
    )
    assert shlex.split(format_flag("missing", text)) == ["--missing", text]


@pytest.mark.parametrize("cell", ["secret", 'a "secret") (b', "two\nsecret lines"])
def test_omit_cells_removes_every_use_of_a_cell(cell):
    assert str(make_diagnostic(cell=cell).omit_cells()) == (
        'Column "q1" has 1 bad cell (first: row 3). Pass missing or header_line=0.'
    )
    assert UNMATCHED(cells=[cell, "b"]).omit_cells().format(format_flag) == (
        "No match for [omitted]. Pass --countries-only."
    )


def test_merge_sums_counts_by_code_and_column():
    merged = merge_diagnostics(
        [
            make_diagnostic(count=2),
            make_diagnostic(column="q2"),
            UNMATCHED(cells=["a"]),
            make_diagnostic(row=50, cell="other", count=5),
            UNMATCHED(cells=["b"]),
        ]
    )
    assert merged == [
        make_diagnostic(count=7),
        make_diagnostic(column="q2"),
        UNMATCHED(cells=["a"]),
    ]


@pytest.mark.parametrize("exception_class", [NervuraError, NervuraWarning])
def test_exception_keeps_its_diagnostic_through_pickle(exception_class):
    diagnostic = make_diagnostic()
    restored = pickle.loads(pickle.dumps(exception_class(diagnostic)))
    assert restored.diagnostic == diagnostic
    assert restored.args == (str(diagnostic),)
    assert restored.format(format_flag) == diagnostic.format(format_flag)
    assert exception_class("Plain {text}.").format(format_flag) == "Plain {text}."


def test_collect_diagnostics_does_not_capture_other_threads():
    with ThreadPoolExecutor(1) as executor, pytest.warns(NervuraWarning) as caught:  # noqa: PT031
        executor.submit(int).result()  # Start the thread outside the collecting context.
        with collect_diagnostics(collected := []):
            warn(make_diagnostic())
            executor.submit(warn, make_diagnostic(column="q2")).result()
    assert collected == [make_diagnostic()]
    assert [warning.message.diagnostic.column for warning in caught] == ["q2"]


def test_renumber_rows_changes_only_the_rows_of_new_diagnostics():
    diagnostics = [make_diagnostic()]
    with renumber_rows(diagnostics, lambda row: row + 100):
        diagnostics += [make_diagnostic(cell="row 3"), UNMATCHED(cells=["a"])]
    assert [diagnostic.row for diagnostic in diagnostics] == [3, 103, None]
    assert 'row 103, "row 3"' in str(diagnostics[1])


def test_renumber_rows_changes_a_raised_error():
    with pytest.raises(NervuraError, match="row 103"), renumber_rows([], lambda row: row + 100):
        raise NervuraError(make_diagnostic())
