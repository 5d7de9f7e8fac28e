"""Finds the list on a page that the user says is one: of jobs, rulings, films or anything else.

Such a list may have no prices and no pictures, and several links in a row. So the page's links
are split into columns, and the column that looks most like the rows' own pages is the list.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from crawler.documents.lines import HEADINGS
from crawler.documents.page import Element, Link, Page, text_of
from crawler.documents.urls import (
    is_home_page,
    path_and_query,
    steps_of,
    url_template,
    without_anchor,
    without_extension,
)
from crawler.navigation.links import scripted_address, written_address
from crawler.navigation.page_types.items import declares_item, labelled_facts
from crawler.navigation.page_types.notices import says_no_results
from crawler.navigation.pagination import next_link, turns_the_page
from crawler.navigation.results.cards import ROW_TAGS, cards_of
from crawler.navigation.results.main_list import REGION_POINTS, template_of, title_points
from crawler.navigation.results.record_rows import record_rows
from crawler.navigation.results.regions import Region, Regions
from crawler.navigation.results.targets import LinkTarget, Targets
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

_DETAILS = Phrases("links", "details")
_SITE_PAGE = Phrases("links", "site_page")
_NEWS = Phrases("links", "news")
_ABOUT_A_ROW = Phrases("links", "about_a_row")
_EMPTY = Phrases("links", "empty_list")
_ADVERT = Phrases("regions", "advert_name")
_NUMBER_OR_NAME = re.compile(r"\d+|[^/=]*/?$")  # what tells an address from its like
_ITEM_ADDRESS = re.compile(r"(?:\d[^/?]*/?$|[?&]\w*id=)", re.I)
_COUNT = re.compile(r"\D{1,40}\(\d{1,3}\)")
_DETAIL = 12  # characters beside its link, which make a row more than a menu's entry
_SAMPLE = 8  # The first links of a column are enough to judge it by.
_ENOUGH = 1.25
_STEM = 3  # letters that "job" shares with "jobs"
_FEWEST_ROWS = 3
_PROSE = 40  # characters of plain text before a link, which make it a word of a sentence


class _Column(NamedTuple):
    links: list[Link]
    region: Region


def record_links(page: Page, like: str = "") -> list[Link]:
    """Return a link for each row of the page's list, or none if it shows no list.

    `like` is the address of a record that the list is known to have had. It tells the list from
    the page's others, even where only one row is left.
    """
    regions, last = Regions(page), _link_before_pager(page)
    scored = [
        (_score(page, column, like, last), column.links)
        for links in _groups(page, regions)
        for column in _lists_in(page, links, regions)
    ]
    points, links = max(scored, key=lambda pair: pair[0], default=(0, []))
    return _with_odd_rows(page, links) if points >= _ENOUGH else []


def is_about_one_item(page: Page) -> bool:
    """Return whether it is a record's own page, whose lists are of similar or related things."""
    is_declared = declares_item(page)
    is_numbered = bool(_ITEM_ADDRESS.search(path_and_query(page.url)))
    if not (is_declared or labelled_facts(page) >= _FEWEST_ROWS):
        return False
    if not (links := record_links(page)):
        has_columns = bool(page.root.xpath("boolean(//tr[th[2]][not(td)])"))
        return not has_columns and (is_declared or is_numbered or not record_rows(page, []))
    # A list's page may have labelled facts too, such as the site's address and telephone.
    if not (is_declared or is_numbered) or (len(links) > 2 and next_link(page)):
        return False
    usual, cards = _usual_link(links), cards_of(links)
    is_beside = _region_of(usual, cards[links.index(usual)], Regions(page)) <= Region.MARGIN
    if is_beside or template_of(usual) == url_template(page.url, all_parameters=False):
        return True
    is_small = sum(len(text_of(card)) for card in cards) < len(page.text) / 4
    return is_small and not _is_named_like(page, usual)


def says_it_is_empty(page: Page) -> bool:
    """Return whether the page says that its list has nothing today."""
    return says_no_results(page) or bool(_EMPTY.search(page.text))


def _groups(page: Page, regions: Regions) -> Iterator[list[Link]]:
    """Yield the links that one part of the site's template has made."""
    placed: list[tuple[int, Link]] = []
    for element in page.root.iter("a", "div", *ROW_TAGS):
        address = written_address(element) if element.tag == "a" else scripted_address(element)
        if address and (url := page.absolute(address)):
            place = regions.of(element)
            if place.region is not Region.TEMPLATE or _is_in_a_row_header(element):
                placed.append((place.path, Link(without_anchor(url), element)))
    targets = Targets(page, None, [link for _, link in placed])
    groups: defaultdict[int, list[Link]] = defaultdict(list)
    for path, link in placed:
        is_item = targets.of(link) is not LinkTarget.NO_ITEM
        if is_item and not (turns_the_page(link) or _is_in_prose(link.element)):
            groups[path].append(link)
    for links in groups.values():
        yield from _columns(links)


def _is_in_a_row_header(anchor: Element) -> bool:
    """Return whether it is in the <header> of one of several cards, and not in the site's."""
    header = next(anchor.iterancestors("header"), None)
    card = None if header is None else header.getparent()
    neighbours = () if card is None else (card.getprevious(), card.getnext())
    return any(one is not None and one.find("header") is not None for one in neighbours)


def _is_in_prose(anchor: Element) -> bool:
    parent, previous = anchor.getparent(), anchor.getprevious()
    if parent is None or parent.tag != "p":
        return False
    before = ((parent.text if previous is None else previous.tail) or "").strip()
    return before[-1:].isalpha() and (len(before) > _PROSE or len(before.split()) > 2)


def _columns(links: list[Link]) -> list[list[Link]]:
    """Split links that share rows, such as a job's and its employer's, by their place there."""
    rows, cells = zip(*map(_row_and_cell, links), strict=True)
    is_one_row = len(set(rows)) == 1  # as where only line breaks part the items
    columns: defaultdict[object, list[Link]] = defaultdict(list)
    before: Counter[object] = Counter()
    shares_cells = len(set(zip(rows, cells, strict=True))) < len(links)
    for link, row, cell in zip(links, rows, cells, strict=True):
        kind = cell, template_of(link) if shares_cells else ""
        before[row, kind] += 1
        is_run = is_one_row or _follows_a_break(link.element)
        columns[kind, 1 if is_run else before[row, kind]].append(link)
    return list(columns.values())


def _row_and_cell(link: Link) -> tuple[Element | None, int]:
    """Return the link's row, and its column if that is a table's. In a grid, a cell is a row."""
    anchor = link.element
    cell = next(anchor.iterancestors("td", "th", "li"), None)
    row = None if cell is None or cell.tag == "li" else cell.getparent()
    inner = next(anchor.iterancestors(*ROW_TAGS, "p", "div", "td"), None)
    if cell is None or row is None:
        return inner, 0
    filled = (one for one in islice(row, 12) if len(one) or text_of(one))
    kinds = {
        tuple(_NUMBER_OR_NAME.sub("", a.get("href", "")) for a in one.iter("a")) for one in filled
    }
    return inner, 0 if len(kinds) == 1 else row.index(cell)


def _follows_a_break(anchor: Element) -> bool:
    """Return whether it is one of more lines than an item's own details would fill."""
    previous, parent = anchor.getprevious(), anchor.getparent()
    if previous is None or parent is None or previous.tag != "br":
        return False
    return next(islice(parent.iterchildren("a"), _FEWEST_ROWS, None), None) is not None


def _lists_in(page: Page, links: list[Link], regions: Regions) -> Iterator[_Column]:
    """Split boxes that are built alike but lead to other things, as a list and the news do."""
    boxes: defaultdict[Element | None, list[Link]] = defaultdict(list)
    cards = dict(zip(links, cards_of(links), strict=True))
    for link, card in cards.items():
        box = next(link.element.iterancestors("ul", "ol", "table"), None)
        boxes[box if card is box else card.getparent()].append(link)
    usual = {box: _usual_link(members) for box, members in boxes.items()}
    # A list in sections may have a folder for each: /sales/1, /legal/2.
    has_sections = len(set(map(template_of, usual.values()))) > 2 and not (
        is_home_page(page.url) or any(_is_named_like(page, one) for one in usual.values())
    )
    lists: defaultdict[object, list[Link]] = defaultdict(list)
    found_in: dict[object, Region] = {}
    for box, members in boxes.items():
        region = max(_region_of(link, cards[link], regions) for link in members[:_SAMPLE])
        template = _loose_template(usual[box].url) if has_sections else template_of(usual[box])
        kind = template, _is_news(usual[box].url), region > Region.MARGIN
        lists[kind] += members
        found_in[kind] = max(region, found_in.get(kind, region))
    return (_Column(members, found_in[kind]) for kind, members in lists.items())


def _region_of(link: Link, card: Element, regions: Regions) -> Region:
    """Return where the row stands. A job board may well call its own cards adverts."""
    region, box = regions.of(link.element).region, card.getparent()
    is_advert = _ADVERT.search(words_in(card.get("class")))
    return (
        regions.of(box).region
        if box is not None and (is_advert or region is Region.TEMPLATE)
        else region
    )


def _usual_link(links: Sequence[Link]) -> Link:
    counts = Counter(map(template_of, links))
    return max(links, key=lambda link: counts[template_of(link)])


def _loose_template(url: str) -> str:
    return url_template(url, names_folder=False, all_parameters=False)


def _is_news(url: str) -> bool:
    return any(_NEWS.is_all_of(words_in(step)) for step in steps_of(url)[:-1])


def _is_named_like(page: Page, link: Link) -> bool:
    """Return whether the link's folder or script has a word of the list's address or heading."""
    steps = steps_of(link.url)
    own = words_in(*map(without_extension, steps[:-1] or steps)).split()
    about = words_in(*map(without_extension, steps_of(page.url)), page.heading).split()
    stems = {word[: _STEM + 1].removesuffix("s") for word in about if word.isalpha()}
    return any(word[: _STEM + 1].removesuffix("s") in stems for word in own if len(word) >= _STEM)


def _score(page: Page, column: _Column, like: str, before_pager: Element | None) -> float:
    links = list({link.url: link for link in column.links}.values())
    usual = _usual_link(links)
    if like and not _may_be_like(usual.url, like):
        return 0
    is_known = bool(like) and template_of(usual) == url_template(like, all_parameters=False)
    is_named = _is_named_like(page, usual)
    if len(links) == 1 and not (is_known or (is_named and _has_row(usual))):
        return 0
    sample = list(zip(links[:_SAMPLE], cards_of(links[: _SAMPLE + 1]), strict=False))
    points = REGION_POINTS[column.region] + 0.75 * min(math.log2(len(links)), 5)
    points += sum(_link_points(page, link, card) for link, card in sample) / len(sample)
    # Several rows share an employer or a town, and none shares its own page.
    points -= 3 * (1 - len(links) / len(column.links))
    if _is_news(usual.url) and not is_named:
        points -= 10 if says_it_is_empty(page) else 2.5
    if before_pager is not None and before_pager in cards_of(links[-2:])[-1].iter("a"):
        points += 2
    return points + 2 * is_named + 4 * is_known


def _may_be_like(url: str, like: str) -> bool:
    is_same_folder = len(steps_of(url)) > 1 and steps_of(url)[:1] == steps_of(like)[:1]
    is_alike = is_same_folder or _loose_template(url) == _loose_template(like)
    return is_alike and _is_news(url) == _is_news(like)


def _has_row(link: Link) -> bool:
    return next(link.element.iterancestors(*ROW_TAGS, *HEADINGS[1:]), None) is not None


def _link_points(page: Page, link: Link, card: Element) -> float:
    """Score how much the link looks like that of its row's own page."""
    words, steps = words_in(link.text), steps_of(link.url)
    last = words_in(without_extension(steps[-1])) if steps else ""
    if _SITE_PAGE.is_all_of(words) or (_SITE_PAGE.is_all_of(last) and "?" not in link.url):
        return -8
    points = title_points(link, card) + bool(_DETAILS.search(words))
    first, text = next(card.iter("a"), link.element), text_of(card)
    points += 0.5 * (first.get("href") == link.element.get("href"))
    if _COUNT.fullmatch(text):  # "Leeds (12)" is a filter.
        points -= 4.5
    elif len(text) > len(link.text) + _DETAIL:
        points += 1
    return points - _aside_points(page, link)


def _aside_points(page: Page, link: Link) -> float:
    """Score how plainly the link leads to a row's employer, form or the like."""
    if _ABOUT_A_ROW.is_all_of(words_in(link.text)):
        return 3
    first_parameter = link.url.partition("?")[2].partition("=")[0]
    word = _ABOUT_A_ROW.search(words_in(*steps_of(link.url)[:-1], first_parameter))
    is_wanted = word[: _STEM + 1] in words_in(path_and_query(page.url), page.heading)
    return 0 if is_wanted else 2


def _link_before_pager(page: Page) -> Element | None:
    """Return the last link before the pager, which is most often in the list's last row."""
    if (following := next_link(page)) is None:
        return None
    before: list[Element] = following.element.xpath("preceding::a[position() <= 20]")
    form = url_template(following.url), url_template(page.url)
    linked = (Link(page.absolute(one.get("href", "")) or page.url, one) for one in reversed(before))
    return next((link.element for link in linked if url_template(link.url) not in form), None)


def _with_odd_rows(page: Page, links: list[Link]) -> list[Link]:
    """Add the rows of another build, such as a featured one, that stand among the others."""
    cards = dict(zip(cards_of(links), links, strict=True))
    boxes = {card.getparent() for card in cards} if len(links) > 1 else set()
    usual = template_of(_usual_link(links))
    for link in page.links:
        if template_of(link) == usual and not turns_the_page(link):
            around = link.element.iterancestors()
            card = next((one for one in around if one.getparent() in boxes), None)
            is_row = card is not None and any(card.tag == one.tag for one in islice(cards, 2))
            if card is not None and is_row and len({a.get("href") for a in card.iter("a")}) < 4:
                cards.setdefault(card, link._replace(url=without_anchor(link.url)))
    order = {element: at for at, element in enumerate(page.root.iter("a", "div", *ROW_TAGS))}
    return sorted(cards.values(), key=lambda link: order.get(link.element, 0))
