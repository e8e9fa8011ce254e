import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from madang_ladder.web.offline import render
from tests.support.toolchains import require

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PATIENCE_MS = 45_000


# Playwright keeps an event loop running, so it must be gone before another module's async tests begin.
@pytest.fixture(scope="module")
def browser():
    require("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """Fails the test on any console error, and on any request beyond the site or the file that was opened first."""
    context = browser.new_context(reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    faults, urls = [], []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    context.close()
    assert faults == []
    assert len({tuple(url.split("/")[:3]) for url in urls if not url.startswith("data:")}) == 1


@pytest.fixture
def show(page, tmp_path):
    """Opens a record's offline file."""

    def show(record, address="", **more):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.html"
        path.write_text(render(record, **more), encoding="utf-8")
        page.goto(path.as_uri() + address)
        expect(page.locator(".board > *")).to_be_visible()

    return show
