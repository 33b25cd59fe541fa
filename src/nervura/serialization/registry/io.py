"""Type tags of options for reading tables."""

from nervura.io.tables.options import ReadOptions

TYPES = {
    "io.read_options": ReadOptions,
}
