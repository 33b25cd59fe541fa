import polars as pl

from nervura.io.csv_writer import write_csv


def test_negative_numbers_are_unchanged_and_formulas_are_escaped(tmp_path):
    numbers, formulas = ["-1", "-0.5", "-.5", "-1e-3", None], ["-1+1", "-", "-1\n=A1", "+55", "=1"]
    write_csv([pl.DataFrame({"number": numbers, "formula": formulas})], tmp_path / "t.csv")
    written = pl.read_csv(tmp_path / "t.csv", infer_schema=False)
    assert written["number"].to_list() == numbers
    assert written["formula"].to_list() == [f"'{text}" for text in formulas]
