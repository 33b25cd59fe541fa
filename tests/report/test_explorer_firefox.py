"""The explorer's main interactions, in Firefox."""

import io
import tomllib

import matplotlib.image
import polars as pl
import pytest
from marionette_driver.keys import Keys
from support.explorer import (
    CARD_SELECTOR,
    CELL_SELECTOR,
    map_country_panel,
    map_shops,
    rank_units_by_hits,
)
from support.firefox import Firefox
from support.samples import make_shops

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")]


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    browser = Firefox(tmp_path_factory.mktemp("firefox"))
    yield browser
    browser.close()


def get_linked_rows(firefox, selector):
    texts = firefox.read_property(f"{selector} [data-row]")
    return [text.removesuffix("unusual") for text in texts]


def test_search_selection_filter_and_sorting(firefox):
    firefox.open(map_shops().to_html())
    firefox.click("#search")
    firefox.type("loja 42")
    firefox.click("#row-list button")
    assert firefox.read_property("#row-list [aria-current]") == ["São Loja 42"]
    neighbor = get_linked_rows(firefox, ".neighbors")[1]
    firefox.click(".neighbors button", 1)
    assert firefox.read_property("#focus-title") == [neighbor]

    unit = rank_units_by_hits(map_shops())[0]
    firefox.click(CELL_SELECTOR, unit)
    members = map_shops().rows.filter(unit=unit)["shop"].to_list()
    assert get_linked_rows(firefox, "#row-list") == members
    firefox.click("#clear-selection")

    firefox.find("#add-filter option[value='2']").click()
    firefox.type("12")
    firefox.click("#row-table th[data-key='c3']")
    expected = make_shops().filter(pl.col("margin") >= 12).sort("visits", maintain_order=True)
    assert get_linked_rows(firefox, "#row-table") == expected["shop"].to_list()


def test_renaming_and_exports(firefox):
    firefox.open(map_shops().to_html())
    firefox.click(f"{CARD_SELECTOR} .rename")
    firefox.type("Premium" + Keys.ENTER)
    assert "Premium" in pl.read_csv(firefox.download("#export-csv", "table-rows.csv"))["group"]
    config = tomllib.loads(firefox.download("#export-config", "config.toml").decode())
    assert config["groups"]["names"][map_shops().model.group_names[0]] == "Premium"
    pixels = matplotlib.image.imread(io.BytesIO(firefox.download("#export-png", "table-map.png")))
    assert (pixels[..., :3].min(axis=2) < 0.9).mean() > 0.3
    firefox.open(firefox.download("#export-page", "table-report.html").decode())
    assert firefox.read_property("#legend > span")[0] == "Premium"


def test_time_slider_and_path(firefox):
    firefox.open(map_country_panel().to_html())
    firefox.click("#moves [data-row]")
    assert firefox.read_property("#map .overlay text") == ["2000", "2009"]
    firefox.drag("#period", -firefox.find("#period").rect["width"] // 2)
    assert firefox.read_property("#period-label, #focus-title") == ["2000", "Brazil · 2000"]
