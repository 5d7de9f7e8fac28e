"""When one page is a near-duplicate of another: our rule, and the paper's."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Set
from dataclasses import dataclass
from hashlib import blake2b

from rensa import RMinHash

from crawler.documents.own_content import content_digest
from crawler.documents.page import Page
from crawler.duplicates.fingerprint import Fingerprint, shingles_of
from crawler.errors import InputError

_NAMED_BANDS_OF_A_LONG_PAGE = 6
_LINKS_IN_A_LIST = 5

_BANDS = 16
_LEAST_CHANCE_PER_BAND = 0.2  # so that 97% of the pairs at the threshold share a band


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
        fingerprint = Fingerprint.of(page, record)
        if not fingerprint.core_words:
            return Probe(fingerprint, [])
        bands = bands_of(shingles_of(fingerprint.core_words), self.threshold)
        # A bucket holds one page. Under its name, a page has buckets that its template's
        # other pages cannot take, and under its digest one for exact copies.
        name = ascii((fingerprint.title, fingerprint.headings, fingerprint.record)).encode()
        keys = [name + band for band in bands]
        if fingerprint.is_long:
            keys = keys[:_NAMED_BANDS_OF_A_LONG_PAGE] + bands
        if record:
            keys.append(name)
        keys.append(
            ascii((fingerprint.site, content_digest(page), fingerprint.declared, record)).encode()
        )
        return Probe(fingerprint, [number_for(key) for key in keys])

    def similarity(self, one: Fingerprint, other: Fingerprint) -> float:
        """How alike two pages are: 0 if they stand for different things, whatever they share."""
        if not _may_be_copies(one, other):
            return 0
        if one.record and _have_same_name(one, other) and one.codes and one.codes == other.codes:
            return 1  # One item under two addresses, such as its page and its review form.
        similarity = jaccard(one.core_shingles, other.core_shingles)
        if similarity < self.threshold:
            return similarity
        if _state_different_facts(one, other):
            return 0
        if not _have_same_template(one, other):
            return similarity
        if _are_different_lists(one, other):
            return 0
        # In one template the boilerplate is the same, so whatever else differs is content.
        return min(similarity, jaccard(one.own_shingles, other.own_shingles))


@dataclass(frozen=True)
class WholePage:
    """The paper's rule: Jaccard similarity of all the words on the two pages."""

    threshold: float = 0.9

    def probe(self, page: Page, record: str = "") -> Probe:
        fingerprint = Fingerprint.of_whole(page, record)
        bands = bands_of(fingerprint.core_words, self.threshold) if fingerprint.core_words else []
        return Probe(fingerprint, [number_for(band) for band in bands])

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


def _may_be_copies(one: Fingerprint, other: Fingerprint) -> bool:
    """Whether the pages' records, declared codes and names allow it."""
    if _are_different_records(one, other) or one.declared != other.declared:
        return False
    return (
        _have_same_name(one, other)
        or _are_on_two_sites(one, other)
        or _have_related_names(one, other)
    )


def _are_on_two_sites(one: Fingerprint, other: Fingerprint) -> bool:
    return bool(one.site and other.site) and one.site != other.site


def _have_same_template(one: Fingerprint, other: Fingerprint) -> bool:
    return one.layout == other.layout and not _are_on_two_sites(one, other)


def _have_same_name(one: Fingerprint, other: Fingerprint) -> bool:
    return (one.title, one.headings) == (other.title, other.headings)


def _have_related_names(one: Fingerprint, other: Fingerprint) -> bool:
    """Whether the titles or headlines agree. A print view may add to one, or drop the other."""
    if _have_same_template(one, other):
        return bool(one.headings) and one.headings == other.headings
    shorter, longer = sorted((one.title, other.title), key=len)
    return shorter in longer or (bool(one.headings) and one.headings[:1] == other.headings[:1])


def _state_different_facts(one: Fingerprint, other: Fingerprint) -> bool:
    """Whether two pages with much the same text are about different things."""
    same_template = _have_same_template(one, other)
    if one.is_long and other.is_long and not (one.is_record or other.is_record):
        return same_template and _differ(one.details, other.details)
    if not _have_same_name(one, other) or one.identifiers != other.identifiers:
        return True
    if one.is_record and one.site != other.site:
        return True
    return _differ(one.facts, other.facts) if same_template else _differ(one.details, other.details)


def _are_different_lists(one: Fingerprint, other: Fingerprint) -> bool:
    return _differ(one.links, other.links) and len(one.links ^ other.links) > _LINKS_IN_A_LIST


def _differ(one: Set[str], other: Set[str]) -> bool:
    """Whether each has something that the other lacks. A copy may add a line, or leave one out."""
    return not (one <= other or other <= one)


def jaccard(one: Set[bytes], other: Set[bytes]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0.0


def bands_of(members: Iterable[bytes], threshold: float) -> list[bytes]:
    """The LSH bands, of which two sets that are at least this similar most likely share one."""
    rows = math.log(_LEAST_CHANCE_PER_BAND) / math.log(min(threshold, 0.85))
    size = max(1, int(rows))
    minhash = RMinHash(num_perm=_BANDS * size, seed=1)
    minhash.update(members)
    values = minhash.digest()
    return [
        array("Q", [band, *values[band * size : (band + 1) * size]]).tobytes()
        for band in range(_BANDS)
    ]


def number_for(data: bytes) -> int:
    """A hash that fits a database's BIGINT."""
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)
