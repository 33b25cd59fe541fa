"""The explorer's layout under a mouse, a finger and a keyboard, in Chromium."""

import polars as pl
import pytest
from playwright.sync_api import expect
from support.explorer import (
    CARD_SELECTOR,
    CELL_SELECTOR,
    LAPTOP,
    PHONE,
    click,
    get_listed_names,
    map_countries,
    map_shops,
    move_pointer,
)
from support.samples import make_shops

from nervura import map_table

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")]


def test_click_selects_the_listed_row_under_the_pointer(open_page):
    page = open_page(map_countries().to_html(), **LAPTOP)
    for query, index in ("brazil", 0), ("ia", 0), ("ia", 4), ("ia", 30), ("", 7):
        page.fill("#search", query)
        names = get_listed_names(page)
        link = page.locator("#row-list button").nth(index)
        click(page, link)
        assert link.evaluate("link => link.matches(':hover')")
        page.mouse.move(0, 0)
        expect(page.locator("#focus-title")).to_have_text(names[index])
        assert get_listed_names(page) == names


def test_hovering_moves_no_part_of_the_page(open_page):
    page = open_page(map_countries().to_html(), "#row=26", **LAPTOP)
    get_layout = """() => [...document.querySelectorAll("section, .card, .plane, #map, #world")]
      .map(element => element.getBoundingClientRect())
      .map(box => box.height && [Math.round(box.top + scrollY), box.left, Math.round(box.height)])
      .concat(["#list-pane", "#details"].map(id => document.querySelector(id).offsetTop))"""
    initial_layout = page.evaluate(get_layout)
    for selector in (
        *(f"{CARD_SELECTOR} .name", f"{CARD_SELECTOR} [data-row]", CELL_SELECTOR, "#world circle"),
        *("#row-list button", ".neighbors button", "#row-table [data-row]", ".plane canvas"),
        "#unusual [data-row]",
    ):
        page.mouse.move(0, 0)  # Ends the preview, which has other rows and neighbors.
        for target in page.locator(selector).all()[:2]:
            move_pointer(page, target)
            assert page.evaluate(get_layout) == initial_layout, selector


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_results_appear_on_screen_without_scrolling(open_page, device):
    page = open_page(map_countries().to_html(), **device)
    is_phone = device is PHONE

    def activate(locator):
        return locator.tap() if is_phone else click(page, locator)

    page.fill("#search", "norway")
    expect(page.locator("#row-list button")).to_be_in_viewport(ratio=1)
    for selector, result_selector in [
        ("#row-list button", ".neighbors button"),
        (f"{CARD_SELECTOR} [data-row]", ".neighbors button"),
        (CELL_SELECTOR, "#row-list button"),
        ("#unusual [data-row]", ".neighbors button"),
    ]:
        activate(page.locator(selector).first)
        expect(page.locator("#focus-title")).to_be_in_viewport(ratio=1)
        expect(page.locator(result_selector).first).to_be_in_viewport(ratio=1)
        if is_phone:
            page.tap("#toggle-sidebar")
            expect(page.locator("#focus-title")).to_be_hidden()
    activate(page.locator("#reading-options summary"))
    page.select_option("#add-filter", "0")
    assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]


def test_keyboard_reaches_the_exports_and_follows_neighbors(open_page):
    page = open_page(map_shops().to_html())
    page.focus("#map")
    page.keyboard.press("Tab")
    expect(page.locator("#export-csv")).to_be_focused()
    page.fill("#search", "loja 1")
    for key in "ArrowDown", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#focus-title")).to_have_text("São Loja 10")
    page.keyboard.press("Tab")
    for _ in range(2):
        name = get_listed_names(page, ".neighbors")[0]
        page.keyboard.press("Enter")
        expect(page.locator("#focus-title")).to_have_text(name)
        expect(page.locator(".neighbors button").first).to_be_focused()


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_timeline_and_trajectory_labels_are_whole_and_distinct(open_page, device):
    times = pl.datetime(2021, 9, 30) + pl.duration(minutes=10 * pl.int_range(90))
    result = map_table(make_shops().with_columns(opened=times))
    page = open_page(result.to_html(), "#path=1&row=60", **device)
    labels = page.locator("#timeline text")
    expect(labels.last).to_have_text("30 Sept 2021, 14:50")
    assert len(set(labels.all_text_contents())) == labels.count()
    clipped_labels = page.eval_on_selector_all(
        "#timeline text, #map .overlay text",
        """labels => labels.filter(label => {
          const [inner, outer] = [label, label.ownerSVGElement].map(e => e.getBoundingClientRect());
          return inner.left < outer.left || inner.right > outer.right
            || inner.top < outer.top || inner.bottom > outer.bottom;
        }).map(label => label.textContent)""",
    )
    assert clipped_labels == []
