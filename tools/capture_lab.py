"""Capture the images of docs/lab.md: `python tools/capture_lab.py [WIDTH HEIGHT DIRECTORY]`."""

import shutil
import sys
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

from nervura.lab.benches import BENCHES
from nervura.lab.server import LabServer

width, height, output_directory = sys.argv[1:] or (
    1366,
    700,
    Path(__file__).parents[1] / "docs" / "images",
)
server = LabServer()
threading.Thread(target=server.serve_forever, daemon=True).start()
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for name, bench in BENCHES.items():
        page = browser.new_page(viewport={"width": int(width), "height": int(height)})
        page.goto(f"{server.url}#bench={name}" + "&data=two+rings" * (name == "organising"))
        page.wait_for_selector('#bench[aria-busy="false"]')
        if bench.speeds:
            page.click("#play")
            page.wait_for_timeout(5000 if bench.default_speed > 1 else 600)
        page.screenshot(path=Path(output_directory, f"lab-{name}.png"))
        page.close()
