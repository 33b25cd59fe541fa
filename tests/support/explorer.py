"""Reports, pointer actions and queries for the explorer's browser tests."""

import json
import re
from functools import cache

import numpy as np
import polars as pl

from nervura import map_table
from nervura.datasets import POVERTY
from support.samples import make_shops

CELL_SELECTOR = "#map .cells polygon"
CARD_SELECTOR = ".cards:not([hidden]) .card"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
LAPTOP = {"viewport": {"width": 1366, "height": 650}}
PAUSE_MS = 40  # Longer than two frames, so that any layout change from hovering is applied.


@cache
def map_shops():
    return map_table(make_shops())


@cache
def map_countries():
    table = pl.read_csv(POVERTY, infer_schema_length=None)
    table[0, "country"] = "Atlantis"
    return map_table(table, groups=5)


@cache
def map_country_panel():
    """Map 10 years of 12 countries in two levels. Brazil rises in 2005, and Chad lacks 2003."""
    poor = ["Brazil", "Chad", "Niger", "Mali", "Nepal", "Haiti"]
    countries = [*poor, "Norway", "Canada", "Japan", "France", "Australia", "Germany"]
    table = pl.DataFrame({"country": np.repeat(countries, 10), "year": [*range(2000, 2010)] * 12})
    has_risen = (pl.col("country") == "Brazil") & (pl.col("year") >= 2005)
    levels = table.select(~pl.col("country").is_in(poor) | has_risen).to_numpy()
    values = np.random.default_rng(0).normal(20 + 10 * levels, 1, (120, 3))
    table = table.hstack(pl.DataFrame(values, ["income", "health", "schooling"]))
    return map_table(table.remove(country="Chad", year=2003), groups=2)


def make_monthly_sales():
    """Return 12 months of 8 shops whose names overlap, with a code for each row."""
    names = ["Shop D East", "Old Shop D", "O’Brien’s", "Shop A", "Shop B", "C", "E", "Shop D"]
    rng, levels = np.random.default_rng(0), np.repeat(np.arange(8) % 2, 12)
    return pl.DataFrame(
        {
            "shop": np.repeat(names, 12),
            "month": [f"2021-{month:02}-01" for month in range(1, 13)] * 8,
            "report_id": [f"RX-{7000 + index}" for index in range(96)],
            "sales": rng.normal(50 + 30 * levels, 3).round(1),
            "returns": rng.normal(9 - 4 * levels, 0.5).round(2),
            "staff": rng.normal(12 + 8 * levels, 1).round(1),
        }
    )


def extract_payload(html):
    return json.loads(re.search('id="payload">(.*?)</script>', html, re.DOTALL)[1])


def move_pointer(page, target):
    """Move the mouse to `target` in steps and pause. Fail if it has moved."""
    locator = page.locator(target) if isinstance(target, str) else target
    box = locator.evaluate(
        """element => {
          element.scrollIntoView({block: "nearest", inline: "nearest"});
          return element.getBoundingClientRect().toJSON();
        }"""
    )
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)
    page.wait_for_timeout(PAUSE_MS)
    assert locator.evaluate("element => element.getBoundingClientRect().toJSON()") == box, target


def click(page, target):
    """Click as a person does: move, pause, press, pause and release."""
    move_pointer(page, target)
    page.mouse.down()
    page.wait_for_timeout(PAUSE_MS)
    page.mouse.up()


def download_file(page, selector):
    with page.expect_download() as download_info:
        click(page, selector)
    return download_info.value.path().read_bytes()


def rename_group(page, group, name):
    click(page, page.locator(f"{CARD_SELECTOR} .rename").nth(group))
    page.keyboard.insert_text(name)
    page.keyboard.press("Enter")


def get_attributes(page, selector, name):
    return page.eval_on_selector_all(
        selector, "(elements, name) => elements.map(element => element.getAttribute(name))", name
    )


def get_fill_colors(page):
    return get_attributes(page, CELL_SELECTOR, "fill")


def get_listed_names(page, selector="#row-list"):
    """Return the text of each row link, without its badges."""
    return page.eval_on_selector_all(
        f"{selector} [data-row]", "links => links.map(link => link.childNodes[1].textContent)"
    )


def rank_units_by_hits(result):
    return result.rows["unit"].value_counts().sort("count", "unit")["unit"].reverse().to_list()
