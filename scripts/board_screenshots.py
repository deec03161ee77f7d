"""Takes a picture of every page of the board, in both themes and at phone width.

    python -m scripts.board_screenshots FOLDER

It goes through `smith demo --web`, and adds made-up history so that the pages are full.
"""

import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.browser import chromium, demo_board, open_tab, sign_in
from tests.support.history import add_lessons, add_run, add_scope
from tests.support.product import Smith
from ticketsmith.store.board import BacklogCard, BoardStore
from ticketsmith.store.database import Database
from ticketsmith.store.runs import RunStore

LOOKS = {
    "light": {"color_scheme": "light"},
    "dark": {"color_scheme": "dark"},
    "phone": {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True},
}
UNDER_WAY = {
    "Retry webhooks that time out": "plan_approval",
    "Round VAT per line, not per order": "implement",
    "Keep the basket after sign-in": "answer",
    "Stock goes negative when two orders race": "verify",
    "Gift cards expire a day early": "failed",
    "Paginate the orders endpoint": "review",
    "Reject postcodes with trailing spaces": "delivered",
    "Show the saved amount on receipts": "delivered",
}
PAST = (
    "Fix the sort order of search",
    "Trim coupon codes",
    "Index orders by customer",
    "Log failed payments",
    "Escape names in order e-mails",
    "Show prices in the shopper's currency",
)
BACKLOG = ("Search ignores accents", "Invoice PDFs cut off long names", "Add Apple Pay to checkout")
DRAFTS = (
    (
        "Export orders as CSV",
        "Add `GET /orders.csv`, for the signed-in customer's own orders.",
        ("One row per order line, newest first", "Another customer's orders never appear"),
    ),
    (
        "Link to the export from Orders",
        "A button above the list.",
        ("It is hidden when there are no orders",),
    ),
)
LESSONS = (
    (
        "ModuleNotFoundError: No module named 'shop'",
        "Say that tests run from the top folder",
        "proposed",
        None,
    ),
    ("pytest: command not found", "Run the tests with uv run pytest", "merged", "helped"),
    ("Edited a generated file under api/client/", "Name the generated folders", "merged", "no_effect"),
)


def add_history(store: RunStore) -> dict[str, str]:
    now, chance = datetime.now(UTC), random.Random(1)
    for number in range(140):
        at = now - timedelta(days=number / 5 + chance.random() / 5, hours=2)
        if number < 6 or chance.random() < (0.8 if at.weekday() < 5 else 0.3):
            add_run(
                store, PAST[number % len(PAST)], at=at, number=400 - number, usd=chance.uniform(0.08, 0.7)
            )
    words = "Retry a delivery up to three times, waiting longer each time"
    runs = {
        stop: add_run(
            store,
            title,
            stop,
            at=now - timedelta(minutes=3 * n + 1),
            number=412 + n,
            usd=0.2 + n / 17,
            words=words,
        )
        for n, (title, stop) in enumerate(UNDER_WAY.items())
    }
    cards = [
        BacklogCard(id=f"card-{n}", project="shop", ticket=f"#{430 + n}", title=title, created=now)
        for n, title in enumerate(BACKLOG)
    ]
    BoardStore(store.database).add_cards(cards, "admin")
    add_scope(store.database, "Remind people of abandoned baskets", "After how many hours?")
    question, answer = "Should the export have one row per order, or per order line?", "Per line, please."
    scope = add_scope(
        store.database, "Let people export their orders", question, answer, DRAFTS, approved=[1]
    )
    add_lessons(store.database, LESSONS)
    return {
        "waiting": f"/runs/{runs['plan_approval']}",
        "failed": f"/runs/{runs['failed']}",
        "scope": f"/scopes/{scope}",
    }


def go_through_the_demo(tab) -> dict[str, str]:
    tab.get_by_role("button", name="Scope", exact=True).click()
    for name in ("Lock scope", "Approve all", "Start run", "Approve plan"):
        tab.get_by_role("button", name=name).click()
    tab.get_by_role("heading", name="Delivered").wait_for()
    run = tab.url
    tab.goto("/knowledge")
    tab.get_by_label("Ask a question").fill("When does an order ship free?")
    tab.keyboard.press("Enter")
    tab.get_by_text("shop/basket.py:20").wait_for()
    answer = tab.url
    tab.get_by_role("button", name="Add repository").click()
    tab.get_by_label("Address").fill(str(Path(__file__).parents[1]))
    tab.get_by_label("Name", exact=True).fill("ticketsmith")
    tab.keyboard.press("Enter")
    tab.wait_for_url("**project=ticketsmith")
    tab.get_by_text("files indexed").wait_for()
    return {"run": run, "answer": answer, "knowledge": tab.url, "search": "/knowledge?q=free+shipping"}


def main(folder: Path) -> None:
    smith = Smith.in_folder(Path(tempfile.mkdtemp()))
    with demo_board(smith) as (url, password), chromium() as browser:
        sign_in(tab := open_tab(browser, url), "admin", password)
        pages = go_through_the_demo(tab)
        pages |= add_history(RunStore(Database(f"sqlite:///{next(smith.home.glob('demo/*/smith.db'))}")))
        plain = ("scopes", "runs", "costs", "learning", "settings", "account", "docs", "login", "nowhere")
        pages |= {"board": "/", **{name: f"/{name}" for name in plain}}
        for look, options in LOOKS.items():
            other = open_tab(browser, url, storage_state=tab.context.storage_state(), **options)
            for name, address in pages.items():
                other.goto(address)
                # The demo's banner is not part of the board.
                other.locator(".banner").first.evaluate("banner => banner.remove()")
                other.screenshot(path=folder / f"{name}-{look}.png", full_page=name != "docs")
                if other.evaluate("document.documentElement.scrollWidth") > other.viewport_size["width"]:
                    other.faults.append(f"{name} is wider than the window")
            print(look, other.faults + tab.faults)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
