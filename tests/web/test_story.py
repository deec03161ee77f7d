"""The real server in a real browser."""

import json
import re

import httpx2
from playwright.sync_api import expect

from tests.support import shop
from tests.support.browser import chromium, demo_board, open_tab, sign_in
from tests.support.gitea import eventually
from tests.support.history import add_run
from tests.support.model_server import call, say
from tests.support.product import Smith
from tests.support.serving import serving

MARKUP = "<img src=x onerror=alert(1)>"
DRAFT = {"title": "Count the first price", "description": f"See `total`. {MARKUP}", "criteria": ["It counts"]}

expect.set_options(timeout=90_000)


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def test_from_first_login_through_scope_and_approval_to_a_pull_request(smith, model, gitea):
    repo = gitea.create_repo(shop.FILES)
    repo.create_issue("An older wish")
    for name in model.variables:
        del smith.variables[name]
    talk = [
        say(call("ask", question=f"Every price? {MARKUP}")),
        say(call("lock_scope", summary="Sum all", tickets=[DRAFT])),
    ]
    shop.cast(model, say(shop.PLAN), say(shop.FIX, shop.TEST, shop.FINISH), summarizer=talk)

    with serving(smith) as server, chromium() as browser:
        tab = open_tab(browser, server.url)
        sign_in(tab, "admin", printed := re.search(r"password: (\S+)", server.log.read_text())[1])
        tab.get_by_label("One-time password").fill(printed)
        tab.get_by_label("New password").fill("a password of my own")
        press(tab, "Save password")

        tab.get_by_role("link", name="Set a model key").click()
        tab.get_by_label("Base URL").fill(model.url)
        tab.get_by_label("Model", exact=True).fill("scripted")
        tab.get_by_label("SMITH_API_KEY").fill("typed-before-the-page-redraws")
        press(tab, "Save models")
        expect(tab.get_by_text("Models saved.")).to_be_visible()
        tab.get_by_text("Gitea", exact=True).click()
        tab.get_by_label("GITEA_TOKEN").fill(gitea.token)
        press(tab, "Save keys")
        expect(tab.get_by_text("Saved", exact=True)).to_have_count(2)
        expect(tab.get_by_label("GITEA_TOKEN")).to_be_empty()

        tab.goto("/knowledge")
        press(tab, "Add repository")
        tab.get_by_label("Address").fill(repo.url)
        press(tab, "Add and build")
        expect(tab.get_by_text("2 files indexed")).to_be_visible()
        tab.goto("/settings")
        tab.get_by_text("Publishing is off").click()
        press(tab, "Turn publishing on")
        expect(tab.get_by_text("Publishes")).to_be_visible()

        board = open_tab(browser, server.url, storage_state=tab.context.storage_state())
        board.goto("/")
        for added in (1, 0):
            press(board, "Import")
            press(board, "Import tickets")
            expect(board.get_by_text(f"Added {added};")).to_be_visible()
        expect(board.locator("#lane-backlog")).to_contain_text("An older wish")

        tab.goto("/scopes")
        tab.get_by_label("Your idea").fill("Totals are too low")
        tab.keyboard.press("Control+Enter")
        expect(tab.get_by_text(f"Every price? {MARKUP}")).to_be_visible()
        tab.get_by_label("Your reply").fill("Yes, every one.")
        press(tab, "Send")
        expect(board.locator("#lane-scoped")).to_contain_text(DRAFT["title"])
        tab.get_by_text("Edit", exact=True).click()
        tab.get_by_label("Title").fill(shop.TASK)
        press(tab, "Save draft")
        expect(tab.get_by_role("heading", name=shop.TASK)).to_be_visible()
        press(tab, "Approve all")
        press(tab, "Push to tracker")
        expect(board.locator("#lane-approved")).to_contain_text("#2")
        assert not shop.requests_of(model, "developer")

        press(tab, "Start run")
        expect(board.locator("#lane-dev")).to_contain_text("Approve the plan")
        expect(tab.locator("#changes")).to_be_hidden()
        press(tab, "Approve plan")
        expect(tab.locator(".diff .added").first).to_contain_text("return sum(prices)")
        expect(board.locator("#lane-pr")).to_contain_text(shop.TASK)
        (pull,) = repo.pulls()
        expect(tab.get_by_role("link", name="Open pull request")).to_have_attribute("href", pull["html_url"])
        expect(tab.locator("#evidence")).to_contain_text("Proven")
        assert "sum(prices)" in repo.read("cart.py", pull["head"]["ref"])
        assert tab.faults + board.faults == []


def use_the_small_controls(tab, store):
    tab.goto(f"/runs/{add_run(store, 'Dear', 'budget')}")
    tab.get_by_label("New total").fill("12.5")
    press(tab, "Top up")
    expect(tab.get_by_text("of $12.50")).to_be_visible()
    tab.goto("/settings")
    tab.get_by_label("New user's name").fill("robin")
    press(tab, "Add user")
    expect(tab.locator("#secret output")).to_have_text(re.compile(r"(\w{5}-){3}\w{5}"))
    tab.keyboard.press("Escape")
    tab.get_by_label("Dollars a run").fill("lots")
    press(tab, "Save limits")
    expect(tab.locator("#toast")).to_contain_text("limits.budget_usd must be")
    press(tab, "Switch between light and dark")
    tab.goto("/")
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
    tab.keyboard.type("/seen")
    expect(tab.locator("#lanes")).not_to_contain_text("Dear")


def test_pages_and_streams_catch_up_on_what_happened_while_the_server_was_down(pipeline):
    smith, store = pipeline.smith, pipeline.store
    smith.configure(
        json.dumps({"projects": {"shop": {"source": {"type": "local", "path": str(pipeline.repo)}}}})
    )
    smith.variables["ADMIN_PASSWORD"] = "given-from-outside-1"
    with chromium() as browser:
        with serving(smith, "--concurrency", 0) as server:
            sign_in(tab := open_tab(browser, server.url), "admin", "given-from-outside-1")
            use_the_small_controls(tab, store)
            add_run(store, "Seen live", "implement")
            expect(tab.locator("#lane-dev")).to_contain_text("Seen live")
        expect(tab.get_by_text("Reconnecting")).to_be_visible()
        missed = add_run(store, "Seen later", "verify")
        with serving(smith, "--concurrency", 0, port=server.url.rpartition(":")[2]):
            expect(tab.locator("#lane-qa")).to_contain_text("Seen later")
            cookies = {cookie["name"]: cookie["value"] for cookie in tab.context.cookies()}
            with httpx2.Client(base_url=server.url, cookies=cookies, trust_env=False, timeout=60) as client:

                def first_heard(**headers):
                    with client.stream(
                        "GET", f"/api/events?after=0&stream={missed}", headers=headers
                    ) as answer:
                        return json.loads(
                            next(line[5:] for line in answer.iter_lines() if line[:5] == "data:")
                        )

                opening = first_heard()
                assert (opening["stream"], opening["kind"]) == (missed, "RunRequested")
                assert first_heard(**{"Last-Event-ID": str(opening["id"])})["kind"] == "RunStarted"


def test_the_demo_goes_from_its_card_to_a_proven_change_with_no_key(tmp_path):
    smith = Smith.in_folder(tmp_path)
    with (
        demo_board(smith) as (url, password),
        httpx2.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        session = client.post("/api/session", json={"name": "admin", "password": password}).json()
        client.headers["X-CSRF-Token"] = session["csrf_token"]

        def once(path, **wanted):
            return eventually(lambda: wanted.items() <= (found := client.get(path).json()).items() and found)

        card = client.get("/api/board").json()["lanes"][0]["cards"][0]
        scope = "/api/scopes/" + client.post(f"/api/cards/{card['id']}/scope").json()["id"]
        asked = client.post("/api/repositories/shop/questions", json={"question": "What ships free?"}).json()
        eventually(lambda: client.get(scope).json()["reply"]["state"] == "done")
        client.post(f"{scope}/lock")
        once(scope, status="drafted", busy=False)
        assert "not approved" in client.post(f"{scope}/drafts/1/start").text
        client.post(f"{scope}/approve")
        run = "/api/runs/" + client.post(f"{scope}/drafts/1/start").json()["id"]
        once(run, waiting_for="plan_approval")
        client.post(f"{run}/approve")
        assert once(run, status="delivered")["proof"] == "proven"
        assert once(f"/api/questions/{asked['id']}", state="done")["result"]["citations"]
    assert not (smith.home / "smith.db").exists()
