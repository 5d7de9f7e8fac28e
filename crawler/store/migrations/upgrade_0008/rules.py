"""A shop's wrappers and searches for books and for products become one of each."""

from __future__ import annotations

import json
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from crawler.store.migrations.upgrade_0008 import UpgradedStore
from crawler.store.rule_files import file_name

Rules = dict[str, Any]  # a row of `documents`
_SUBJECTS = ("books", "products")


def upgrade(store: UpgradedStore) -> None:
    rendered = set(store.distinct("product_pages", "site", source="drawn page"))
    for site in store.distinct("documents", "site"):
        versions = _versions_of(store, site)
        for kind in ("wrapper", "search"):
            both = {subject: versions[f"{subject}-{kind}"] for subject in _SUBJECTS}
            if all(both.values()):
                for own in both.values():
                    _take_edit(store, own)
                merged = _merged_wrapper(store, both) if kind == "wrapper" else _chosen_search(both)
                _add(store, merged | {"name": f"products-{kind}"})
        searches = (own[-1] for name, own in versions.items() if own and name.endswith("-search"))
        if any(one["content"].get("render") for one in searches):
            rendered.add(site)
    for name in ("wrapper", "search", "wrapper.proposed", "search.proposed"):
        store.update("documents", {"name": f"products-{name}"}, name=f"books-{name}")
    store.insert("shops", ({"site": site, "render": "always"} for site in rendered))


def _versions_of(store: UpgradedStore, site: str) -> defaultdict[str, list[Rules]]:
    """Return the site's rules by name, the oldest first, and bring their notes up to date."""
    versions = defaultdict(list)
    for row in store.rows("documents", "id", site=site).all():
        origin = dict(row.origin)
        if "frame" in origin:
            origin["template_links"] = origin.pop("frame")
        if row.name.startswith("books-"):
            origin["label"] = "books"
        store.update("documents", {"origin": origin}, id=row.id)
        versions[row.name].append(row._asdict() | {"origin": origin})
    return versions


def _take_edit(store: UpgradedStore, versions: list[Rules]) -> None:
    """Add an edit to the file that no run has read yet. A run reports a broken one."""
    last, folder = versions[-1], store.folder
    if folder is None:
        return
    with suppress(OSError, ValueError):
        path = folder / "sites" / file_name(last["site"]) / f"{last['name']}.json"
        content = json.loads(path.read_bytes())
        is_new = all(content != version["content"] for version in versions)
        was_put_back = content != last["content"] and path.stat().st_mtime > last["created_at"]
        if isinstance(content, dict) and (is_new or was_put_back):
            versions.append(last | {"content": content, "edited": True})
            _add(store, versions[-1])


def _add(store: UpgradedStore, rules: Rules) -> None:
    row = {name: rules[name] for name in ("site", "name", "content", "origin", "edited")}
    store.insert("documents", [row | {"created_at": time.time()}])


def _chosen_search(both: Mapping[str, list[Rules]]) -> Rules:
    latest = (own[-1] for own in both.values())
    return max(latest, key=lambda one: (one["edited"], one["created_at"]))


def _merged_wrapper(store: UpgradedStore, both: Mapping[str, list[Rules]]) -> Rules:
    """Return a wrapper with the fields of both. A pin or an edit wins over a learned rule."""

    def worth(subject: str) -> tuple[Any, ...]:
        origin = both[subject][-1]["origin"]
        return bool(origin.get("samples")), origin.get("pages", 0), subject == "products"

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
        overruled = [name for name in chosen if chosen[name] != subject]
        _mark_uncorrected(store, better["site"], subject, overruled)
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


def _mark_uncorrected(store: UpgradedStore, site: str, subject: str, names: list[str]) -> None:
    """Mark the records that the other wrapper's rules would read otherwise. That is no change."""
    for row in store.rows("records", site=site, subject=subject).all() if names else ():
        if doubtful := [name for name in names if name in row.data]:
            marks = sorted({*row.data.get("uncorrected", ()), *doubtful})
            data = row.data | {"uncorrected": marks}
            store.update("records", {"data": data}, site=site, subject=subject, key=row.key)
