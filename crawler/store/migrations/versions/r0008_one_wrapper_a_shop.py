"""A shop's wrappers and searches for books and for products become one of each."""

from __future__ import annotations

import json
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op

from crawler.store.rule_files import file_name

revision = "0008"
down_revision = "0007"

Rules = dict[str, Any]  # a row of `documents`
_documents = sa.table(
    "documents",
    *map(sa.column, ("id", "site", "name", "created_at")),
    *(sa.column(name, sa.JSON) for name in ("content", "origin")),
    sa.column("edited", sa.Boolean),
)
_records = sa.table(
    "records", *map(sa.column, ("key", "subject", "site")), sa.column("data", sa.JSON)
)
_SUBJECTS = ("books", "products")


def upgrade() -> None:
    connection = op.get_bind()
    shops = op.create_table(
        "shops",
        sa.Column("site", sa.Text(), primary_key=True),
        sa.Column("render", sa.Text(), nullable=False),
    )
    drawn = sa.text("SELECT DISTINCT site FROM product_pages WHERE source = 'drawn page'")
    rendered = set(connection.scalars(drawn))
    for site in connection.scalars(sa.select(_documents.c.site).distinct()).all():
        versions = _versions_of(connection, site)
        for kind, merge in (("wrapper", _merged_wrapper), ("search", _chosen_search)):
            both = {subject: versions[f"{subject}-{kind}"] for subject in _SUBJECTS}
            if all(both.values()):
                for own in both.values():
                    _take_edit(connection, own)
                _add(connection, merge(connection, both) | {"name": f"products-{kind}"})
        if any(
            name.endswith("-search") and own and own[-1]["content"].get("render")
            for name, own in versions.items()
        ):
            rendered.add(site)
    for name in ("wrapper", "search", "wrapper.proposed", "search.proposed"):
        connection.execute(
            _documents.update().filter_by(name=f"books-{name}").values(name=f"products-{name}")
        )
    if rendered:
        connection.execute(
            shops.insert(), [{"site": site, "render": "always"} for site in rendered]
        )


def _versions_of(connection: sa.Connection, site: str) -> defaultdict[str, list[Rules]]:
    """Return the site's rules by name, the oldest first, and bring their notes up to date."""
    versions = defaultdict(list)
    for row in connection.execute(
        sa.select(_documents).filter_by(site=site).order_by(_documents.c.id)
    ).all():
        origin = dict(row.origin)
        if "frame" in origin:
            origin["template_links"] = origin.pop("frame")
        if row.name.startswith("books-"):
            origin["label"] = "books"
        connection.execute(_documents.update().filter_by(id=row.id).values(origin=origin))
        versions[row.name].append(row._asdict() | {"origin": origin})
    return versions


def _take_edit(connection: sa.Connection, versions: list[Rules]) -> None:
    """Add an edit to the file that no run has read yet. A run reports a broken one."""
    last, folder = versions[-1], op.get_context().config.attributes.get("folder")  # type: ignore[union-attr]
    if folder is None:
        return
    with suppress(OSError, ValueError):
        path = folder / "sites" / file_name(last["site"]) / f"{last['name']}.json"
        content = json.loads(path.read_bytes())
        is_new = all(content != version["content"] for version in versions)
        was_put_back = content != last["content"] and path.stat().st_mtime > last["created_at"]
        if isinstance(content, dict) and (is_new or was_put_back):
            versions.append(last | {"content": content, "edited": True})
            _add(connection, versions[-1])


def _add(connection: sa.Connection, rules: Rules) -> None:
    row = {name: rules[name] for name in ("site", "name", "content", "origin", "edited")}
    connection.execute(_documents.insert().values(**row, created_at=time.time()))


def _chosen_search(connection: sa.Connection, both: Mapping[str, list[Rules]]) -> Rules:
    return max(
        (own[-1] for own in both.values()), key=lambda one: (one["edited"], one["created_at"])
    )


def _merged_wrapper(connection: sa.Connection, both: Mapping[str, list[Rules]]) -> Rules:
    """Return a wrapper with the fields of both. A pin or an edit wins over a learned rule."""

    def worth(subject: str) -> tuple[Any, ...]:
        last = both[subject][-1]
        return (
            bool(last["origin"].get("samples")),
            last["origin"].get("pages", 0),
            subject == "products",
        )

    subjects = sorted(both, key=worth)
    lesser, better = (both[subject][-1] for subject in subjects)
    fields = {**lesser["content"].get("fields", {}), **better["content"].get("fields", {})}
    edits = {name: subject for subject in subjects for name in _edited_fields(both[subject])}
    pins = {name: subject for subject in subjects for name in _pinned_fields(both[subject][-1])}
    chosen = edits | pins
    fields |= {
        name: both[subject][-1]["content"]["fields"][name] for name, subject in chosen.items()
    }
    for subject in subjects:
        _mark_uncorrected(
            connection,
            better["site"],
            subject,
            [name for name in chosen if chosen[name] != subject],
        )
    corrections = [
        entry
        for subject in subjects
        for entry in both[subject][-1]["origin"].get("corrections", ())
        if chosen.get(entry["field"], subject) == subject
    ]
    formats = (one["content"].get("format", 1) for one in (lesser, better))
    return better | {
        "content": better["content"] | {"format": max(formats), "fields": fields},
        "origin": better["origin"]
        | {"corrections": sorted(corrections, key=lambda one: one["at"])},
        "edited": lesser["edited"] or better["edited"],
    }


def _pinned_fields(rules: Rules) -> list[str]:
    fields = rules["content"].get("fields", {})
    return [
        name for name, field in fields.items() if isinstance(field, dict) and field.get("pinned")
    ]


def _edited_fields(versions: list[Rules]) -> list[str]:
    if not versions[-1]["edited"]:
        return []
    learned: Rules = next(
        (one["content"]["fields"] for one in reversed(versions) if not one["edited"]), {}
    )
    fields = versions[-1]["content"].get("fields", {})
    return [name for name, field in fields.items() if field != learned.get(name)]


def _mark_uncorrected(connection: sa.Connection, site: str, subject: str, names: list[str]) -> None:
    """Mark the records that the other wrapper's rules would read otherwise. That is no change."""
    query = sa.select(_records).filter_by(site=site, subject=subject)
    for row in connection.execute(query).all() if names else ():
        if doubtful := [name for name in names if name in row.data]:
            marks = sorted({*row.data.get("uncorrected", ()), *doubtful})
            update = _records.update().filter_by(site=site, subject=subject, key=row.key)
            connection.execute(update.values(data=row.data | {"uncorrected": marks}))
