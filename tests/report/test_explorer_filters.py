"""The explorer's filters and its table of selected rows, in Chromium."""

import re

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from support.explorer import (
    CARD_SELECTOR,
    CELL_SELECTOR,
    click,
    download_file,
    get_attributes,
    get_listed_names,
    map_countries,
    map_shops,
)
from support.samples import make_shops

from nervura import map_table
from nervura.datasets import POVERTY

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")]


def test_every_view_follows_the_filters(open_page):
    page = open_page(map_shops().to_html())
    table = make_shops().hstack(map_shops().rows.select("unit", "group", "unusual"))
    original_cards = page.locator(CARD_SELECTOR).all_inner_texts()
    get_plane_image = "() => document.querySelector('.plane canvas').toDataURL()"
    page.select_option("#add-filter", label="region")
    for level in "North", "East":
        click(page, page.get_by_label(level))
    page.select_option("#add-filter", label="rent")
    page.keyboard.type("1200.5")
    page.keyboard.press("Tab")
    page.keyboard.type("4200")
    kept = table.filter(pl.col("region") != "South", pl.col("rent").is_between(1200.5, 4200))

    expect(page.locator("#filter-status")).to_have_text(f"Showing {len(kept)} of 90 rows.")
    assert get_listed_names(page) == get_listed_names(page, "#row-table") == kept["shop"].to_list()
    opacities = np.array(get_attributes(page, CELL_SELECTOR, "fill-opacity"))
    assert set(np.flatnonzero(opacities == "1")) == set(kept["unit"])
    expect(page.locator("#timeline circle:not(.filtered-out)")).to_have_count(len(kept))
    expect(page.locator("#unusual tbody tr:visible")).to_have_count(kept["unusual"].sum())
    assert pl.read_csv(download_file(page, "#export-csv"))["shop"].equals(kept["shop"])
    name = kept["group"][0]
    members, others = kept.filter(group=name), kept.filter(pl.col("group") != name)
    card = page.locator(CARD_SELECTOR, has_text=name)
    expect(card.locator(".size b")).to_have_text(f"{len(members)} rows")
    expect(card.locator('[data-column="margin"] .numeric')).to_have_text(
        [f"{rows['margin'].median():.3g}" for rows in (members, kept)]
    )
    click(page, card.locator(".name"))
    expect(page.locator("#profile tr", has_text="margin").locator(".numeric")).to_have_text(
        [f"{rows['margin'].mean():.3g}" for rows in (members, others)]
    )
    page.fill("#search", "loja")
    expect(page.locator("#row-list-title")).to_contain_text(f"{90 - len(kept)} filtered out")

    expect(page).to_have_url(re.compile("q=loja"))
    page.reload()
    expect(page.get_by_label("from")).to_have_value("1200.5")
    assert get_listed_names(page) == kept["shop"].to_list()
    page.keyboard.press("Escape")
    filtered_image = page.evaluate(get_plane_image)
    for _ in range(2):
        click(page, page.locator(".filter button").first)
    assert page.locator(CARD_SELECTOR).all_inner_texts() == original_cards
    page.locator("#planes").scroll_into_view_if_needed()
    page.wait_for_function(f"image => ({get_plane_image})() !== image", arg=filtered_image)


def test_world_map_follows_the_filters(open_page):
    page = open_page(map_countries().to_html())
    page.select_option("#add-filter", label="life expectancy")
    page.keyboard.type("80")
    expected = pl.read_csv(POVERTY, infer_schema_length=None)["life expectancy"] >= 80
    shown_rows = get_attributes(page, "#world [fill]:not(.no-data)", "data-row")
    assert sorted(map(int, shown_rows)) == expected.arg_true().to_list()


def test_filtered_figures_of_a_sample_estimate_those_of_the_whole_table(open_page):
    values = np.random.default_rng(0).normal(size=(30_000, 2))
    values[:150, 1] += np.random.default_rng(1).uniform(10, 200, 150)  # Listed for certain.
    table = pl.DataFrame(values, ["a", "b"])
    page = open_page(map_table(table, som={"shape": (4, 4)}).to_html(), "#filter.1=5_")
    status = page.inner_text("#filter-status")
    assert int(re.match(r"Showing about (\d+) of 30,000", status)[1]) == pytest.approx(150, rel=0.2)
    page.get_by_label("from").fill("0")
    expect(page.locator("#filter-status")).to_contain_text("about 15,000 of 30,000")


def test_table_sorts_and_pages_the_selected_rows(open_page):
    page = open_page(map_shops().to_html())
    table = make_shops()

    def sort_by(column_name):
        header = page.locator("#row-table th", has_text=column_name)
        click(page, header)
        assert header.evaluate("header => header.matches(':hover')")
        return get_listed_names(page, "#row-table")

    def get_sorted_names(rows, column_name, descending=False):
        rows = rows.sort(column_name, descending=descending, nulls_last=True, maintain_order=True)
        return rows["shop"].to_list()

    assert sort_by("opened") == get_sorted_names(table, "opened")[:50]
    assert sort_by("rent") == get_sorted_names(table, "rent")[:50]
    assert sort_by("rent") == get_sorted_names(table, "rent", descending=True)[:50]
    click(page, "#next-page")
    assert get_listed_names(page, "#row-table") == get_sorted_names(table, "rent", True)[50:]
    assert sort_by("rent") == table["shop"].head(50).to_list()
    name = map_shops().summary["groups"][0]["name"]
    click(page, page.locator(f"{CARD_SELECTOR} .name").first)
    expected = get_sorted_names(table.filter(map_shops().rows["group"] == name), "visits")
    assert sort_by("visits") == expected
    assert pl.read_csv(download_file(page, "#export-table"))["shop"].to_list() == expected
    click(page, page.locator("#row-table [data-row]").nth(3))
    page.mouse.move(0, 0)
    expect(page.locator("#focus-title")).to_have_text(expected[3])
    assert get_listed_names(page, "#row-table") == expected
