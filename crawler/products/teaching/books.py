"""What the samples cannot tell the learner, and knowledge of books can."""

import re
from collections.abc import Sequence
from dataclasses import replace

from crawler.documents.page import Page
from crawler.extraction.kinds import Kind
from crawler.extraction.rules import Rule
from crawler.extraction.wrapper import Field
from crawler.products.reader.books import BookReader
from crawler.products.reader.evidence import Text
from crawler.products.reader.people import split_authors
from crawler.products.teaching import syllabus

_CREDITED = re.compile(r"(.+) by (\S+ .+)")
_MOST = 0.7


def _adapted(name: str, field: Field, pages: Sequence[Page]) -> Field:
    """A field that reads these pages as before, and pages unlike them better."""
    if name == "year":
        # A node that holds nothing but the year may one day hold Homer's.
        is_bare = all(value in (raw, None) for value, raw in map(field.read, pages))
        return replace(field, kind=Kind.TEXT) if is_bare else field
    if name == "format":
        return replace(field, kind=Kind.TEXT)
    if name == "authors":
        rules = [_keeping_commas(rule) for rule in field.rules]
    elif name == "isbn13":
        # Newer books have no ISBN-10.
        rules = sorted(field.rules, key=lambda rule: not _reads_13_digits(rule, field, pages))
    else:
        return syllabus.adapted(name, field, pages)
    return syllabus.if_unchanged(replace(field, rules=tuple(rules)), field, pages)


def _keeping_commas(rule: Rule) -> Rule:
    """The record splits names at commas too, and it knows "Tolkien, J.R.R." for one."""
    marks = tuple(mark for mark in rule.trim.split if "," not in mark)
    return replace(rule, trim=replace(rule.trim, split=marks))


def _reads_13_digits(rule: Rule, field: Field, pages: Sequence[Page]) -> bool:
    alone = replace(field, rules=(rule,))
    return any(re.search(r"97[89](?:\W?\d){10}", alone.read(page).raw) for page in pages)


def _split_credited_titles(rows: list[dict[str, Text]]) -> None:
    """One "Stand by Me" is a title. If nearly all titles end "by" a name, it is their author's."""
    credited = [
        (row, match) for row in rows if (match := _CREDITED.fullmatch(str(row.get("title"))))
    ]
    if len(credited) > max(1, _MOST * len(rows)):
        for row, match in credited:
            row["title"] = match[1]
            if authors := split_authors(match[2]):
                row.setdefault("authors", authors)


SYLLABUS = syllabus.Syllabus(
    reader=BookReader,
    kinds={
        "isbn13": Kind.ISBN,
        **dict.fromkeys(("title", "authors", "publisher"), Kind.TEXT),
        "year": Kind.YEAR,
        "pages": Kind.NUMBER,
        **dict.fromkeys(("price", "list_price"), Kind.PRICE),
        **dict.fromkeys(("availability", "format"), Kind.TEXT),
        "image": Kind.URL,
        **dict.fromkeys(("description", "category"), Kind.TEXT),
    },
    taught_by=syllabus.confident_texts,
    adapted=_adapted,
    settle=_split_credited_titles,
    key_field="isbn13",
)
