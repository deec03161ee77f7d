import csv
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from tests.support.history import add_run, add_scope, charged
from tests.support.stored import url  # noqa: F401
from ticketsmith.agent.journal import StreamJournal
from ticketsmith.config.limits import Limits
from ticketsmith.events import DraftStarted
from ticketsmith.store.database import Database, upgrade
from ticketsmith.store.tables import events
from ticketsmith.web.spending import total_of_last


def record(database, stream, *new):
    StreamJournal(database, stream, Limits().budget()).record(*new)


def test_every_kind_of_call_counts_once_in_every_grouping(site):
    first = add_run(site.store, "Twice tried", "failed", usd=1, number=7)
    add_run(site.store, "Twice tried", "merged", usd=1, number=7, at=datetime.now(UTC) - timedelta(days=2))
    add_run(site.store, "Long ago", "merged", usd=50, at=datetime.now(UTC) - timedelta(days=40))
    scope = add_scope(site.database, "An idea", "Why?", "So.", [("one", "", ("x",))])
    record(site.database, f"scope-{scope}", DraftStarted(number=1, run_id=first))
    record(site.database, "chat-1", charged("assistant", 0.5), charged("assistant", None, "local"))
    record(site.database, "learn-1", charged("analyst", 0.25))
    reports = {
        by: site.viewer.get(f"/api/costs?by={by}").json()
        for by in ("day", "role", "model", "ticket", "scope")
    }
    sums = {by: round(sum(row["usd"] for row in report["rows"]), 6) for by, report in reports.items()}

    assert sums == {"day": 2.62, "role": 2.62, "model": 2.62, "ticket": 1.83, "scope": 0.87}
    report = reports["ticket"]
    assert [row["name"] for row in report["rows"]] == ["shop #7 Twice tried"]
    assert (report["total"]["unpriced"], report["usd_per_merged_pull_request"]) == (1, 2.62)
    reviewer = next(row for row in reports["role"]["rows"] if row["name"] == "reviewer")
    assert reviewer["cache_hit_rate"] == pytest.approx(1500 / (1500 + 700 + 450), abs=0.001)
    assert "1 call with no known price" in site.viewer.get("/costs").text


def test_a_title_in_the_export_is_never_a_formula(site):
    titles = ["=1+1", "+1", "-1", "@SUM(1)", " \t=1", "a;=1", 'plain, "quoted" é']
    for title in titles:
        add_scope(site.database, title, "Why?")
    _, *rows = csv.reader(site.viewer.get("/api/costs.csv?by=scope").content.decode("utf-8-sig").splitlines())
    assert {row[0] for row in rows} == {"'=1+1", "'+1", "'-1", "'@SUM(1)", "' \t'=1", "a;'=1", titles[-1]}


def test_an_upgrade_brings_earlier_spending_into_the_ledger(url):  # noqa: F811
    with sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:")).begin() as connection:
        upgrade(connection, "0005")
        for usd in (0.5, 0.25, None):
            body = charged("developer", usd).model_dump_json()
            connection.execute(
                events.insert().values(stream="1", at=datetime.now(UTC), kind="Charged", body=body)
            )
    record(database := Database(url), "1", charged("developer", 1))
    total = total_of_last(database, 2)
    assert (total.calls, total.unpriced, total.usd) == (4, 1, 1.75)
