"""The main paths in Firefox, on a real server. Selenium drives it, since Playwright needs a Firefox of its own."""

import json
import re
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from tests.support.commands import madang, wait_for, write
from tests.support.proxies import CampusProxy
from tests.support.raw_bot import RawBot
from tests.support.site import Site
from tests.support.toolchains import require
from tests.web.records import random_record
from tests.web.test_site_in_a_browser import BOT

pytestmark = [pytest.mark.long, pytest.mark.timeout(300)]


class Firefox(webdriver.Firefox):
    """All but loopback goes to a proxy, which refuses it. So Firefox's own services reach no other host."""

    def __init__(self, proxy, folder):
        options = webdriver.FirefoxOptions()
        options.binary_location, options.enable_bidi = shutil.which("firefox-esr"), True
        options.add_argument("--headless")
        address = f"127.0.0.1:{proxy.port}"
        options.proxy = webdriver.Proxy({"proxyType": "manual", "httpProxy": address, "sslProxy": address})
        for name, value in {
            "network.proxy.failover_direct": False,
            "network.proxy.allow_bypass": False,
            "network.dns.disabled": True,
            "network.trr.mode": 5,  # No DNS over HTTPS either.
            "ui.prefersReducedMotion": 1,
            "browser.download.folderList": 2,
            "browser.download.dir": str(folder),
        }.items():
            options.set_preference(name, value)
        super().__init__(options, webdriver.FirefoxService(shutil.which("geckodriver")))
        self.downloads, self.errors = folder, []
        self.set_window_size(1280, 900)
        self.implicitly_wait(60)
        self.script.add_javascript_error_handler(self.errors.append)

    def find(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def press(self, name):
        """A link or a button, by its words or its label, once it is enabled."""
        named = f"normalize-space() = '{name}' or @aria-label = '{name}'"
        self.find_element(By.XPATH, f"(//a | //button[not(@disabled)])[{named}]").click()

    def type(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.innerText)"
        return self.execute_script(script, selector) or []  # A page that is being left gives None.

    def shows(self, selector, words):
        wait_for(
            lambda: any(words in text for text in self.texts(selector)), lambda: f"{words!r} in {self.texts(selector)}"
        )


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    require("firefox-esr", "geckodriver")
    with CampusProxy() as proxy, Firefox(proxy, tmp_path_factory.mktemp("downloads")) as firefox:
        yield firefox


@pytest.fixture
def firefox(running):
    """Fails the test on any error in a page's scripts."""
    running.errors.clear()
    yield running
    assert running.errors == []


@pytest.fixture(scope="module")
def site(running, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), "--trust-uploads") as site:
        yield site


def step_through(firefox, record):
    firefox.find("#viewer[data-step='0']")
    firefox.type(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.ARROW_LEFT)
    firefox.find("#viewer[data-step='1']")
    firefox.press("Spectator")
    wait_for(lambda: firefox.current_url.endswith("#step=1&view=spectator"), firefox.current_url)
    firefox.type(Keys.SPACE)
    wait_for(lambda: int(firefox.find("#viewer").get_attribute("data-step")) > 1, "the replay to play")
    firefox.type(Keys.END)
    firefox.shows(".at-step .why", next(seat["bot"] for seat in record["seats"] if seat["rank"] == 1))
    firefox.find(".guide summary").click()
    firefox.shows(".guide", "This match's options")


def test_an_error_in_a_script_is_noticed(running, tmp_path):
    running.get(write(tmp_path / "broken.html", "<script type=module>missing()</script>").as_uri())
    wait_for(lambda: "missing is not defined" in str(running.errors))


def test_from_the_home_page_to_a_replay_and_its_offline_file(firefox, site):
    site.add_ladder("race", "astro-race", 3, house=["basic", "random"], preset="sprint")
    records = {record["id"]: record for record in site.play("race", 4)}
    firefox.get(site.web)
    assert firefox.find(".featured .astro-race").is_displayed()
    firefox.press("race")
    firefox.shows("#standings tbody tr", "house/random")
    firefox.press("house/basic")
    firefox.shows("h2", "By opponent")
    firefox.find("main a[href^='/matches/']").click()
    firefox.find(".lane[data-seat]")
    record = records[re.search(r"/matches/(\w+)", firefox.current_url)[1]]
    step_through(firefox, record)
    assert firefox.texts(".lane .figure") == [str(seat["score"]) for seat in record["seats"]]
    firefox.press("Offline file")
    file = firefox.downloads / f"{record['id']}.html"
    wait_for(lambda: file.exists() and file.read_bytes().rstrip().endswith(b"</html>"), "the download")
    firefox.get(file.as_uri())
    step_through(firefox, record)


def test_the_commands_offline_file_with_its_chances(firefox, tmp_path):
    record = random_record("no-thanks", 3, "boxed", {"removed": "30"})
    madang("replay", write(tmp_path / "match.jsonl", json.dumps(record)), "--html", out := tmp_path / "match.html")
    firefox.get(out.as_uri())
    step_through(firefox, record)
    assert firefox.texts(".figures b") == [f"{100 * (seat['rank'] == 1)}%" for seat in record["seats"]]
    assert firefox.find(".band").size["width"] > 300


def test_a_live_match_turns_into_its_replay(firefox, site):
    site.add_ladder("slow", house=["basic"], preset="boxed", move_ms=100_000)
    with RawBot(site, site.add_user("ada"), "slow") as bot:
        bot.expect("welcome")
        site.start_round("slow", 1)
        turn = bot.play_until("turn")
        firefox.get(f"{site.web}/ladders/slow")
        firefox.press("Watch a match in slow")
        wait_for(lambda: firefox.texts(".purse") == ["?", "?"], "the table")
        bot.send(moves=[{"turn_id": turn.turn_id, "action": "take"}])
        firefox.shows(".log", f"ada/raw takes the {turn.no_thanks.card}")
        bot.play_until("match_end")
    firefox.shows(".result", "ada/raw")
    firefox.find("#viewer[data-state=over]")
    firefox.press("All open")
    assert "?" not in firefox.texts(".purse")


def test_signing_in_and_uploading(firefox, site, tmp_path):
    site.add_ladder("hosted", house=["basic"], preset="boxed", move_ms=20_000, startup_ms=60_000)
    firefox.get(f"{site.web}/account")
    firefox.find("[name=token]").send_keys(site.add_user("민준"), Keys.ENTER)
    firefox.find("[type=file]").send_keys(str(write(tmp_path / "bot.py", BOT)))
    firefox.find("#upload-form [name=name]").send_keys("호랑이")
    Select(firefox.find("#upload-form select")).select_by_visible_text("hosted")
    firefox.press("Upload")
    firefox.shows("main", "It plays in hosted")
    firefox.get(f"{site.web}/account")
    firefox.press("Sign out")
    firefox.shows("a", "Sign in")


def test_practice_to_the_end(firefox, site):
    firefox.get(f"{site.web}/games/no-thanks")
    Select(firefox.find("[name=players]")).select_by_visible_text("2")
    Select(firefox.find("[name=preset]")).select_by_value("boxed")
    firefox.press("Play No Thanks!")
    Select(firefox.find("#viewer select")).select_by_value("16")
    moves = 0
    while (choice := firefox.find(".prompt [data-action]:enabled, .prompt a")).get_attribute("data-action"):
        choice.click()
        moves += 1
    assert moves > 1 and len(firefox.texts(".place")) == 2
