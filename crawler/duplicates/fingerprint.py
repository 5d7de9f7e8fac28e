"""What is kept of a page to compare it with later ones.

Most pages never meet a candidate, so all that only a comparison needs is worked out late.
"""

from __future__ import annotations

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cache, cached_property
from string import punctuation
from typing import Any

from crawler.documents.own_content import OutlineLine, own_lines
from crawler.documents.page import Element, Page
from crawler.documents.urls import site_of
from crawler.text.clocks import steady
from crawler.text.money import find_prices

# Each line is kept behind a letter for its kind, which is a capital in the core.
_LINK, _CELL, _TEXT = "l", "c", "t"
_HEADINGS = frozenset(("h1", "h2", "h3"))
_LONGEST_FACT = 60
_WORDS_IN_AN_ARTICLE = 80
_LABELLED_FACT = re.compile(r"(?!(?i:posted|published|updated|last|tags?|filed)\b)[^:]{1,25}: ?\S")
_NUMBER = re.compile(r"\d+")

_SHORTEST_PROSE = 60  # characters in a line
_SHORTEST_CORE = 200
_PARAGRAPHS = frozenset(
    {"p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre"}
    | {"ul", "ol", "li", "dl", "dt", "dd", "table", "tbody", "thead", "tr", "th", "td"}
)

_Family = tuple[Element | None, object, str | None]

_PROPERTIES = re.compile(r"(?i)(?:.*:)?(?:sku|mpn|gtin\d*|isbn|productid|retailer_item_id|doi)")
_PRODUCT_TYPES = re.compile(r"Product|Book|Vehicle|\bCar\b|JobPosting")
_ARTICLE_TYPES = re.compile(r"[Aa]rticle|BlogPosting")
_LABELLED_CODE = re.compile(
    r"""\b(?: isbn(?:-?1[03])? | ean | upc | gtin | asin | sku | mpn | vin
            | (?:item|model|part|product|article|catalog(?:ue)?|serial|stock|job|ref(?:erence)?)
              \.?\ ?(?:number|no|code|id|\#) | art(?:ikel)?\.?-?(?:nr|nummer)
        )(?![a-z]) [\s:.\#]* ((?=[\w.-]{0,30}\d) \w[\w.-]{0,30}\w | \d)
      | \b(97[89](?:-?\d){10})\b""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_PRICE_LINE = 40

_WORDS_PER_SHINGLE = 5
_PUNCTUATION = bytes.maketrans(punctuation.encode(), b" " * len(punctuation))
_TYPOGRAPHY = re.compile("[\u00a1\u00ab\u00bb\u00bf\u2010-\u2027\u3000-\u303f\uff01-\uff0f]")
# Thai, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")


@dataclass(frozen=True)
class Fingerprint:
    """A page's own lines, and what identifies it. Its core is its running text, if any."""

    site: str  # empty for a file that does not say where it came from
    record: str  # what a wrapper read from the page, or empty
    title: str
    headings: list[str]
    layout: str  # the same for pages of one template
    declared: list[str]  # identifiers
    is_article: bool  # by its own word
    packed_lines: bytes

    @classmethod
    def of(cls, page: Page, record: str = "") -> Fingerprint:
        lines = own_lines(page)
        body, in_core = _core_of(lines)
        kinds = (_kind(*pair) for pair in zip(lines, in_core, strict=True))
        tagged = [kind + line.text for kind, line in zip(kinds, lines, strict=True)]
        fingerprint = cls(
            site=site_of(page.url),
            record=record,
            title=steady(page.title).lower(),
            headings=_headings(lines),
            layout=_layout(body),
            declared=sorted(_declared_identifiers(page)),
            is_article=_is_declared_an_article(page),
            packed_lines=_pack(tagged),
        )
        vars(fingerprint)["_lines"] = tagged
        return fingerprint

    @classmethod
    def of_whole(cls, page: Page, record: str = "") -> Fingerprint:
        """A fingerprint with all the page's text as its core, and nothing else to tell it by."""
        packed_lines = _pack([_TEXT.upper() + page.text])
        return cls(site_of(page.url), record, "", [], "", [], False, packed_lines)

    def to_bytes(self) -> bytes:
        head = {field.name: getattr(self, field.name) for field in fields(self)[:-1]}
        return json.dumps(head).encode() + b"\n" + self.packed_lines

    @classmethod
    def from_bytes(cls, data: bytes) -> Fingerprint:
        head, _, packed_lines = data.partition(b"\n")
        return cls(**json.loads(head), packed_lines=packed_lines)

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return Fingerprint.from_bytes, (self.to_bytes(),)

    @cached_property
    def core_words(self) -> list[bytes]:
        return shingle_words(" ".join([line[1:] for line in self._lines if line[0].isupper()]))

    @cached_property
    def core_shingles(self) -> set[bytes]:
        return self._steady_shingles([line for line in self._lines if line[0].isupper()])

    @cached_property
    def own_shingles(self) -> set[bytes]:
        return self._steady_shingles(self._lines)

    @cached_property
    def identifiers(self) -> set[str]:
        prices = set() if self.is_article else _prices_in(self._of_kind(_CELL, _TEXT))
        return self.codes | prices

    @cached_property
    def codes(self) -> set[str]:
        return _written_identifiers("\n".join(line[1:] for line in self._lines)) | set(
            self.declared
        )

    @property
    def is_record(self) -> bool:
        return bool(self.record or self.identifiers)

    @property
    def is_long(self) -> bool:
        """Whether it has enough running text to be known by that alone."""
        return bool(self.layout) and len(self.core_words) >= _WORDS_IN_AN_ARTICLE

    @cached_property
    def facts(self) -> set[str]:
        return {steady(line) for line in self._of_kind(_CELL, _TEXT) if len(line) <= _LONGEST_FACT}

    @cached_property
    def details(self) -> set[str]:
        """The facts that are a table's cells, have a label or are prices."""
        cells = set(map(steady, self._of_kind(_CELL)))
        labelled = {fact for fact in self.facts if fact in cells or _LABELLED_FACT.match(fact)}
        return labelled | _prices_in(self.facts)

    @cached_property
    def links(self) -> set[str]:
        return set(self._of_kind(_LINK))

    @cached_property
    def _lines(self) -> list[str]:
        text = zlib.decompress(self.packed_lines).decode()
        return text.split("\n") if text else []

    def _of_kind(self, *kinds: str) -> list[str]:
        return [line[1:] for line in self._lines if line[0].lower() in kinds]

    @staticmethod
    def _steady_shingles(lines: list[str]) -> set[bytes]:
        return set(shingles_of(shingle_words(" ".join([steady(line[1:]) for line in lines]))))


def _pack(lines: list[str]) -> bytes:
    return zlib.compress("\n".join(lines).encode(errors="replace"), level=1)


def _kind(line: OutlineLine, in_core: bool) -> str:
    if line.is_link:
        kind = _LINK
    elif line.holder.tag in ("td", "dd"):
        kind = _CELL
    else:
        kind = _TEXT
    return kind.upper() if in_core else kind


def _headings(lines: list[OutlineLine]) -> list[str]:
    """Every `h1`, and the first lesser heading: some sites keep `h1` for their own name."""
    found = [(line.holder.tag, line.text) for line in lines if line.holder.tag in _HEADINGS]
    lesser = [text for tag, text in found if tag != "h1"]
    return [
        steady(text).lower() for text in [text for tag, text in found if tag == "h1"] + lesser[:1]
    ]


def _layout(body: Element | None) -> str:
    """The tags and classes on the way to the core."""
    if body is None:
        return ""
    path = [body, *body.iterancestors()]
    # The classes of `body` and `html` tend to name the page.
    names = [
        f"{step.tag!s}.{step.get('class', '').strip().partition(' ')[0]}" for step in path[:-2]
    ]
    return _NUMBER.sub("", " ".join(names)) or "body"


def _core_of(lines: list[OutlineLine]) -> tuple[Element | None, list[bool]]:
    """The element that holds the most prose, and which lines are its own.

    Captions, comments and teasers have boxes of their own, so they fall away. A list or a data
    sheet has no such element, and all its lines count.
    """
    known: dict[Element, Element] = {}
    family_of = cache(_family)
    bodies = [_body(line.holder, known) for line in lines]
    prose: Counter[Element] = Counter()
    for line, body in zip(lines, bodies, strict=True):
        if (size := len(line.text) - line.linked) >= _SHORTEST_PROSE:
            prose[body] += size
    families: Counter[_Family] = Counter()
    for body, size in prose.items():
        families[family_of(body)] += size
    best = max(prose, key=lambda body: prose[body] + families[family_of(body)], default=None)
    if best is None or families[family := family_of(best)] < _SHORTEST_CORE:
        return None, [True] * len(lines)
    return best, [
        family_of(body) == family and not line.is_link
        for line, body in zip(lines, bodies, strict=True)
    ]


def _body(element: Element, known: dict[Element, Element]) -> Element:
    """The nearest box around a paragraph. `known` saves climbing a deep list for each item."""
    climbed = []
    while element.tag in _PARAGRAPHS and element not in known:
        climbed.append(element)
        element = next(element.iterancestors())
    body = known.get(element, element)
    for step in climbed:
        known[step] = body
    return body


def _family(body: Element) -> _Family:
    """The key shared by the boxes of one article: siblings or, with a class, cousins."""
    ancestor, names = body.getparent(), body.get("class")
    if ancestor is not None and names:
        ancestor = ancestor.getparent()
    return ancestor, body.tag, names


def _declared_identifiers(page: Page) -> set[str]:
    """Codes in the page's JSON-LD and meta tags, and the name of what it declares as a product."""
    found = {code for item in page.json_ld for code in _codes(item)}
    for meta in page.root.iter("meta"):
        name = meta.get("itemprop") or meta.get("property") or meta.get("name") or ""
        content = meta.get("content")
        is_code = _PROPERTIES.fullmatch(name) or (name, content) == ("og:type", "product")
        # A newspaper's articles are part of its subscription, which has a product code.
        if content and is_code and not meta.xpath("ancestor::*[@itemprop='isPartOf']"):
            found.add(content)
    return found


def _is_declared_an_article(page: Page) -> bool:
    kinds = [item.get("@type") for item in page.json_ld]
    kinds += [m.get("content") for m in page.root.iter("meta") if m.get("property") == "og:type"]
    return bool(_ARTICLE_TYPES.search(str(kinds)))


def _written_identifiers(text: str) -> set[str]:
    return {
        (match[1] or match[2]).replace("-", "").lower() for match in _LABELLED_CODE.finditer(text)
    }


def _prices_in(lines: Iterable[str]) -> set[str]:
    """The prices that stand alone. One in a sentence does not make an article a record."""
    short = (line for line in lines if len(line) <= _LONGEST_PRICE_LINE)
    return {line[price.start : price.end] for line in short for price in find_prices(line)}


def _codes(item: dict[str, Any]) -> Iterator[str]:
    if _PRODUCT_TYPES.search(str(item.get("@type"))):
        yield f"{item.get('name') or item.get('title')} {item.get('color', '')}"
    offers = item.get("offers")
    for holder in (item, *(offers if isinstance(offers, list) else [offers])):
        if isinstance(holder, dict):
            yield from (str(holder[name]) for name in holder if _PROPERTIES.fullmatch(name))


def shingle_words(text: str) -> list[bytes]:
    if not text.isascii():
        text = " ".join(_UNSPACED.split(_TYPOGRAPHY.sub(" ", text)))
    return text.lower().encode(errors="replace").translate(_PUNCTUATION).split()


def shingles_of(words: list[bytes]) -> list[bytes]:
    """Each run of five words. A shorter text is one shingle."""
    runs = zip(*(words[start:] for start in range(_WORDS_PER_SHINGLE)), strict=False)
    return list(map(b" ".join, runs)) or [b" ".join(words)]
