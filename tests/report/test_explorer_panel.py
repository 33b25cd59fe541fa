"""The explorer's time slider, paths and moves for a panel, in Chromium."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from support.explorer import (
    CELL_SELECTOR,
    click,
    get_attributes,
    get_listed_names,
    map_country_panel,
    move_pointer,
    rename_group,
)

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")]
BRAZIL_SELECTOR = '#world [data-candidate-rows$=" 0"]'


@pytest.fixture
def page(open_page):
    return open_page(map_country_panel().to_html())


def drag_slider(page, year):
    """Drag from the slider's center to `year`. Fail if the slider moves under the pointer."""
    move_pointer(page, "#period")
    box = page.locator("#period").bounding_box()
    page.mouse.down()
    x = box["x"] + box["width"] * (year - 2000) / 10
    page.mouse.move(x, box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()
    expect(page.locator("#period-label")).to_have_text(str(year))
    assert page.locator("#period").bounding_box() == box


def test_slider_drives_the_world_map_the_lists_and_the_moves(page):
    result = map_country_panel()
    rename_group(page, result.model.group_names.index(result.rows["group"][0]), "Low")
    assert get_listed_names(page, "#moves") == result.moves["country"].to_list() == ["Brazil"]
    expect(page.locator("#moves td").nth(1)).to_have_text("Low 2000")
    latest_color = page.get_attribute(BRAZIL_SELECTOR, "fill")

    drag_slider(page, 2003)
    names = result.rows.filter(year=2003)["country"]
    assert get_listed_names(page) == [f"{name} · 2003" for name in names]
    assert page.get_attribute(BRAZIL_SELECTOR, "fill") != latest_color
    expect(page.locator("#world [data-row]")).to_have_count(11)
    expect(page.locator("#moves-status")).to_have_text("0 of 11 changed group in 2003.")

    drag_slider(page, 2005)
    assert page.get_attribute(BRAZIL_SELECTOR, "fill") == latest_color
    assert get_listed_names(page, "#moves") == ["Brazil"]
    expect(page.locator("#moves td").nth(1)).to_have_text("Low 2004")
    expect(page).to_have_url(re.compile("time=2005"))
    page.reload()
    expect(page.locator("#period-label")).to_have_text("2005")


def test_path_visits_the_entity_s_cells_and_the_selection_follows_the_slider(page):
    click(page, BRAZIL_SELECTOR)
    page.mouse.move(0, 0)
    expect(page.locator("#focus-title")).to_have_text("Brazil · 2009")

    def parse_points(text):
        return np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", text), float)

    cells = get_attributes(page, CELL_SELECTOR, "points")
    units = map_country_panel().rows.filter(country="Brazil")["unit"]
    centers = np.array([parse_points(cells[unit]).mean(axis=0) for unit in units])
    assert parse_points(page.get_attribute("#map .trajectory", "d")) == pytest.approx(
        centers, abs=1
    )
    drag_slider(page, 2002)
    expect(page.locator("#focus-title")).to_have_text("Brazil · 2002")
    marker = parse_points(page.get_attribute("#map .trajectory-current", "d"))
    assert marker[0] == pytest.approx(centers[2], abs=1)


def test_burst_of_changes_writes_the_url_rarely_and_ends_with_the_last(page):
    immediate_write_count = page.evaluate(
        """() => {
          let count = 0;
          const replaceState = history.replaceState.bind(history);
          history.replaceState = (...parameters) => { count++; replaceState(...parameters); };
          const slider = document.querySelector("#period");
          for (const value of [...Array(300).fill(1), 7]) {
            slider.value = value;
            slider.dispatchEvent(new Event("input"));
          }
          return count;
        }"""
    )
    assert immediate_write_count < 100  # Safari's limit for 30 seconds.
    expect(page).to_have_url(re.compile("time=2007"))
