"""Finds the main list of a category or result page: one link for each item, and no other link.

Links are grouped by the template that made them. The group that looks most like the titles of
items, by its place, its cards and what it shows of the query, is the list.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from crawler.documents.lines import HEADINGS
from crawler.documents.page import Element, Link, Page, text_of
from crawler.documents.urls import local_part, split_address, url_template, without_anchor
from crawler.navigation.links import scripted_address
from crawler.navigation.page_types.notices import no_results_notice
from crawler.navigation.results.cards import ROW_TAGS, cards_of, shows_price
from crawler.navigation.results.regions import Place, Region, Regions, speaks_of_search
from crawler.navigation.results.targets import LinkTarget, Targets
from crawler.text.keys import run_together
from crawler.text.phrases import word_pattern

_Addressed = Callable[[Page], Iterator[tuple[Element, str | None]]]
_Group = tuple[Place, LinkTarget, list[Link]]

REGION_POINTS = {
    Region.PROMOTION: -4,
    Region.MARGIN: -2.5,
    Region.UNKNOWN: 0,
    Region.CONTENT: 1,
    Region.RESULTS: 3,
}
_ENOUGH = 1.5
# The most that the length of a link's text adds to its score.
_CLOSE = 1.0
# The first links of a group are enough to judge it by.
_SAMPLE = 3
# A box of suggestions is seldom so long, but a category of "featured" goods is.
_WHOLE_PAGE = 16
_PAID = word_pattern("regions", "@advert|@paid")


@dataclass(frozen=True)
class ResultList:
    links: list[Link]
    region: Region
    score: float
    is_priced: bool
    # Other links in a single hit's row. Which of them is the title may be beyond telling.
    rivals: Sequence[Link] = ()


def result_list(
    page: Page,
    query: str | None = None,
    *,
    hints: Sequence[str] = (),
    template_links: Set[str] = frozenset(),
    suggestions: bool = False,
) -> ResultList | None:
    """Return the items in page order, except that those showing `query` or a hint come first.

    `template_links` are the URLs that the page with the search form links to. They count against a
    list without ruling it out, since a bestseller can also be the result. With `suggestions`, a
    box of bestsellers will do where there is nothing better, as on a shop's home page.
    """
    wanted = [key for text in (query, *hints) if text and (key := run_together(text))]
    shortest_promotion = 0 if wanted else _WHOLE_PAGE
    if suggestions:
        shortest_promotion = 1
    for addressed in (_anchors, _scripted_rows):
        groups = _groups(page, addressed, query, bool(shortest_promotion))
        if lists := _lists_among(groups, shortest_promotion, wanted, template_links):
            break
    else:
        return None
    best = max(lists, key=lambda candidate: candidate.score)
    if not suggestions and _follows_nothing_found(page, best, wanted, _regions(page, query)):
        return None
    if len(best.links) == 1:
        return replace(best, rivals=_rivals(best, lists))
    return replace(best, links=_wanted_first(_completed(page, best, lists), wanted))


def _lists_among(
    groups: list[_Group], shortest_promotion: int, wanted: Sequence[str], template_links: Set[str]
) -> list[ResultList]:
    """Return each group of links, or column of a group, that can pass for a list."""
    lists: list[ResultList] = []
    for place, target, links in groups:
        if lists and lists[0].region is Region.RESULTS and place.region <= Region.MARGIN:
            break
        if place.region is Region.PROMOTION and len(links) < shortest_promotion:
            continue
        for column in _columns(_without_template_boxes(links, template_links)):
            if judged := _judged(column, place.region, target, wanted, template_links):
                lists.append(judged)
    return lists


def _follows_nothing_found(
    page: Page, found: ResultList, wanted: Sequence[str], regions: Regions
) -> bool:
    """Return whether the list is what a shop offers under "nothing found"."""
    if any(key in run_together(found.links[0].text) for key in wanted):
        return False
    # A category's page keeps such a notice hidden, for its filters.
    is_grid = found.is_priced and len(found.links) >= _WHOLE_PAGE
    if is_grid and not (wanted or speaks_of_search(page)):
        return False
    notice = no_results_notice(page, regions)
    return notice is not None and (
        regions.of(notice).region > found.region or _precedes(page, notice, found.links[0].element)
    )


@lru_cache(maxsize=2)
def _regions(page: Page, query: str | None) -> Regions:
    return Regions(page, query)


def _anchors(page: Page) -> Iterator[tuple[Element, str | None]]:
    return ((anchor, anchor.get("href")) for anchor in page.root.iter("a"))


def _scripted_rows(page: Page) -> Iterator[tuple[Element, str | None]]:
    """Yield the rows and cards that a script opens at a click."""
    if any(mark in page.html for mark in ("onclick", "onClick", "data-href", "data-url")):
        yield from ((row, scripted_address(row)) for row in page.root.iter("a", "div", *ROW_TAGS))


@lru_cache(maxsize=4)  # The page's kind and its results are asked for in a row.
def _groups(
    page: Page, addressed: _Addressed, query: str | None, with_promotions: bool
) -> list[_Group]:
    """Return the links that one template made for one kind of page, the likeliest region first."""
    regions, placed = _regions(page, query), []
    for anchor, href in addressed(page):
        if href and (href[0] != "#" or without_anchor(href)):
            place = regions.of(anchor)
            counts = with_promotions if place.region is Region.PROMOTION else True
            if counts and place.region is not Region.TEMPLATE and (url := page.absolute(href)):
                placed.append((place, Link(url, anchor)))
    targets = Targets(page, query, [link for _, link in placed])
    groups: defaultdict[tuple[Place, LinkTarget], dict[str, Link]] = defaultdict(dict)
    for place, link in placed:
        if (target := targets.of(link)) is not LinkTarget.NO_ITEM:
            groups[place, target].setdefault(without_anchor(link.url), link)
    listed = [(place, target, list(links.values())) for (place, target), links in groups.items()]
    return sorted(listed, key=lambda group: -group[0].region)


def _without_template_boxes(links: list[Link], template_links: Set[str]) -> list[Link]:
    """Drop a box that is built like the result list but stands on the form's page too."""
    if not any(link.url in template_links for link in links):
        return links
    boxes: defaultdict[Element | None, list[Link]] = defaultdict(list)
    for link in links:
        boxes[next(link.element.iterancestors("ul", "ol", "table"), None)].append(link)
    kept: list[Link] = []
    for box, members in boxes.items():
        heading = None if box is None else box.getprevious()
        is_box = heading is not None and heading.tag in HEADINGS and len(members) > 1
        if not (is_box and all(member.url in template_links for member in members)):
            kept += members
    return kept or links


def template_of(link: Link) -> str:
    """Return what a page's links to one kind of page share."""
    return url_template(link.url, all_parameters=False)


def _columns(links: list[Link]) -> list[list[Link]]:
    """Split links that share rows, such as title and series, by the template of their URLs."""
    rows = {next(link.element.iterancestors(*ROW_TAGS, "p", "div"), None) for link in links}
    if len(rows) == len(links):
        return [links]
    columns: defaultdict[str, list[Link]] = defaultdict(list)
    for link in links:
        columns[template_of(link)].append(link)
    sizes = [len(column) for column in columns.values()]
    return list(columns.values()) if len(sizes) <= 4 and max(sizes) >= len(rows) else [links]


def _judged(
    links: list[Link],
    region: Region,
    target: LinkTarget,
    wanted: Sequence[str],
    template_links: Set[str],
) -> ResultList | None:
    """Return the links as a list with its score, if they can pass for one."""
    sample = list(zip(links[:_SAMPLE], cards_of(links[: _SAMPLE + 1]), strict=False))
    is_priced = 2 * sum(shows_price(card) for _, card in sample) >= len(sample)
    titles = sum(title_points(link, card) for link, card in sample) / len(sample)
    score = (
        REGION_POINTS[region]
        + titles
        + sum(target.points(link) for link, _ in sample) / len(sample)
    )
    if wanted:
        shows_query = any(_shown(link, _row(link), wanted) for link, _ in sample)
        score += 1 + 2 * (shows_query and target is not LinkTarget.INDEX) + is_priced
        # Where nothing announces results, a long list is as likely to be a menu beside one hit.
        score += min(math.log2(len(links)), 4) * (0.5 if region > Region.UNKNOWN else 0.25)
    elif is_priced and len(links) > 1:
        score += 2 + 1.25 * math.log2(len(links))
    else:
        score += is_priced + 0.5 * min(math.log2(len(links)), 4)
    if template_links:
        score += _novelty_points(links, template_links)
    return ResultList(links, region, score, is_priced) if score >= _ENOUGH else None


def _novelty_points(links: list[Link], template_links: Set[str]) -> float:
    """Score the list by whether the page with the search form had its links already."""
    if not all(link.url in template_links for link in links):
        # What a search has added to the page counts even if its title is as short as "It".
        return 0.5
    # A table of records may well be on the form's page too, unfiltered.
    row = _row(links[0])
    return -0.5 if row.tag == "tr" and len(row) > 1 else -2.5


def _row(link: Link) -> Element:
    """Return the list item or table row around the link, unless it lays out the page."""
    row = next(link.element.iterancestors(*ROW_TAGS), link.element)
    return row if next(islice(row.iter("a"), 8, None), None) is None else link.element


def title_points(link: Link, card: Element) -> float:
    """Score how much the link looks like the title of an item."""
    anchor, parent = link.element, link.element.getparent()
    around = [anchor, *anchor[:2]] + ([] if parent is None else [parent])
    classes = " ".join(element.get("class") or "" for element in around).lower()
    titled = any(e.tag in HEADINGS for e in around) or "title" in classes or "name" in classes
    pictured = next(anchor.iter("img"), None) is not None
    # An item tends to have a second link, on its picture. A menu entry has none.
    twins = (a for a in islice(card.iter("a"), 12) if a.get("href") == link.href)
    again = any(twin is not anchor for twin in twins)
    in_row = _row(link) is not anchor
    return 1.5 * titled + 0.5 * pictured + 0.5 * in_row + min(len(link.text), 30) / 30 + again


def _rivals(best: ResultList, lists: list[ResultList]) -> list[Link]:
    row = _row(best.links[0])
    close = (one for one in lists if one is not best and best.score - one.score < _CLOSE)
    return [one.links[0] for one in close if _row(one.links[0]) is row]


def _completed(page: Page, best: ResultList, lists: list[ResultList]) -> list[Link]:
    """Return the links without the grid's banners, and with its cards of another build."""
    cards = dict(zip(cards_of(best.links), best.links, strict=True))
    templates = Counter(template_of(link) for link in best.links)
    usual = templates.most_common(1)[0][0]
    if best.is_priced:
        others = [one for one in lists if one is not best and one.region >= best.region]
        others.sort(key=lambda one: -one.score)
        _add_cards(
            cards, (link for one in others for link in one.links if template_of(link) == usual)
        )
    links = [
        link
        for card, link in cards.items()
        if not best.is_priced or template_of(link) == usual or shows_price(card)
    ]
    if len(cards) > len(best.links):
        order = {element: at for at, element in enumerate(page.root.iter("a", "div", *ROW_TAGS))}
        links.sort(key=lambda link: order[link.element])
    return links


def _add_cards(cards: dict[Element, Link], candidates: Iterable[Link]) -> None:
    """Add each link to a new page whose card has a price, and stands in the same grid."""
    grids = {(card.getparent(), card.tag) for card in cards}
    seen = {without_anchor(link.url) for link in cards.values()}
    for link in candidates:
        if without_anchor(link.url) in seen:
            continue
        around = (link.element, *link.element.iterancestors())
        card = next((one for one in around if (one.getparent(), one.tag) in grids), None)
        if card is not None and card not in cards and shows_price(card):
            cards[card] = link
            seen.add(without_anchor(link.url))


def _shown(link: Link, row: Element, wanted: Sequence[str]) -> int:
    """Return 2 for a link that shows the first of `wanted`, 1 for any other, else 0."""
    # Shops copy the query into every result's query string, where it proves nothing.
    path, parameters = split_address(link.url)
    own = parameters if "&" not in parameters else ""
    shown = run_together(f"{local_part(path)}|{own}|{text_of(row)}|{link.element.get('title', '')}")
    return 2 if wanted[0] in shown else int(any(key in shown for key in wanted[1:]))


def _wanted_first(links: list[Link], wanted: Sequence[str]) -> list[Link]:
    if not wanted:
        return links
    cards = dict(zip(links, cards_of(links), strict=True))

    def rank(link: Link) -> tuple[bool, int, bool]:
        is_paid = any(_PAID().fullmatch(text.strip()) for text in cards[link].itertext())
        return run_together(link.text) not in wanted, -_shown(link, cards[link], wanted), is_paid

    return sorted(links, key=rank)


def _precedes(page: Page, notice: Element, anchor: Element) -> bool:
    tags = str(notice.tag), str(anchor.tag)
    return next(e for e in page.root.iter(*tags) if e in (notice, anchor)) is notice
