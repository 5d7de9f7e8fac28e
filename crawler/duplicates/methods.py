"""When one page is a near-duplicate of another: our rule, and the paper's."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass

from crawler.documents.own_content import content_digest
from crawler.documents.page import Page
from crawler.duplicates.fingerprint import Fingerprint
from crawler.duplicates.shingles import bands_of, jaccard, number_for, shingles_of
from crawler.errors import InputError

_NAMED_BANDS_OF_A_LONG_PAGE = 6
_LINKS_IN_A_LIST = 5


@dataclass(frozen=True)
class Probe:
    """A page, ready for the index. Pages that may be near-duplicates share a bucket."""

    fingerprint: Fingerprint
    buckets: list[int]


@dataclass(frozen=True)
class OwnContent:
    """Jaccard similarity of the pages' own content, between pages that may be the same item."""

    threshold: float = 0.6

    def probe(self, page: Page, record: str = "") -> Probe:
        mark = Fingerprint.of(page, record)
        if not mark.core_words:
            return Probe(mark, [])
        bands = bands_of(shingles_of(mark.core_words), self.threshold)
        # A bucket holds one page. Under its name, a page has buckets that its template's
        # other pages cannot take, and under its digest one for exact copies.
        name = ascii((mark.title, mark.headings, mark.record)).encode()
        keys = [name + band for band in bands]
        if mark.is_long:
            keys = keys[:_NAMED_BANDS_OF_A_LONG_PAGE] + bands
        keys += [name] if record else []
        keys.append(ascii((mark.site, content_digest(page), mark.declared, record)).encode())
        return Probe(mark, [number_for(key) for key in keys])

    def similarity(self, one: Fingerprint, other: Fingerprint) -> float:
        """How alike two pages are: 0 if they stand for different things, whatever they share."""
        if _are_different_records(one, other) or one.declared != other.declared:
            return 0
        is_elsewhere = bool(one.site and other.site) and one.site != other.site
        same_template = not is_elsewhere and one.layout == other.layout
        same_name = (one.title, one.headings) == (other.title, other.headings)
        if not (same_name or is_elsewhere or _have_related_names(one, other, same_template)):
            return 0
        if one.record and same_name and one.codes and one.codes == other.codes:
            return 1  # One item under two addresses, such as its page and its review form.
        similarity = jaccard(one.core_shingles, other.core_shingles)
        if similarity < self.threshold:
            return similarity
        if one.is_long and other.is_long and not (one.is_record or other.is_record):
            are_different = same_template and _differ(one.details, other.details)
        else:
            are_different = not same_name or _are_different_items(one, other, same_template)
        if are_different or (same_template and _are_different_lists(one, other)):
            return 0
        # In one template the boilerplate is the same, so whatever else differs is content.
        rest = jaccard(one.own_shingles, other.own_shingles) if same_template else 1
        return min(similarity, rest)


@dataclass(frozen=True)
class WholePage:
    """The paper's rule: Jaccard similarity of all the words on the two pages."""

    threshold: float = 0.9

    def probe(self, page: Page, record: str = "") -> Probe:
        mark = Fingerprint.of_whole(page, record)
        bands = bands_of(mark.core_words, self.threshold) if mark.core_words else []
        return Probe(mark, [number_for(band) for band in bands])

    def similarity(self, one: Fingerprint, other: Fingerprint) -> float:
        if _are_different_records(one, other):
            return 0
        return jaccard(set(one.core_words), set(other.core_words))


Method = OwnContent | WholePage
METHODS: dict[str, type[Method]] = {"default": OwnContent, "paper": WholePage}


def method_named(name: str, threshold: str | float | None) -> Method:
    if name not in METHODS:
        raise InputError(f"DUPLICATES_METHOD must be default or paper, not {name!r}.")
    if threshold is None or threshold == "":
        return METHODS[name]()
    try:
        if 0 < float(threshold) <= 1:
            return METHODS[name](float(threshold))
    except ValueError:
        pass
    raise InputError(f"The threshold must be above 0 and at most 1, like 0.8, not {threshold!r}.")


def _are_different_records(one: Fingerprint, other: Fingerprint) -> bool:
    return one.record != other.record or (bool(one.record) and one.site != other.site)


def _have_related_names(one: Fingerprint, other: Fingerprint, same_template: bool) -> bool:
    """Whether the titles or headlines agree. A print view may add to one, or drop the other."""
    if same_template:
        return bool(one.headings) and one.headings == other.headings
    shorter, longer = sorted((one.title, other.title), key=len)
    return shorter in longer or (bool(one.headings) and one.headings[:1] == other.headings[:1])


def _are_different_items(one: Fingerprint, other: Fingerprint, same_template: bool) -> bool:
    if one.identifiers != other.identifiers or (one.is_record and one.site != other.site):
        return True
    return _differ(one.facts, other.facts) if same_template else _differ(one.details, other.details)


def _are_different_lists(one: Fingerprint, other: Fingerprint) -> bool:
    return _differ(one.links, other.links) and len(one.links ^ other.links) > _LINKS_IN_A_LIST


def _differ(one: Set[str], other: Set[str]) -> bool:
    """Whether each has something that the other lacks. A copy may add a line, or leave one out."""
    return not (one <= other or other <= one)
