"""A small reference table, and readers of file content given as a string."""

from nervura.io.tables import ReadOptions, open_table

CLEAN_CSV = "name,size,rate\nAnn,3,0.5\nBob,12,1.25\nCy,7,\nDee,9,2.5\n"
CLEAN_COLUMNS = {
    "name": ["Ann", "Bob", "Cy", "Dee"],
    "size": [3, 12, 7, 9],
    "rate": [0.5, 1.25, None, 2.5],
}


def read_content(directory, content, name="table.csv", **options):
    """Write `content`, a string or bytes, to a file in `directory`, and return its `Table`."""
    path = directory / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return open_table(path, ReadOptions(**options))
