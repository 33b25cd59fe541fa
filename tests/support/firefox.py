"""A minimal driver for the system's Firefox, over Marionette.

Playwright drives only its own patched build, and its WebDriver BiDi mode needs commands that
Firefox ESR lacks.
"""

import os
import shutil
import time

from marionette_driver import Wait
from marionette_driver.marionette import Marionette

from support.explorer import PAUSE_MS

TIMEOUT_SECONDS = 30


class Firefox:
    """A headless Firefox that keeps its profile, pages and downloads in `directory`."""

    def __init__(self, directory):
        executable_path = (
            os.environ.get("NERVURA_FIREFOX")
            or shutil.which("firefox-esr")
            or shutil.which("firefox")
        )
        assert executable_path, "Firefox was not found. Add it to PATH, or set NERVURA_FIREFOX."
        self._directory = directory
        self._client = Marionette(
            bin=executable_path,
            port=0,
            headless=True,
            workspace=str(directory),
            gecko_log=str(directory / "gecko.log"),
            prefs={
                "browser.download.folderList": 2,  # The directory below.
                "browser.download.dir": str(directory),
                "browser.download.alwaysOpenPanel": False,
            },
        )
        self._client.start_session()
        self._client.set_window_rect(width=1366, height=768)

    def close(self):
        self._client.quit(in_app=False)
        self._client.cleanup()

    def open(self, html):
        path = self._directory / f"page-{time.monotonic_ns()}.html"
        path.write_bytes(html.encode())
        self._client.navigate(path.as_uri())

    def find(self, selector, index=0):
        return self._client.find_elements("css selector", selector)[index]

    def read_property(self, selector, name="textContent"):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e[arguments[1]])"
        return self._client.execute_script(script, [selector, name])

    def _make_pointer_actions(self, element):
        self._client.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", [element])
        actions = self._client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        return actions.pointer_move(0, 0, duration=PAUSE_MS, origin=element).pause(PAUSE_MS)

    def click(self, selector, index=0):
        """Move, pause, press, pause and release. Fail if the target has left the pointer."""
        element = self.find(selector, index)
        self._make_pointer_actions(element).perform()
        assert self._client.execute_script("return arguments[0].matches(':hover')", [element])
        actions = self._client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        actions.pointer_down().pause(PAUSE_MS).pointer_up().perform()

    def drag(self, selector, x_offset):
        """Press at the center of an element, and release `x_offset` pixels to its right."""
        actions = self._make_pointer_actions(self.find(selector)).pointer_down()
        actions.pointer_move(x_offset, 0, duration=200, origin="pointer").pointer_up().perform()

    def type(self, text):
        self._client.actions.sequence("key", "keyboard").send_keys(text).perform()

    def download(self, selector, file_name):
        self.click(selector)
        path = self._directory / file_name
        # Firefox creates an empty file, and replaces it when the download is complete.
        return Wait(self._client, TIMEOUT_SECONDS).until(
            lambda _: path.exists() and path.read_bytes()
        )
