"""The files that the explorer exports, in Chromium."""

import csv
import io
import tomllib
from itertools import combinations
from xml.etree import ElementTree

import matplotlib.image
import polars as pl
import pytest
from playwright.sync_api import expect
from support.explorer import (
    CARD_SELECTOR,
    CELL_SELECTOR,
    click,
    download_file,
    get_fill_colors,
    make_monthly_sales,
    map_shops,
    move_pointer,
    rename_group,
)
from support.samples import make_shops

from nervura import apply_table, map_table

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")]
MARKUP = '</script><img src="x" onerror="alert(1)">'


@pytest.fixture
def page(open_page):
    return open_page(map_shops().to_html())


def test_exports_reflect_the_current_state(page):
    first = map_shops().summary["groups"][0]["name"]
    rename_group(page, 0, "=Mine")
    rows = pl.read_csv(download_file(page, "#export-csv"))
    assert rows["group"].to_list() == map_shops().rows["group"].replace(first, "'=Mine").to_list()
    assert rows["rent"].to_list() == make_shops()["rent"].to_list()
    svg_root = ElementTree.fromstring(download_file(page, "#export-svg"))
    fill_colors = [cell.get("fill") for cell in svg_root.iterfind(".//{*}polygon")]
    assert fill_colors == get_fill_colors(page)
    assert "=Mine" in svg_root.itertext()
    pixels = matplotlib.image.imread(io.BytesIO(download_file(page, "#export-png")))
    assert pixels.shape[1] == 2000
    assert (pixels[..., :3].min(axis=2) < 0.9).mean() > 0.3


def test_csv_keeps_dates_codes_row_numbers_and_rare_levels(open_page):
    table = make_monthly_sales().with_columns(group=pl.format("kind {}", pl.int_range(96) % 33))
    page = open_page(map_table(table, name="shop").to_html())
    rows = pl.read_csv(download_file(page, "#export-csv"))
    assert rows["row"].to_list() == list(range(1, 97))
    assert rows.drop("group").rename({"group (input)": "group"}).select(table.columns).equals(table)


def test_long_group_names_do_not_overlap_in_the_exported_image(page, open_page):
    names = ["W" * 120, "Wholesale and mail order " * 4 + "customers", "Short"]
    for group, name in enumerate(names):
        rename_group(page, group, name)
    page = open_page(download_file(page, "#export-svg").decode())
    image = page.locator("body > svg").bounding_box()
    labels = page.locator("body > svg > text")
    assert "".join(labels.all_text_contents()).endswith("".join(names))
    boxes = [label.bounding_box() for label in labels.all()]
    for axis, size in ("x", "width"), ("y", "height"):
        assert max(box[axis] + box[size] for box in boxes) <= image[axis] + image[size]
    for a, b in combinations(boxes, 2):
        assert a["x"] + a["width"] <= b["x"] or a["y"] + a["height"] <= b["y"]


def test_saved_page_keeps_the_group_count_and_names_and_can_be_saved_again(page, open_page):
    rename_group(page, 1, "Visible without scripts")
    click(page, "#group-count label:has(input[value='4'])")
    rename_group(page, 0, MARKUP)
    names = page.locator(f"{CARD_SELECTOR} .name").all_text_contents()
    assert names[0] == MARKUP
    copy = open_page(download_file(page, "#export-page").decode())
    expect(copy.locator(f"{CARD_SELECTOR} .name")).to_have_text(names)
    expect(copy.locator("#coloring option")).to_have_count(page.locator("#coloring option").count())
    rename_group(copy, 3, "Again")
    html = download_file(copy, "#export-page").decode()
    expect(open_page(html).locator("#legend > span")).to_have_text([*names[:3], "Again"])
    static_page = open_page(html, java_script_enabled=False)
    expect(static_page.locator(f"{CARD_SELECTOR} .name").nth(1)).to_have_text(
        "Visible without scripts"
    )


def test_exported_config_carries_the_names_to_the_model_and_to_new_rows(page, open_page, tmp_path):
    click(page, "#group-count label:has(input[value='4'])")
    rename_group(page, 2, 'São "Premium" \\ #1')
    names = page.locator(f"{CARD_SELECTOR} .name").all_text_contents()
    config_path = tmp_path / "config.toml"
    config_path.write_bytes(download_file(page, "#export-config"))
    rerun = map_table(make_shops(), config=config_path)
    assert [group["name"] for group in rerun.summary["groups"]] == names
    assert 'São "Premium" \\ #1' in apply_table(rerun.model, make_shops(seed=1)).rows["group"]

    rerun_page = open_page(rerun.to_html())
    rename_group(rerun_page, 2, "Renamed twice")
    renames = tomllib.loads(download_file(rerun_page, "#export-config").decode())["groups"]["names"]
    original_renames = tomllib.loads(config_path.read_text("utf-8"))["groups"]["names"]
    assert list(renames) == list(original_renames)
    assert list(renames.values()) == [*names[:2], "Renamed twice", names[3]]


def test_group_cannot_take_the_name_of_another(page):
    names = page.locator(f"{CARD_SELECTOR} .name").all_text_contents()
    rename_group(page, 0, names[1])
    expect(page.locator(".card input:invalid")).to_be_focused()
    click(page, "h1")
    expect(page.locator(f"{CARD_SELECTOR} .name")).to_have_text(names)


def test_markup_and_formulas_in_the_table_are_escaped(open_page):
    table = (
        make_shops()
        .rename({"staff": MARKUP})
        .with_columns(
            shop=pl.format("=1+{}{}", pl.int_range(90), pl.lit(MARKUP)),
            region=pl.col("region") + MARKUP,
        )
    )
    page = open_page(map_table(table, name="shop").to_html(), "#row=8&color=c4&filter.4=")
    expect(page.locator("#focus-title")).to_have_text(f"=1+7{MARKUP}")
    move_pointer(page, page.locator(CELL_SELECTOR).first)
    expect(page.locator("img")).to_have_count(0)
    header, first, *_ = csv.reader(
        io.StringIO(download_file(page, "#export-csv").decode("utf-8-sig"))
    )
    assert MARKUP in header
    assert first[0] == f"'=1+0{MARKUP}"
    assert f"East{MARKUP}" in ElementTree.fromstring(download_file(page, "#export-svg")).itertext()
