"""The result list of a search page: one link per result, and no other link.

Links are grouped by the template that made them. The group that looks most like the titles of
results, by its place, its links and what it shows of the query, is the list.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import islice

from crawler.documents.page import Element, Link, Page, text_of
from crawler.navigation.page_types.notices import no_results_notice
from crawler.navigation.results.regions import HEADINGS, Place, Region, Regions
from crawler.navigation.results.targets import LinkTarget, Targets, url_shape
from crawler.navigation.words import run_together

_REGION_POINTS = {Region.MARGIN: -2.5, Region.UNKNOWN: 0, Region.CONTENT: 1, Region.RESULTS: 3}
_ENOUGH = 1.5
# The most that the length of a link's text adds to its score.
_CLOSE = 1.0
# The first links of a group are enough to judge it by.
_SAMPLE = 4
_ROW_TAGS = ("li", "tr", "article")
_OPENS = re.compile(r"""location(?:\.href|\.assign)?\s*[=(]\s*['"]([^'"]+)['"](?!\s*\+)""")
_PAID = re.compile(
    r"(?:sponsor|gesponsor|patrocinad)\w*(?: \w+)?|ad|advertisement|promoted|anzeige|gesponsert"
    r"|werbung|publicité|広告|スポンサー|PR",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ResultList:
    links: list[Link]
    region: Region
    score: float
    # Other links in a single hit's row. Which of them is the title may be beyond telling.
    rivals: Sequence[Link] = ()


def result_links(
    page: Page,
    query: str | None = None,
    *,
    hints: Sequence[str] = (),
    template_links: Set[str] = frozenset(),
) -> list[Link]:
    """The results in page order, except that those showing `query` or a hint come first.

    `template_links` are the URLs that the page with the search form links to. They count against a
    list without ruling it out, since a bestseller can also be the result.
    """
    found = result_list(page, query, hints=hints, template_links=template_links)
    return found.links if found else []


def result_list(
    page: Page,
    query: str | None = None,
    *,
    hints: Sequence[str] = (),
    template_links: Set[str] = frozenset(),
) -> ResultList | None:
    regions = Regions(page, query)
    wanted = [key for text in (query, *hints) if text and (key := run_together(text))]
    for addressed in (_anchors, _scripted_rows):
        lists = [
            ResultList(links, place.region, score)
            for place, target, links in _groups(
                page, addressed(page), query, regions, template_links
            )
            if (score := _score(links, place, target, wanted, template_links)) >= _ENOUGH
        ]
        if lists:
            break
    else:
        return None
    best = max(lists, key=lambda candidate: candidate.score)
    # Under "nothing found", shops list other things. A title that holds the query is no such thing.
    if not any(key in run_together(best.links[0].text) for key in wanted):
        notice = no_results_notice(page, regions)
        if notice is not None and (
            regions.of(notice).region > best.region
            or _precedes(page, notice, best.links[0].element)
        ):
            return None
    rivals = _rivals(best, lists) if len(best.links) == 1 else []
    return ResultList(_wanted_first(best.links, wanted), best.region, best.score, rivals)


def _rivals(best: ResultList, lists: list[ResultList]) -> list[Link]:
    row = _row(best.links[0])
    close = (one for one in lists if one is not best and best.score - one.score < _CLOSE)
    return [one.links[0] for one in close if _row(one.links[0]) is row]


def _anchors(page: Page) -> Iterator[tuple[Element, str | None]]:
    return ((anchor, anchor.get("href")) for anchor in page.root.iter("a"))


def _scripted_rows(page: Page) -> Iterator[tuple[Element, str | None]]:
    """Rows and cards that a script opens at a click."""
    if "onclick" in page.html or "onClick" in page.html or "data-href" in page.html:
        for element in page.root.iter("a", "div", *_ROW_TAGS):
            opened = _OPENS.search(element.get("onclick", ""))
            yield element, opened[1] if opened else element.get("data-href")


def _groups(
    page: Page,
    addressed: Iterator[tuple[Element, str | None]],
    query: str | None,
    regions: Regions,
    template_links: Set[str],
) -> Iterator[tuple[Place, LinkTarget, list[Link]]]:
    targets = Targets(page, query)
    groups: defaultdict[tuple[Place, LinkTarget], dict[str, Link]] = defaultdict(dict)
    for anchor, href in addressed:
        if not href or href[0] == "#":
            continue
        place = regions.of(anchor)
        if place.region > Region.TEMPLATE and (url := page.absolute(href)):
            link = Link(url, anchor)
            if (target := targets.of(link)) is not LinkTarget.NO_ITEM:
                groups[place, target].setdefault(url.partition("#")[0], link)
    for place in [place for place, target in groups if target is LinkTarget.ITEM]:
        if (place, LinkTarget.UNKNOWN) in groups:
            _reunite(page, groups, place)
    for (place, target), links in groups.items():
        for column in _columns(_without_template_boxes(list(links.values()), template_links)):
            yield place, target, column


def _reunite(
    page: Page, groups: dict[tuple[Place, LinkTarget], dict[str, Link]], place: Place
) -> None:
    """An address that looks like an item's by chance, as /the-book-thief, stays in its list."""
    keys = (place, LinkTarget.ITEM), (place, LinkTarget.UNKNOWN)
    fewer, more = sorted(keys, key=lambda key: len(groups[key]))
    shapes = [set(map(url_shape, groups[key])) for key in keys]
    rows = [set(map(_nearest_row, groups[key].values())) for key in keys]
    if shapes[0] & shapes[1] and not rows[0] & rows[1]:
        order = {element: at for at, element in enumerate(page.root.iter("*"))}
        links = groups.pop(fewer) | groups[more]
        groups[more] = dict(sorted(links.items(), key=lambda pair: order[pair[1].element]))


def _nearest_row(link: Link) -> Element | None:
    return next(link.element.iterancestors(*_ROW_TAGS, "p", "div"), None)


def _without_template_boxes(links: list[Link], template_links: Set[str]) -> list[Link]:
    """Drop a box that is built like the result list but stands on the form's page too."""
    if not any(link.url in template_links for link in links):
        return links
    boxes: defaultdict[Element | None, list[Link]] = defaultdict(list)
    for link in links:
        boxes[next(link.element.iterancestors("ul", "ol", "table"), None)].append(link)
    kept = [
        link
        for box, members in boxes.items()
        if not (
            _is_headed(box) and len(members) > 1 and all(m.url in template_links for m in members)
        )
        for link in members
    ]
    return kept or links


def _is_headed(box: Element | None) -> bool:
    previous = None if box is None else box.getprevious()
    return previous is not None and previous.tag in HEADINGS


def _columns(links: list[Link]) -> list[list[Link]]:
    """Split links that share rows, such as title and series, by the shape of their URLs."""
    rows = set(map(_nearest_row, links))
    if len(rows) == len(links):
        return [links]
    columns: defaultdict[str, list[Link]] = defaultdict(list)
    for link in links:
        columns[url_shape(link.url)].append(link)
    sizes = [len(column) for column in columns.values()]
    return list(columns.values()) if len(sizes) <= 4 and max(sizes) >= len(rows) else [links]


def _score(
    links: list[Link],
    place: Place,
    target: LinkTarget,
    wanted: Sequence[str],
    template_links: Set[str],
) -> float:
    sample = links[:_SAMPLE]
    shows_query = any(_shown(link, _row(link), wanted) for link in sample)
    # A table of records may well be on the form's page too, unfiltered.
    row = _row(links[0])
    familiar = -0.5 if row.tag == "tr" and len(row) > 1 else -2.5
    # What a search has added to the page counts even if its title is as short as "It".
    novel = 0.5 if wanted and template_links else 0
    # Where nothing announces results, a long list is as likely to be a menu beside a single hit.
    length_weight = 0.25 if wanted and place.region <= Region.UNKNOWN else 0.5
    return (
        _REGION_POINTS[place.region]
        + target.value
        + min(math.log2(len(links)), 4) * length_weight
        + sum(map(_title_points, sample)) / len(sample)
        + 2 * (shows_query and target is not LinkTarget.INDEX)
        + (familiar if all(link.url in template_links for link in links) else novel)
        + (1 if wanted or template_links else 0)
    )


def _row(link: Link) -> Element:
    """The list item or table row around the link, unless it is one that lays out the page."""
    row = next(link.element.iterancestors(*_ROW_TAGS), link.element)
    return row if next(islice(row.iter("a"), 8, None), None) is None else link.element


def _title_points(link: Link) -> float:
    """How much the link looks like the title of a result."""
    anchor, text = link.element, link.text
    parent = anchor.getparent()
    around = [anchor, *anchor[:2]] + ([] if parent is None else [parent])
    classes = " ".join(element.get("class") or "" for element in around).lower()
    titled = any(e.tag in HEADINGS for e in around) or "title" in classes or "name" in classes
    pictured = next(anchor.iter("img"), None) is not None
    in_row = _row(link) is not anchor
    points = 1.5 * titled + 0.5 * pictured + 0.5 * in_row + min(len(text), 30) / 30
    return points + _is_linked_again(anchor)


def _is_linked_again(anchor: Element) -> bool:
    """A result tends to have a second link nearby, on its picture. A menu entry has none."""
    href = anchor.get("href")
    return any(
        other is not anchor and other.get("href") == href
        for row in islice(anchor.iterancestors(), 1, 4)
        for other in islice(row.iter("a"), 6)
    )


def _shown(link: Link, row: Element, wanted: Sequence[str]) -> int:
    """2 for a link that shows the first of `wanted`, 1 for any other, else 0."""
    if not wanted:
        return 0
    # Shops copy the query into every result's query string, where it proves nothing.
    path, _, parameters = link.url.partition("?")
    own = parameters if "&" not in parameters else ""
    shown = run_together(
        f"{path.split('/', 3)[-1]}|{own}|{text_of(row)}|{link.element.get('title', '')}"
    )
    return 2 if wanted[0] in shown else int(any(key in shown for key in wanted[1:]))


def _wanted_first(links: list[Link], wanted: Sequence[str]) -> list[Link]:
    if not wanted or len(links) == 1:
        return links
    rows = _rows(links)

    def rank(link: Link) -> tuple[bool, int, bool]:
        row = rows[link.element]
        return run_together(link.text) not in wanted, -_shown(link, row, wanted), _is_paid_for(row)

    return sorted(links, key=rank)


def _is_paid_for(row: Element) -> bool:
    return any(_PAID.fullmatch(text.strip()) for text in row.itertext())


def _rows(links: list[Link]) -> dict[Element, Element]:
    """For each link, the largest element that holds no other result."""
    holder: dict[Element, Element | None] = {}
    for link in links:
        for ancestor in link.element.iterancestors():
            shared = ancestor in holder
            holder[ancestor] = None if shared else link.element
            if shared:
                break
    rows = {}
    for link in links:
        row = link.element
        while (parent := row.getparent()) is not None and holder[parent] is link.element:
            row = parent
        rows[link.element] = row
    return rows


def _precedes(page: Page, notice: Element, anchor: Element) -> bool:
    return next(e for e in page.root.iter(str(notice.tag), "a") if e in (notice, anchor)) is notice
