"""The examples in the docs run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

import nervura

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    exec("\n".join(re.findall("```python\n(.*?)```", text, re.DOTALL)), {})
    for target in re.findall(r"\]\((?!https:)([^)#]+\.(?:md|png|gif))", text):
        assert (page.parent / target).exists()


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^::: .*\.(\w+)$", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
    assert set(nervura.__all__) <= set(listed)
