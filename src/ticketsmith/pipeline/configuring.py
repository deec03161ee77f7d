"""The settings with what was saved on the settings page. Every front end and worker reads them here."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

from ticketsmith.config.loading import DATABASE_NAME, load_settings
from ticketsmith.config.saved import Saved
from ticketsmith.config.settings import Settings


def load_all_settings(
    variables: Mapping[str, str], config: Path | None = None, env_file: Path | None = None
) -> Settings:
    """The files come first, because they say where the database is."""
    settings = load_settings(variables, config, env_file)
    if _has_nothing_saved(settings):
        return settings
    from ticketsmith.store.database import Database
    from ticketsmith.store.saved import SavedStore

    with closing(Database(settings.database_url)) as database:
        return with_saved(settings, SavedStore(database, settings).read())


def with_saved(settings: Settings, saved: Saved) -> Settings:
    return load_settings(settings.given, settings.path, settings.env_file, saved)


def reread(settings: Settings) -> Settings:
    """As they are now. A server or a worker asks every few seconds."""
    return load_all_settings(settings.given, settings.path, settings.env_file)


def _has_nothing_saved(settings: Settings) -> bool:
    """Spares a quick command, on a machine that never used the page, the import of SQLAlchemy."""
    if settings.environment.get("SMITH_DATABASE_URL"):
        return False
    if not (file := settings.home / DATABASE_NAME).exists():
        return True
    with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as connection:
        return not connection.execute("SELECT 1 FROM saved_settings").fetchone()
    return False
