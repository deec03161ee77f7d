"""Chromium, driven by Playwright, on pages that the test itself serves on loopback."""

import re
from contextlib import contextmanager

from tests.support.gitea import eventually
from tests.support.programs import require

QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = require("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


def open_tab(browser, url, **options):
    """`.faults` collects script errors, breaches of the content security policy, and requests elsewhere."""
    tab = browser.new_context(
        base_url=url, **{"viewport": {"width": 1440, "height": 900}, **options}
    ).new_page()
    tab.faults = []
    tab.set_default_timeout(90_000)
    tab.on("pageerror", lambda error: tab.faults.append(str(error)))
    tab.on("console", lambda line: "Security Policy" in line.text and tab.faults.append(line.text))
    tab.on(
        "dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else tab.faults.append("alert")
    )
    tab.route(
        lambda to: not to.startswith(url), lambda route: (tab.faults.append(route.request.url), route.abort())
    )
    return tab


def sign_in(tab, name, password):
    tab.goto("/login")
    tab.get_by_label("Name").fill(name)
    tab.get_by_label("Password").fill(password)
    tab.keyboard.press("Enter")
    tab.wait_for_url(lambda url: "/login" not in url)


@contextmanager
def demo_board(smith):
    """`smith demo --web`. Gives its address and the admin's password."""
    log = smith.folder / "demo.log"
    with log.open("w") as file, smith.start("demo", "--web", stderr=file) as process:
        try:
            found = eventually(lambda: re.search(r"password (\S+)\n.* on (\S+)\n", log.read_text()))
            yield found[2], found[1]
        finally:
            process.kill()
            print(log.read_text())
