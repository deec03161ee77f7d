"""Opens the database and brings its schema up to date."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from ticketsmith.errors import SmithError, Unavailable, UsageError
from ticketsmith.store.tables import metadata

MIGRATIONS = Path(__file__).parent / "migrations"
_SCHEMA_LOCK = 0x536D697468

_versions = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _create_engine(url)
        self._migrate()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """A connection whose writes are kept together or not at all."""
        try:
            with self.engine.begin() as connection:
                yield connection
        except sa.exc.IntegrityError:
            raise
        except sa.exc.DatabaseError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise Unavailable(f"The database at {self.engine.url} failed: {cause}") from error

    def upsert(self, table: sa.Table, rows: Sequence[Mapping[str, object]]) -> None:
        """Insert the rows, each in place of any that has its primary key."""
        from sqlalchemy.dialects import postgresql, sqlite

        insert = (sqlite if self.engine.dialect.name == "sqlite" else postgresql).insert(table)
        newer = {column.name: insert.excluded[column.name] for column in table.c if not column.primary_key}
        with self.transaction() as connection:
            if rows:
                connection.execute(
                    insert.on_conflict_do_update(index_elements=table.primary_key, set_=newer), rows
                )

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
        with self.transaction() as connection:
            if _version(connection) == known[-1]:
                return
        with self.transaction() as connection:
            _lock_schema(connection)
            version = _version(connection)
            if version is None:
                # The result is the same as migrating from nothing, without half a second to import Alembic.
                metadata.create_all(connection)
                _versions.create(connection)
                connection.execute(_versions.insert().values(version_num=known[-1]))
            elif version in known:
                upgrade(connection)
            else:
                raise SmithError(
                    f"A newer Ticketsmith wrote the database at {self.engine.url}. Upgrade this one."
                )


def upgrade(connection: sa.Connection, version: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, version)


def _version(connection: sa.Connection) -> str | None:
    exists = sa.inspect(connection).has_table(_versions.name)
    return connection.scalar(sa.select(_versions.c.version_num)) if exists else None


def _lock_schema(connection: sa.Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))


def _create_engine(url: str) -> sa.Engine:
    remedy = "SMITH_DATABASE_URL must look like sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME."
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise UsageError(remedy) from None
    if address.get_backend_name() in ("postgresql", "postgres"):
        return sa.create_engine(address.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    if address.get_backend_name() != "sqlite":
        raise UsageError(remedy)
    engine = sa.create_engine(address, connect_args={"timeout": 30})
    sa.event.listen(engine, "connect", _tune_sqlite)
    return engine


def _tune_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON"
    )
