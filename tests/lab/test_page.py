"""End-to-end tests of each bench in Chromium."""

import re

import pytest
from playwright.sync_api import expect
from support.samples import make_shops

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)  # The first run of a bench compiles its kernels.


@pytest.fixture
def open_bench(open_page, lab_url):
    def open_bench(fragment):
        page = open_page(lab_url, f"#lang=en&bench={fragment}")
        expect(page.locator("#bench")).to_have_attribute("aria-busy", "false")
        return page

    return open_bench


def play_until_done(page):
    page.select_option("#speed", index=page.locator("#speed option").count() - 1)
    page.click("#play")
    expect(page.locator("#play")).to_be_disabled()
    expect(page.locator("#error")).to_be_empty()


def convert_to_viewport(page, x, y):
    """Convert coordinates in [-1, 1] on the first drawable panel to viewport pixels."""
    box = page.locator("canvas.drawable").first.bounding_box()
    return box["x"] + box["width"] * (x + 1) / 2, box["y"] + box["height"] * (1 - y) / 2


def click_points(page, *points):
    for point in points:
        page.mouse.click(*convert_to_viewport(page, *point))


def read_number(page, pattern):
    return float(re.search(pattern, page.inner_text("#notes"))[1])


def test_threshold_changes_the_truth_table_and_survives_a_reload(open_bench):
    page = open_bench("neuron")
    expect(page.locator("#notes td:last-child")).to_have_text(list("0001"))
    page.fill('[name="threshold"]', "0.5")
    expect(page.locator("#notes td:last-child")).to_have_text(list("0111"))
    page.reload()
    page.click("#language")
    expect(page.locator("#controls")).to_contain_text("Limiar0.5")


def test_perceptron_learns_drawn_points_and_reports_xor_as_inseparable(open_bench):
    page = open_bench("perceptron")
    page.click("#step")
    expect(page.locator("#notes")).to_contain_text("S = w · x")
    expect(page.locator("#steps")).to_have_text("Step 2")
    click_points(page, (-0.5, 0.5))
    page.select_option('[name="pen"]', "orange")
    click_points(page, (0.5, -0.5))
    expect(page.locator("#snippet")).to_contain_text(re.compile(r"-0\.5, 1\]"))
    page.click("#step")
    play_until_done(page)
    expect(page.locator("#notes")).to_contain_text("Accuracy: 100%")
    page.select_option('[name="data"]', "xor")
    expect(page.locator("#notes")).to_contain_text("not linearly separable")


def test_multilayer_network_learns_xor(open_bench):
    page = open_bench("multilayer&data=xor")
    play_until_done(page)
    expect(page.locator("#notes")).to_contain_text("Test accuracy: 100%")


def test_drawn_triangle_produces_three_half_planes(open_bench):
    page = open_bench("regions")
    click_points(page, (-0.5, -0.5), (0.5, -0.5), (0, 0.5))
    expect(page.locator("#notes")).to_have_text("Half-planes: 3. Convex parts: 1.")


def test_training_reduces_the_quantization_error_and_reset_restarts(open_bench):
    page = open_bench("organising")
    assert read_number(page, r"distance (\d\.\d+)") > 0.3
    play_until_done(page)
    assert read_number(page, r"distance (\d\.\d+)") < 0.09
    page.click("#reset")
    expect(page.locator("#steps")).to_have_text("Step 1")


def test_dragging_draws_a_stroke_and_selects_it_as_the_data(open_bench):
    page = open_bench("organising")
    page.mouse.move(*convert_to_viewport(page, -0.5, 0))
    page.mouse.down()
    page.mouse.move(*convert_to_viewport(page, 0.5, 0), steps=4)
    page.mouse.up()
    expect(page.locator('[name="data"]')).to_have_value("drawn")
    expect(page.locator("#snippet")).to_contain_text(re.compile(r"\[(\[[^\]]+, 0\](, )?){5}\]"))


def test_dragging_rotates_a_3d_panel(open_bench):
    canvas = open_bench("organising&data=sphere").locator("canvas").first
    initial_image = canvas.screenshot()
    canvas.drag_to(canvas, source_position={"x": 50, "y": 50}, target_position={"x": 150, "y": 80})
    assert canvas.screenshot() != initial_image


def test_lvq_reaches_90_percent_accuracy(open_bench):
    page = open_bench("prototypes")
    play_until_done(page)
    expect(page.locator("#notes")).to_contain_text(re.compile("Accuracy: (9.|100)%"))


def test_controls_are_visible_only_for_their_model(open_bench):
    page = open_bench("prototypes")
    expect(page.locator('[name="vigilance"]')).to_be_hidden()
    page.select_option('[name="model"]', "ARTMAP")
    expect(page.locator('[name="vigilance"]')).to_be_visible()
    expect(page.locator('[name="rate"]')).to_be_hidden()


def test_higher_vigilance_creates_more_categories(open_bench):
    category_counts = []
    for vigilance in 0.5, 0.9:
        page = open_bench(f"prototypes&model=Fuzzy+ART&vigilance={vigilance}")
        play_until_done(page)
        category_counts.append(read_number(page, r"Prototypes: (\d+)"))
    assert category_counts[1] > 5 * category_counts[0]


def test_drawn_pattern_is_recalled(open_bench):
    page = open_bench("memory")
    click_points(page, (0, 0), (0.5, 0.5))
    expect(page.locator("#snippet")).to_contain_text(re.compile(r"'AXTO', \[\d+, \d+\]"))
    expect(page.locator("#notes")).to_contain_text("85%")
    play_until_done(page)
    expect(page.locator("#notes")).to_contain_text("100%")


def test_string_is_corrected_and_an_invalid_rule_is_reported_as_text(open_bench):
    page = open_bench("grammar")
    expect(page.locator("#notes")).to_contain_text("is in the language")
    page.fill('[name="string"]', "cadacad")
    expect(page.locator("#notes")).to_contain_text("The nearest string is cadacada")
    page.fill('[name="rules"]', "S -> <img>")
    expect(page.locator("#error")).to_contain_text(re.compile("Line 1.*<img>"))


def test_uploaded_table_opens_in_the_explorer(open_page, lab_url, tmp_path):
    page, path = open_page(lab_url, "#lang=en&bench=data"), tmp_path / "shops.csv"
    path.write_text("")
    page.set_input_files("#file", path)
    expect(page.locator("#error")).to_contain_text("empty")
    make_shops().write_csv(path)
    page.set_input_files("#file", path)
    explorer = page.frame_locator("#explorer")
    expect(explorer.locator("h1")).to_have_text("shops.csv")
    explorer.locator("#map polygon").nth(2).click()
    expect(explorer.locator("#focus-title")).to_have_text("Cell 2")
