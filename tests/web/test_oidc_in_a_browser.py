"""Chromium, the real Caddyfile, `madang serve` and an OpenID provider, with HTTPS between all of them."""

import json
import os
import re
import subprocess

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.certificates import make_certificates
from tests.support.commands import MADANG, madang
from tests.support.openid import openid_provider
from tests.support.proxies import caddy_before
from tests.support.services import free_port
from tests.support.site import Site

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("oidc"), free_port()
    provider_ca, *tls = make_certificates(folder)
    with openid_provider(tls) as provider:
        client_id, secret = provider.register(url := f"https://localhost:{port}")
        flags = ("--private", "--public-url", url, "--trusted-proxy", "127.0.0.1", "--log-level", "info")
        flags += ("--oidc-issuer", provider.issuer, "--oidc-client-id", client_id, "--oidc-name", "Example University")
        env = {"MADANG_OIDC_CLIENT_SECRET": secret, "SSL_CERT_FILE": str(provider_ca)}
        with Site(folder, *flags, "--web-port", web_port := free_port(), env=env) as site:
            site.web = f"http://127.0.0.1:{web_port}"
            with caddy_before(site, port) as (site.url, site.caddy_ca):
                site.provider = provider
                site.run("course", "create", "ai", "--title", "Game AI")
                yield site
            family = psutil.Process(site.process.pid).children(recursive=True)
            assert secret not in site.process.output() + str([member.cmdline() for member in family])


@pytest.fixture
def page(browser):
    """The browser knows neither CA. The provider's page asks for a style sheet from outside, which it does not get."""
    context = browser.new_context(ignore_https_errors=True)
    context.route(re.compile("^(?!https://localhost:)"), lambda route: route.abort())
    yield context.new_page()
    context.close()


def authorise(page, site, subject, **claims):
    site.provider.set_account(subject, email_verified=True, **claims)
    page.get_by_role("link", name="with Example University").click()
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


def test_a_student_on_the_roster_logs_a_terminal_in(site, page, tmp_path):
    site.run("course", "add", "ai", "Ada Lovelace", "--email", "ada@example.edu")
    env = os.environ | {"MADANG_CONFIG_DIR": str(tmp_path)}
    command = [*MADANG, "login", site.url, "--ca", site.caddy_ca, "--browser"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=env, text=True, **pipes) as login:
        page.goto(next(line for line in login.stderr if line.startswith(site.url)).strip())
        authorise(page, site, "ada", email="ada@example.edu")
        page.get_by_role("button", name="Show my code").click()
        said, trouble = login.communicate(page.locator("pre").inner_text() + "\n", 60)
    assert "as Ada-Lovelace" in said, trouble
    assert json.loads(madang("course", "show", "ai", "--json", env=env).stdout)["role"] == "student"
    [session] = (cookie for cookie in page.context.cookies() if cookie["name"] == "madang_session")
    assert session["secure"] and session["httpOnly"]


def test_a_stranger_needs_an_invitation_and_can_come_back(site, page):
    page.goto(site.url)
    authorise(page, site, "eve", email="eve@example.com", name="Eve Moss")
    expect(page.locator("main")).to_contain_text("eve@example.com is on no roster")
    link = site.run("invite", "create", "--course", "ai", "--uses", "5", "--until", "2037-03-15").stdout.strip()
    page.goto(link)
    authorise(page, site, "eve", email="eve@example.com", name="Eve Moss")
    expect(page.locator("h1")).to_have_text("Eve-Moss")

    site.run("invite", "withdraw", "1", "--course", "ai")
    assert re.search("withdrawn.*1 of 5.*2037-03-15", site.run("invite", "list", "--course", "ai").stdout)
    page.context.clear_cookies()
    page.goto(link)
    expect(page.locator("main")).to_contain_text("has been withdrawn")
    page.goto(f"{site.url}/account#upload")
    authorise(page, site, "eve")
    expect(page).to_have_url(f"{site.url}/account#upload")
    expect(page.locator("h1")).to_have_text("Eve-Moss")
