from datetime import UTC, datetime

from ticketsmith.events import Warned
from ticketsmith.store.database import Database
from ticketsmith.store.event_log import append_events
from ticketsmith.web import feed


def append(connection, stream):
    append_events(connection, stream, [Warned(text="")], datetime.now(UTC))


def test_an_event_that_commits_after_a_later_one_is_still_told(postgres, monkeypatch):
    database, reader = Database(postgres.new_database()), feed.Feed()

    def read():
        notices, settled = reader.read(database)
        return [notice.stream for notice in notices], settled

    assert read() == ([], 0)
    with database.transaction() as slow, database.engine.connect() as undone:
        append(slow, "slow")
        append(undone, "rolled back")
        with database.transaction() as quick:
            append(quick, "quick")
        assert read() == (["quick"], 0)
    assert (read(), read()) == ((["slow"], 1), ([], 1))
    monkeypatch.setattr(feed, "GAP_SECONDS", 0)
    assert read() == ([], 3)
