"""The lab's frames a second, in headless Chromium on the same cores as the server."""

import shutil
import threading

from playwright.sync_api import sync_playwright

from benchmarks.harness.output import print_header, print_row
from nervura.lab.benches import BENCHES
from nervura.lab.server import LabServer

MEASURE_FRAME_RATE = """async () => {
  const [play, times] = [document.querySelector("#play"), []];
  new MutationObserver(() => times.push(performance.now()))
    .observe(document.querySelector("#steps"), { childList: true });
  play.click();
  await new Promise((resolve) => setTimeout(resolve, 4000));
  return (1000 * (times.length - 1)) / (times.at(-1) - times[0]);
}"""


def run_suite():
    server = LabServer()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print_header("Bench, at its defaults", "Frames a second")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in (name for name, bench in BENCHES.items() if bench.speeds):
            for _ in range(2):  # The first compiles.
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.goto(f"{server.url}#bench={name}")
                page.wait_for_selector('#bench[aria-busy="false"]')
                frame_rate = page.evaluate(MEASURE_FRAME_RATE)
                page.close()
            print_row(BENCHES[name].title.en, f"{frame_rate:.0f}")
    server.request_shutdown()
