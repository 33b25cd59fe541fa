"""The Jinja environment and the script bundling that all pages share."""

import base64
import hashlib
import html
import json
from pathlib import Path

import jinja2

from nervura.tabular.formatting import format_count, format_number, format_percentage

_TEMPLATE_DIRECTORY = Path(__file__).parent / "page"
_SCRIPT_DIRECTORY = Path(__file__).parent / "js"
_DATA_URL_PREFIX = "data:text/javascript;charset=utf-8;base64,"


def create_environment(*extra_directories: Path) -> jinja2.Environment:
    """Return an autoescaping environment for the reports' templates and `extra_directories`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_TEMPLATE_DIRECTORY, *extra_directories]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "ensure_ascii": False,
        "allow_nan": False,
    }
    environment.filters |= {
        "format_number": format_number,
        "format_count": format_count,
        "format_percentage": format_percentage,
    }
    return environment


def inline_scripts(*directory_names: str) -> dict[str, str]:
    """Return an import map of these directories' modules as data URLs, and its CSP hash.

    The modules can then import each other without a build step or a network request.
    """
    modules = {
        f"nervura/{name}/{path.name}": _DATA_URL_PREFIX + _encode_base64(path.read_bytes())
        for name in directory_names
        for path in sorted((_SCRIPT_DIRECTORY / name).glob("*.js"))
    }
    import_map = json.dumps({"imports": modules})
    digest = hashlib.sha256(import_map.encode()).digest()
    return {"import_map": import_map, "import_map_hash": _encode_base64(digest)}


def _encode_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def embed_in_iframe(page: str) -> str:
    """Wrap `page` in an iframe, which isolates its ids, styles and scripts from a notebook's."""
    return (
        '<iframe title="nervura report" sandbox="allow-scripts allow-downloads" '
        'style="width:100%;height:80vh;min-height:600px;border:0" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )
