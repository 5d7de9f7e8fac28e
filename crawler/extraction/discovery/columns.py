"""From pages of one template to a wrapper with named, typed columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from crawler.documents.lines import visible_lines
from crawler.documents.page import Page
from crawler.documents.rows import labelled_rows
from crawler.extraction.induction.learner import Induction, induce
from crawler.extraction.target import Sample
from crawler.extraction.typed_fields import currency_field, typed_field
from crawler.text.keys import fold

# A crawl gives every record these.
RESERVED_NAMES = ("url", "site", "query", "fetched_at")
MAX_COLUMNS = 40


def discover(pages: Sequence[Page]) -> Induction:
    """Learn a wrapper for what varies between pages of one template."""
    labels = Counter(
        label
        for page in pages
        for label in {line.text.partition(":")[0] for line in visible_lines(page)}
    )

    def named(label: str) -> tuple[str, int] | None:
        is_shared = labels[label.strip().rstrip(":")] > len(pages) / 2
        name = fold(label).replace(" ", "_")
        return (name, 0) if is_shared and name and name not in RESERVED_NAMES else None

    records = [
        {"title": page.heading}
        | {row.field: row.text for row in labelled_rows(visible_lines(page), named)}
        for page in pages
    ]
    names = dict.fromkeys(name for record in records for name in record)
    varying = [name for name in names if len({record.get(name) for record in records}) > 1]
    samples = [
        Sample(page, {name: record.get(name, "") for name in varying[:MAX_COLUMNS]})
        for page, record in zip(pages[:8], records, strict=False)
    ]
    wrapper = induce(samples).wrapper
    fields = {}
    for name, field in wrapper.fields.items():
        fields[name] = typed_field(name, field, pages)
        if currency := currency_field(fields[name], pages):
            fields[f"{name}_currency"] = currency
    return Induction(replace(wrapper, fields=fields), {})
