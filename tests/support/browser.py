"""Playwright fixtures for the tests that run in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

DEFAULT_VIEWPORT = {"width": 1280, "height": 900}


@pytest.fixture(scope="module")
def browser():
    executable_path = os.environ.get("NERVURA_CHROMIUM") or shutil.which("chromium")
    assert executable_path, "Chromium was not found. Add it to PATH, or set NERVURA_CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable_path)


def record_page_errors(page, allowed_url, errors):
    """Append exceptions, dialogs, console problems and requests for other URLs to `errors`."""

    def handle_dialog(dialog):
        errors.append(dialog.message)
        dialog.dismiss()

    def handle_console_message(message):
        if message.type in ("error", "warning"):
            errors.append(message.text)

    def handle_request(request):
        if not request.url.startswith((allowed_url, "data:", "blob:")):
            errors.append(request.url)

    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("dialog", handle_dialog)
    page.on("console", handle_console_message)
    page.on("request", handle_request)


@pytest.fixture
def open_page(browser, tmp_path):
    """Provide a function that opens an HTML string or a loopback URL in a new browser context.

    The test fails at teardown if `record_page_errors` recorded anything.
    """
    contexts, errors = [], []

    def open_page(html_or_url, fragment="", **context_options):
        if html_or_url.startswith("http://127.0.0.1"):
            url = html_or_url
        else:
            path = tmp_path / f"page{len(contexts)}.html"
            path.write_bytes(html_or_url.encode())
            url = path.as_uri()
        contexts.append(browser.new_context(**{"viewport": DEFAULT_VIEWPORT} | context_options))
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)
        record_page_errors(page, url, errors)
        page.goto(url + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
