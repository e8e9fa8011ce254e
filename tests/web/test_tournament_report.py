import pytest
from playwright.sync_api import expect

from tests.support.commands import madang


@pytest.mark.long
def test_the_report_fits_a_phone_and_opens_its_replays(page, tmp_path):
    bots = ("house:random", "house:basic@name=<b>bold</b>")
    flags = ("-o", "rounds=1", "-n", 12, "--seed", 1, "--jobs", 1)
    madang("tournament", "no-thanks", *bots, *flags, "--html", tmp_path / "report.html")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".standings tbody th")).to_have_text(["house/basic@name=<b>bold</b>", "house/random"])
    expect(page.locator(".meetings small")).to_have_text(["12", "12"])
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(links := page.locator(".replays a[href]")).to_have_count(4)
    match = links.first.get_attribute("data-match")
    with page.expect_popup() as opened:
        links.first.click()
    expect(opened.value.locator("main")).to_contain_text(match)
    expect(opened.value.locator("#viewer")).to_contain_text("house/random")
