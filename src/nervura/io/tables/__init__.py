"""Table readers.

`reader` dispatches on the format that `formats` detects. `delimited` and `workbooks` produce
`records` of text; `layout` finds their header, `non_data_rows` their notes and totals, and
`assembly` builds the frame. `parquet`, `arff`, `statistical_files` and `file_collections` produce
a frame directly.
`type_inference` then converts text columns to numbers, by the `cell_formats` that follow from their
`cell_syntax`. `chunks` splits a large file into parts that take the same steps.
"""

from nervura.io.tables.options import ReadOptions
from nervura.io.tables.reader import open_table, read_table
from nervura.io.tables.table import Table

__all__ = ["ReadOptions", "Table", "open_table", "read_table"]
