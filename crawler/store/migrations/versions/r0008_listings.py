"""Records become listings, a shop has one wrapper, and a run has one table of work."""

from typing import Any

import sqlalchemy as sa
from alembic import context, op

from crawler.store.migrations.upgrade_0008 import UpgradedStore, listings, names, rules, work

revision = "0008"
down_revision = "0007"

_OFFER = ("price", "currency", "availability")
_OLD_TABLES = ("records", "record_pages", "standings", "old_observations")
_OLD_WORK_TABLES = ("tasks", "shop_addresses", "revisits")
_WORK_ORDER = ("run", "queue", "site", "kind", "outcome", "rank", "position")
_INDEXES = {
    "listings_by_key": ("listings", "key", "site"),
    "listings_by_site": ("listings", "site", "subject", "fetched_at"),
    "listings_by_age": ("listings", "gone", "fetched_at"),
    "ix_listing_keys_listing": ("listing_keys", "listing"),
    "observations_by_listing": ("observations", "listing", "id"),
    "ix_matches_listing": ("matches", "listing"),
    "ix_changes_listing": ("changes", "listing"),
    "work_items_in_order": ("work_items", *_WORK_ORDER),
    "work_items_by_position": ("work_items", "run", "queue", "position"),
    "url_digests_by_site": ("url_digests", "run", "site", "id"),
    "ix_link_rewards_run": ("link_rewards", "run"),
}


def upgrade() -> None:
    _change_tables()
    _create_listings()
    _create_matches()
    _create("shops", _keys("site"), _required(sa.Text, "render"))
    _create(
        "work_items",
        _keys("run", kind=sa.Integer),
        _keys("queue", "key", "site"),
        _required(sa.Text, "kind", "url", "outcome", "detail"),
        _required(sa.Integer, "rank", "position"),
        _required(sa.JSON, "data"),
    )
    for name, (table, *columns) in _INDEXES.items():
        op.create_index(name, table, columns)
    store = UpgradedStore(op.get_bind(), context.config.attributes.get("folder"))
    for step in (rules, listings, work, names):
        step.upgrade(store)
    if op.get_bind().dialect.name == "postgresql":
        op.execute("SELECT setval('observations_id_seq', (SELECT MAX(id) FROM old_observations))")
    for name in (*_OLD_TABLES, *_OLD_WORK_TABLES):
        op.drop_table(name)


def _change_tables() -> None:
    for index in ("observations_by_item", "sightings_by_site", "ix_link_lessons_run"):
        op.drop_index(index)
    op.rename_table("observations", "old_observations")
    op.rename_table("waiting", "held_pages")
    op.rename_table("surveys", "catalogue_states")
    op.rename_table("sightings", "url_digests")
    op.rename_table("link_lessons", "link_rewards")
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER INDEX observations_pkey RENAME TO old_observations_pkey")
        op.execute("ALTER SEQUENCE observations_id_seq RENAME TO old_observations_id_seq")
    op.execute("ALTER TABLE candidates RENAME COLUMN tour TO exploration")
    op.execute("ALTER TABLE candidates RENAME COLUMN trouble TO failure")
    op.add_column("alerts", sa.Column("variant", sa.Text))
    op.add_column("changes", sa.Column("listing", sa.Text))
    op.add_column("runs", sa.Column("samples", sa.Text))
    op.add_column("inputs", sa.Column("pinned", sa.JSON))
    for table in ("inputs", "watch_lines"):
        op.add_column(table, sa.Column("item", sa.JSON))
        # A title, and a book's author and edition, were all that a line said.
        op.execute(f"UPDATE {table} SET item = facts")


def _create_listings() -> None:
    _create(
        "listings",
        _keys("id"),
        _required(sa.Text, "site", "subject", "key", "url", "source"),
        _optional(sa.Text, "etag", "last_modified", "failure"),
        _required(sa.JSON, "data"),
        _optional(sa.JSON, "offers"),
        _required(sa.Integer, "size"),
        _required(sa.Double, "first_seen_at", "fetched_at", "checked_at", "changed_at"),
        _required(sa.Boolean, "gone", "watch_only"),
    )
    _create("listing_keys", _keys("key", "site", "listing"), _required(sa.Double, "noted_at"))
    _create(
        "listing_pages",
        _keys("listing"),
        _required(sa.Text, "url"),
        _required(sa.Integer, "size"),
        _required(sa.LargeBinary, "html"),
    )
    _create(
        "observations",
        _keys("id", kind=sa.Integer),
        _required(sa.Text, "listing", "url"),
        _optional(sa.Text, *_OFFER, "condition"),
        _required(sa.Double, "seen_at"),
    )


def _create_matches() -> None:
    def baseline() -> list[sa.Column[Any]]:
        earlier = ("highest", "lowest", "former_price", "former_currency")
        offer = _optional(sa.Text, "listing", *_OFFER, *earlier)
        return [*_required(sa.Text, "state"), *offer, *_required(sa.Boolean, "below_mine")]

    item = ("watch", "site", "key")
    _create("matches", _keys(*item), baseline(), _optional(sa.Boolean, "is_checked"))
    _create(
        "copy_matches", _keys(*item, "condition"), baseline(), _optional(sa.Double, "searched_at")
    )
    _create("pins", _keys(*item), _required(sa.Text, "url"))
    _create(
        "pairings",
        _keys("key", "site", "listing"),
        _required(sa.Text, "status", "reason"),
        _optional(sa.Double, "confidence"),
        _required(sa.JSON, "alternatives"),
        _optional(sa.Text, "decision"),
    )
    _create(
        "watched_shops",
        _keys("watch", "site"),
        _optional(sa.Text, "failure"),
        _optional(sa.Double, "failing_since", "listed_at", "good_at"),
    )


def _create(table: str, *groups: list[sa.Column[Any]]) -> None:
    op.create_table(table, *(column for group in groups for column in group))


def _keys(*names: str, kind: Any = sa.Text) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, primary_key=True) for name in names]


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]
