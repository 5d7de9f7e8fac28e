"""Creating a store, and bringing an older one up to date with Alembic."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select, text

from crawler.errors import InputError
from crawler.store.tables import all_tables

HEAD = "0008"

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def bring_up_to_date(connection: Connection, state_folder: Path) -> None:
    """Create or migrate the store. Only a migration imports Alembic, which is slow to load."""
    with connection.begin():
        if _revision(connection) == HEAD:
            return
    with connection.begin():
        # One transaction that excludes other processes: a kill leaves no half-made store.
        sqlite = connection.dialect.name == "sqlite"
        connection.execute(text("BEGIN IMMEDIATE" if sqlite else "SELECT pg_advisory_xact_lock(1)"))
        revision = _revision(connection)
        if revision is None:
            all_tables().create_all(connection, checkfirst=False)
            _version.create(connection)
            connection.execute(_version.insert().values(version_num=HEAD))
        elif revision > HEAD:
            raise InputError("This store was written by a newer wrapsmith: upgrade to open it.")
        elif revision < HEAD:
            migrate(connection, state_folder=state_folder)


def migrate(
    connection: Connection, revision: str = "head", state_folder: Path | None = None
) -> None:
    from alembic.command import upgrade
    from alembic.config import Config

    # Alembic reads a real folder, and scrapyd keeps the package zipped.
    with TemporaryDirectory() as folder:
        package = files(__name__)
        (Path(folder) / "env.py").write_bytes((package / "env.py").read_bytes())
        (versions := Path(folder) / "versions").mkdir()
        for script in (package / "versions").iterdir():
            if script.name.startswith("r") and script.name.endswith(".py"):
                (versions / script.name).write_bytes(script.read_bytes())
        config = Config(attributes={"connection": connection, "folder": state_folder})
        config.set_main_option("script_location", folder)
        upgrade(config, revision)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_version.name):
        return None
    revision: str | None = connection.scalar(select(_version.c.version_num))
    return revision
