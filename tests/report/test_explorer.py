"""Selection, search and colorings in the explorer, in Chromium."""

import re

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from support.explorer import (
    CARD_SELECTOR,
    CELL_SELECTOR,
    click,
    get_attributes,
    get_fill_colors,
    get_listed_names,
    make_monthly_sales,
    map_countries,
    map_shops,
    move_pointer,
    rank_units_by_hits,
    rename_group,
)
from support.samples import make_shops

from nervura import apply_table, map_table

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")]


@pytest.fixture
def page(open_page):
    return open_page(map_shops().to_html())


@pytest.mark.parametrize("action", [move_pointer, click])
def test_focusing_a_unit_updates_every_view(page, action):
    unit = rank_units_by_hits(map_shops())[0]
    members = map_shops().rows.filter(unit=unit)
    page.set_viewport_size({"width": 1280, "height": 4000})
    action(page, page.locator(CELL_SELECTOR).nth(unit))
    expect(page.locator("#focus-title")).to_have_text(f"Cell {unit}")
    assert get_listed_names(page) == members["shop"].to_list()
    expect(page.locator(".card.current .name")).to_have_text(members["group"][0])
    mean_staff = (
        make_shops().filter(pl.col("shop").is_in(members["shop"].to_list()))["staff"].mean()
    )
    expect(page.locator('.plane[data-key="c0"] .value')).to_have_text(f"{mean_staff:.3g}")
    page.mouse.move(0, 0)
    expect(page.locator("#focus-title")).to_have_text(
        f"Cell {unit}" if action is click else "The whole table"
    )


@pytest.mark.parametrize("action", [move_pointer, click])
def test_focusing_a_group_updates_the_list_and_the_profile(page, action):
    name = map_shops().summary["groups"][1]["name"]
    action(page, page.locator(f"{CARD_SELECTOR} .name").nth(1))
    expect(page.locator("#focus-title")).to_have_text(name)
    assert get_listed_names(page) == map_shops().rows.filter(group=name)["shop"].to_list()
    expect(page.locator("#map .focused")).to_have_count(1)


def test_selected_units_are_compared_with_the_other_units(page):
    units = rank_units_by_hits(map_shops())[:3]
    click(page, page.locator(CELL_SELECTOR).nth(units[0]))
    page.keyboard.down("Shift")
    click(page, page.locator(CELL_SELECTOR).nth(units[1]))
    page.keyboard.up("Shift")
    click(page, "#multi-select")
    click(page, page.locator(CELL_SELECTOR).nth(units[2]))
    page.mouse.move(0, 0)
    expect(page.locator("#focus-title")).to_have_text("3 cells")
    is_selected = map_shops().rows["unit"].is_in(units)
    means = [
        f"{make_shops()['margin'].filter(mask).mean():.3g}" for mask in (is_selected, ~is_selected)
    ]
    expect(page.locator("#profile tr", has_text="margin").locator(".numeric")).to_have_text(means)
    click(page, "#clear-selection")
    expect(page.locator("#focus-title")).to_have_text("The whole table")


def test_colorings_are_distinct_and_a_component_plane_selects_one(page):
    keys = get_attributes(page, "#coloring option", "value")
    assert {"group", "similarity", "density", "score", "umatrix", "c0", "c4"} <= set(keys)
    colors_by_key = {}
    for key in keys:
        page.select_option("#coloring", key)
        colors_by_key[key] = tuple(get_fill_colors(page))
    assert len(set(colors_by_key.values())) == len(keys)
    click(page, '.plane[data-key="c1"]')
    assert tuple(get_fill_colors(page)) == colors_by_key["c1"]


def test_search_ignores_case_and_diacritics_and_selects_a_row(page):
    page.fill("#search", "SAO loja 7")
    assert get_listed_names(page)[:2] == ["São Loja 7", "São Loja 70"]
    page.press("#search", "Enter")
    expect(page.locator("#focus-title")).to_have_text("São Loja 7")
    expect(page.locator("#row-details")).to_contain_text("unusual: staff is 75, expected about")
    expect(page.locator(".neighbors li")).to_have_count(5)
    expect(page.locator(".neighbors li").first).to_contain_text("against 75")
    nearest = page.locator(".neighbors button").first
    name = nearest.text_content().removesuffix("unusual")
    click(page, nearest)
    expect(page.locator("#focus-title")).to_have_text(f"{name}")


def test_url_restores_the_group_count_names_coloring_and_row(page, open_page):
    click(page, "#group-count label:has(input[value='5'])")
    expect(page.locator(CARD_SELECTOR)).to_have_count(5)
    assert len(set(get_fill_colors(page))) == 5
    rename_group(page, 0, "Ours & <theirs>")
    page.select_option("#coloring", "c2")
    click(page, page.locator("#unusual table button", has_text="São Loja 7").first)
    expect(page).to_have_url(re.compile("row=8"))
    restored_page = open_page(map_shops().to_html(), page.url[page.url.index("#") :])
    expect(restored_page.locator(f"{CARD_SELECTOR} .name").first).to_have_text("Ours & <theirs>")
    expect(restored_page.locator(CARD_SELECTOR)).to_have_count(5)
    expect(restored_page.locator("#focus-title")).to_have_text("São Loja 7")
    assert get_fill_colors(restored_page) == get_fill_colors(page)


def test_invalid_url_parameters_are_ignored(open_page):
    page = open_page(
        map_shops().to_html(),
        "#k=99&color=nope&cells=-1.9999.x&group=8&row=1e9&filter.99=1&filter.0=x_&filter.4=7&sort=z&time=3",
    )
    expect(page.locator("#focus-title")).to_have_text("The whole table")
    expect(page.locator(CARD_SELECTOR)).to_have_count(3)


def test_dated_rows_have_a_timeline_and_a_trajectory(page):
    expect(page.locator("#timeline circle")).to_have_count(90)
    threshold_y = float(page.get_attribute("#timeline .threshold", "y1"))
    marker_ys = page.eval_on_selector_all(
        "#timeline circle", "circles => circles.map(circle => circle.cy.baseVal.value)"
    )
    assert (
        sum(y < threshold_y for y in marker_ys)
        == page.locator("#timeline .above-threshold").count()
        > 0
    )
    click(page, "#show-trajectory")
    expect(page.locator("#map .trajectory")).to_have_count(1)
    click(page, '#timeline [data-row="7"]')
    expect(page.locator("#focus-title")).to_contain_text("São Loja 7")


def test_world_map_uses_the_current_coloring_and_selects_a_country(open_page):
    page = open_page(map_countries().to_html())
    row = map_countries().rows["country"].index_of("Brazil")
    brazil = page.locator(f'#world [data-row="{row}"]')
    group_name = map_countries().rows["group"][row]
    card = page.locator(CARD_SELECTOR, has=page.get_by_role("button", name=group_name, exact=True))
    assert card.get_attribute("style") == f"--group: {brazil.get_attribute('fill')}"
    page.select_option("#coloring", "similarity")
    assert brazil.get_attribute("fill") == get_fill_colors(page)[map_countries().rows["unit"][row]]
    move_pointer(page, brazil)
    expect(page.locator("#focus-title")).to_have_text("Brazil")
    click(page, brazil)
    expect(page.locator("#focus-title")).to_have_text("Brazil")
    expect(page.locator("#unmatched")).to_contain_text("Atlantis")


def test_keyboard_selects_and_clears_units(page):
    page.focus("#map")
    for key in "ArrowRight", "ArrowRight", "ArrowDown", "Enter", "ArrowRight", "Shift+Enter":
        page.keyboard.press(key)
    unit = 1 + map_shops().summary["map"]["shape"][1]
    expect(page).to_have_url(re.compile(rf"#cells={unit}\.{unit + 1}$"))
    page.keyboard.press("Escape")
    expect(page.locator("#focus-title")).to_have_text("The whole table")


def test_dark_theme_applies_on_screen_but_not_in_print(open_page):
    page = open_page(map_shops().to_html(), color_scheme="dark")

    def get_text_brightness():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).color"))[0])

    assert get_text_brightness() > 180
    page.emulate_media(media="print")
    assert get_text_brightness() < 70
    expect(page.locator("#coloring")).to_be_hidden()
    expect(page.locator("#map")).to_be_visible()


def test_groups_and_map_are_visible_without_javascript(open_page):
    page = open_page(map_shops().to_html(), java_script_enabled=False)
    expect(page.locator(f"{CARD_SELECTOR} .name")).to_have_text(
        [group["name"] for group in map_shops().summary["groups"]]
    )
    expect(page.locator("#map")).to_be_visible()
    expect(page.locator("#search")).to_be_hidden()
    assert len(set(get_fill_colors(page))) == 3


def test_two_reports_in_a_notebook_have_independent_state(open_page):
    page = open_page(f"<!doctype html>{map_shops()._repr_html_()}{map_countries()._repr_html_()}")
    first, second = (page.frame_locator("iframe").nth(i) for i in range(2))
    first.locator(CELL_SELECTOR).nth(2).click()
    expect(first.locator("#focus-title")).to_have_text("Cell 2")
    expect(second.locator("#focus-title")).to_have_text("The whole table")
    expect(second.locator("#world")).to_be_visible()


def test_applied_model_keeps_its_map_and_reports_drift(open_page, page):
    applied_page = open_page(
        apply_table(map_shops().model, make_shops(seed=1).filter(region="East")).to_html()
    )
    expect(applied_page.locator("#drift h2")).to_have_text("The new rows have drifted")
    assert get_fill_colors(applied_page) == get_fill_colors(page)
    assert len(get_listed_names(applied_page)) == 30


def test_search_finds_names_codes_and_dates_and_yields_to_a_clicked_cell(open_page):
    result = map_table(make_monthly_sales(), name="shop")
    page = open_page(result.to_html())
    months = [f"2021-{month:02}-01" for month in range(1, 13)]

    def search(query):
        page.fill("#search", query)
        return get_listed_names(page)

    assert search(" shop  d")[:13] == [f"Shop D · {month}" for month in months] + [
        "Shop D East · 2021-01-01"
    ]
    assert search("o'brien's") == search("O’BRIEN") == [f"O’Brien’s · {month}" for month in months]
    assert search("rx–7037") == ["Shop A · 2021-02-01"]
    assert search("2021-03-01") == search("1 Mar 2021") != []
    assert len(search("2021-03")) == 8
    assert search("shop b 2021-11") == ["Shop B · 2021-11-01"]
    unit = rank_units_by_hits(result)[0]
    click(page, page.locator(CELL_SELECTOR).nth(unit))
    expect(page.locator("#search")).to_have_value("")
    expected = np.flatnonzero(result.rows["unit"] == unit).astype(str).tolist()
    assert get_attributes(page, "#row-list button", "data-row") == expected


def test_neighbors_are_described_only_by_the_columns_that_were_compared(open_page):
    table = make_shops().with_columns(region=pl.format("Zone {}", pl.int_range(90) % 7))
    page = open_page(map_table(table, categories="show").to_html(), "#row=20")
    expect(page.locator(".neighbors li")).to_have_count(5)
    expect(page.locator(".neighbors")).not_to_contain_text("region")
    click(page, "#row-values summary")
    expect(page.locator(".neighbor-values tr", has_text="region")).to_contain_text("Zone 5")
    expect(page.locator(".neighbor-values tr:has-text('region') .different")).to_have_count(0)


def test_bar_agrees_with_the_means_beside_it_on_a_log_scale(open_page):
    rng, sides = np.random.default_rng(0), np.arange(2000) % 2
    # The first side has the higher mean, and the lower mean logarithm.
    amounts = rng.lognormal(np.array([3, 4.5])[sides], np.array([2.5, 0.3])[sides])
    columns = {name: rng.normal(9 * sides) for name in "abc"}
    result = map_table(
        pl.DataFrame({"amount": amounts, **columns}), groups=2, scales={"amount": "log"}
    )
    page = open_page(result.to_html(), "#group=0")
    line = page.locator("#profile tr", has_text="amount")
    here, rest = (
        float(text.replace(",", "")) for text in line.locator(".numeric").all_inner_texts()
    )
    effect_size = float(line.locator(".effect-bar").get_attribute("style").split(":")[1])
    assert effect_size * (here - rest) > 0


def test_report_without_rows_shows_a_true_mean_or_none(open_page):
    table = make_shops(400)
    result = map_table(table, with_rows=False)
    page = open_page(result.to_html())
    expect(page.locator("#search, #export-csv, #timeline, #add-filter")).to_have_count(0)
    largest, *_, smallest = rank_units_by_hits(result)
    click(page, page.locator(CELL_SELECTOR).nth(largest))
    means = table.filter(result.rows["unit"] == largest)["margin"].mean(), table["margin"].mean()
    expect(page.locator("#profile tr", has_text="margin").locator(".numeric")).to_have_text(
        [f"{mean:.3g}" for mean in means]
    )
    click(page, page.locator(CELL_SELECTOR).nth(smallest))
    expect(page.locator("#profile")).to_contain_text("1 row, <1% of the table")
    expect(page.locator("#profile")).to_contain_text("fewer than 5 rows")
    expect(page.locator("#profile table")).to_have_count(0)
    click(page, page.locator(f"{CARD_SELECTOR} .name").first)
    expect(page.locator("#profile tr", has_text="margin")).to_be_visible()
