"""Finding a book by its title and author: which results to open, and which page is the one."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from crawler.documents.own_content import own_text
from crawler.documents.page import Link, Page
from crawler.documents.visible import node_text
from crawler.extraction.subject import TITLE, Task
from crawler.navigation.results.cards import cards_of
from crawler.navigation.results.targets import LinkTarget, Targets
from crawler.text.keys import fold
from crawler.text.titles import author_match, main_title, name_parts, title_match

# The author is named in the page's own text, but no field could be read as the author.
_MENTIONED = 0.8
# The list's other columns choose between editions.
_TIE_BREAKERS = ("publisher", "year", "pages")


class TitleCandidate(NamedTuple):
    """A page whose book has the title and the author."""

    match: float
    agreements: int
    identity: str  # its ISBN, or else its address
    url: str
    title: str

    @classmethod
    def of(
        cls, task: Task, page: Page, fields: Mapping[str, Any], key: str | None
    ) -> TitleCandidate | None:
        title, wanted = str(fields.get(TITLE) or ""), str(task.facts["author"])
        if not (score := title_match(str(task.facts[TITLE]), title)):
            return None
        if authors := fields.get("authors"):
            score *= max(author_match(wanted, author) for author in authors)
        else:
            surname, given = name_parts(wanted)
            is_named = given and f" {' '.join(given)} {surname} " in f" {fold(own_text(page))} "
            score *= _MENTIONED if is_named else 0
        agreements = sum(
            fold(str(fields.get(name))) == fold(str(task.facts[name]))
            for name in _TIE_BREAKERS
            if name in task.facts
        )
        return cls(round(score, 2), agreements, key or page.url, page.url, title) if score else None


def best_candidates(candidates: Sequence[TitleCandidate]) -> list[TitleCandidate]:
    """The different books that match best. More than one, and the line is ambiguous."""
    best = max((one[:2] for one in candidates), default=None)
    return list({one.identity: one for one in reversed(candidates) if one[:2] == best}.values())[
        ::-1
    ]


def why_ambiguous(best: Sequence[TitleCandidate]) -> str:
    first, second, *_ = (f"{one.title} at {one.url}" for one in best)
    return f"two books match as well, so give an ISBN: {first}; {second}"


def title_searches(task: Task) -> list[str]:
    """What to search for, in turn: the title as typed, its main part, and the author."""
    title, author = str(task.facts[TITLE]), str(task.facts["author"])
    if "," in author or "." in author:  # The shop is unlikely to write it just so.
        surname = name_parts(author)[0]
        author = next((one for one in re.findall(r"\w+", author) if fold(one) == surname), author)
    return list(dict.fromkeys((title, main_title(title), author)))


def worth_opening(task: Task, links: Sequence[Link]) -> list[Link]:
    """The results that may have the title, best first. Those that name the author come alone."""
    title, (surname, _) = str(task.facts[TITLE]), name_parts(str(task.facts["author"]))
    wanted = fold(main_title(title))
    rows = []
    for link, card in zip(links, cards_of(links), strict=True):
        text, shown = link.text, f" {fold(node_text(card))} "
        score = title_match(title, text)
        # The link may be a cover, a code, or the title cut short.
        is_cut = text.endswith(("...", "…")) and fold(title).startswith(fold(text)[: len(wanted)])
        if not score and (is_cut or f" {wanted} " in shown):
            score = 0.1 if wanted in fold(text) else 0.5
        if score or len(links) == 1:
            rows.append((f" {surname} " in shown, score, link))
    if any(is_by_author for is_by_author, _, _ in rows):
        rows = [row for row in rows if row[0]]
    if any(score > 0.1 for _, score, _ in rows):
        rows = [row for row in rows if row[1] > 0.1]
    return [link for _, _, link in sorted(rows, key=lambda row: -row[1])]


def links_titled(task: Task, page: Page, query: str) -> list[Link]:
    """The page's links to an item of that title, in case another list was taken for its results."""
    title, targets = str(task.facts[TITLE]), Targets(page, query)
    wanted = fold(main_title(title))
    named = (link for link in page.links if wanted in fold(link.text))
    return [
        link
        for link in named
        if title_match(title, link.text) and targets.of(link) is LinkTarget.PAGE
    ]
