"""Mapping of uploaded tables."""

import tempfile
import threading
from dataclasses import replace
from pathlib import Path

from nervura.api.map_result import MapResult
from nervura.diagnostics import format_flag
from nervura.tabular.mapping.options import MapOptions
from nervura.tabular.mapping.pipeline import build_map

MAX_DISPLAY_NAME_LENGTH = 100

_mapping_lock = threading.Lock()
"""Tables are mapped one at a time, which bounds the server's memory."""


def render_upload_report(content: bytes, file_name: str) -> str:
    """Map the table in `content` with the default options, and return the explorer's HTML.

    `file_name` is untrusted. It is displayed in the report, and never used as a path.
    """
    with _mapping_lock, tempfile.TemporaryDirectory() as directory:
        # The reader detects formats by content, but uses this extension as a hint for SOM_PAK.
        path = Path(directory, "table.dat" if file_name.endswith(".dat") else "table")
        path.write_bytes(content)
        analysis = build_map(path, MapOptions(), lambda stage, fraction: None)
        display_name = file_name[:MAX_DISPLAY_NAME_LENGTH] or "table"
        analysis = replace(analysis, source_name=display_name)
        return MapResult(analysis, format_option=format_flag).to_html()
