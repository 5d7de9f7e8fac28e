"""Candidates for the codes that a page gives as its own product's. Echoes of a search are none."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote, urlsplit

from crawler.documents.lines import HEADINGS, Line, enclosing, joined
from crawler.documents.page import Element, text_of
from crawler.documents.rows import EDGES, LabelledRow
from crawler.products.fields import KEY_FIELDS, clean
from crawler.products.reader.evidence import Candidate, facts
from crawler.products.reader.offers import GTIN_PROPERTIES
from crawler.products.reader.page_offers import PageOffers
from crawler.products.reader.values import DIGITAL, FORMAT, VAGUE, as_gtin, names_field
from crawler.products.reader.view import View
from crawler.text.codes import code_key, find_gtins, to_gtin, to_isbn13, written_isbns
from crawler.text.keys import as_key
from crawler.text.phrases import Phrases

_RESULTS = Phrases("pages", "results")
_PROPERTIES = {"sku": "sku", "mpn": "mpn", "productID": "sku", "productGroupID": "sku"}
_SKU_NAME = re.compile(r"(?<![a-z])sku(?![a-z])|product[-_]?(?:code|reference)|order-?number")
_SKU_INPUT = re.compile(r"(?:product[-_]?)?sku|asin|product[-_]?code", re.I)
_LONG_NUMBER = re.compile(r"\d[\d -]{8}")
_MEASURE = re.compile(r"\d['\"’”′]|^\d+ ?cm$")
_MOST_PER_ROW = 8
_MOST_ROWS = 100
_LONGEST_ROW_OF_LINKS = 200
_NEAR = 12
_SEARCH = Phrases("pages", "search")
_NOTHING_FOUND = Phrases("pages", "nothing_found")
_DESCRIBING = frozenset({"authors", "publisher", "year", "pages", "brand"})
_LONGEST_NOTICE = 200


def code_candidates(view: View, offered: PageOffers) -> list[Candidate]:
    """Return candidates for `gtin`, `sku` and `mpn`. An ISBN is a candidate for the GTIN."""
    labelled = [*_stated(offered), *_in_rows(view)]
    has_gtin = any(one.field == "gtin" and one.score > 0 for one in labelled)
    found = [
        *labelled,
        *_marked(view),
        *(one.given_if({"beside a labelled one": has_gtin}) for one in _mentioned(view)),
    ]
    if not any(one.field == "gtin" for one in found):
        found += _linked(view)
    # Many shops use the barcode as their own number.
    found += [
        Candidate(
            "gtin",
            gtin,
            one.text,
            one.source,
            (*one.evidence, "under another name", *facts({"beside a labelled one": has_gtin})),
        )
        for one in found
        if one.field != "gtin" and (gtin := _barcode_in(one))
    ]
    found += _models_as_skus(found)
    echoes = Echoes(view)
    address = as_key(unquote(view.page.url))
    in_order = sorted(found, key=_is_isbn10)
    firsts = {
        one.field: one
        for one in reversed(in_order)
        if one.score > 0 and "another edition's" not in one.evidence
    }
    return [
        one.given_if(
            {
                "an echo": echoes.is_echo(one),
                "in the address": len(one.value) > 4 and as_key(one.value) in address,
                "first of its kind": firsts.get(one.field) is one,
            }
        )
        for one in found
    ]


def _is_isbn10(candidate: Candidate) -> bool:
    return candidate.field == "gtin" and len(as_key(str(candidate.text))) == 10


def _barcode_in(candidate: Candidate) -> str | None:
    """Return the barcode that a SKU is. An internal number may pass for an ISBN-10 by chance."""
    code = candidate.value
    if to_isbn13(code) and "an internal number" not in candidate.evidence:
        return to_isbn13(code)
    gtin = to_gtin(code)
    return gtin if gtin and len(gtin) >= 12 and not gtin.startswith(("000", "2")) else None


def _stated(offered: PageOffers) -> Iterator[Candidate]:
    for said in offered.statements:
        for text in dict.fromkeys(text for name in GTIN_PROPERTIES for text in said.texts(name)):
            whole = as_gtin(text)
            for written, gtin in [(text, whole)] if whole else written_isbns(text):
                yield Candidate("gtin", gtin, written, said.source)
        for name, field in _PROPERTIES.items():
            for text in said.texts(name)[:1]:
                if code := clean(field, re.sub(r"^(?:isbn|ean|upc):", "", text)):
                    evidence = facts({"an internal number": name.endswith("ID")})
                    yield Candidate(field, code, text, said.source, evidence)


def _in_rows(view: View) -> Iterator[Candidate]:
    rows = [row for row in view.rows if row.field in KEY_FIELDS][:_MOST_ROWS]
    listed = {id(row) for row in _of_other_items(rows, view)}
    first_format = next(filter(None, (FORMAT.search(row.label) for row in rows)), "")
    for row in rows:
        evidence = facts(
            {
                "vague label": row.rank == VAGUE and row.field in ("sku", "mpn"),
                "far away": row.rank == VAGUE
                and row.field == "sku"
                and " " not in row.label
                and not 0 <= view.offset(row.position) <= _NEAR,
                "one of a list": id(row) in listed,
                "in a card": view.is_in_card(row.element),
                "hidden": view.is_hidden(row.element),
                "a link": view.leads_away(row.element)
                and view.leads_away(view.lines[row.position].pieces[0].element),
                "another edition's": DIGITAL.search(row.label)
                or FORMAT.search(row.label) not in ("", first_format),
                # A heading that says "ISBN 978…" may only repeat what was asked.
                "an echo": enclosing(row.element, "h1", "h2") is not None and row.field == "isbn13",
            }
        )
        read = _own_code_in if row.field in ("sku", "mpn") else _gtins_in
        for one in read(row):
            yield one._replace(evidence=tuple(dict.fromkeys(evidence + one.evidence)))


def _own_code_in(row: LabelledRow) -> Iterator[Candidate]:
    """Yield the row's value, or its first element's if other words share the line."""
    texts = (row.text, *(piece.text for piece in row.lines[0][:2]))
    code = next(filter(None, (clean(row.field, text) for text in texts)), None)
    if not code or (row.rank == VAGUE and not _looks_like_code(code, row.field)):
        return
    # Some engines call their own number the "Model".
    field = "sku" if row.rank == VAGUE and to_gtin(code) else row.field
    yield Candidate(field, code, code, "row")


def _looks_like_code(text: str, field: str) -> bool:
    """Return True for a model such as "LTQFX" or "Pro-V", and False for a word or a size."""
    if _MEASURE.search(text):  # "Model: 6'1" is the person in the picture.
        return False
    is_word = text.isalpha() and not text.isupper()
    return any(map(str.isdigit, text)) or (field == "mpn" and text.isascii() and not is_word)


def _models_as_skus(found: list[Candidate]) -> list[Candidate]:
    """Return the "Model" as a SKU too, if it is the page's only code."""
    codes = [one for one in found if one.score > 0]
    if any(one.field != "mpn" or "vague label" not in one.evidence for one in codes):
        return []
    return [one._replace(field="sku") for one in codes if " " not in one.value]


def _gtins_in(row: LabelledRow) -> Iterator[Candidate]:
    for text in (joined(pieces).strip(EDGES) for pieces in row.lines[:_MOST_PER_ROW]):
        gtins = [whole] if (whole := to_gtin(text)) else find_gtins(text)
        for written, gtin in list(written_isbns(text)) or [(code, code) for code in gtins]:
            note = text.partition(written)[2].partition(",")[0][:20]
            yield Candidate(
                "gtin", gtin, written, "row", facts({"another edition's": DIGITAL.search(note)})
            )


def _of_other_items(rows: list[LabelledRow], view: View) -> list[LabelledRow]:
    """Return the rows of a list of other items: built alike, apart, and with different codes."""
    alike: defaultdict[tuple[object, ...], list[LabelledRow]] = defaultdict(list)
    for row in rows:
        alike[row.label, *(one.tag for one in row.element.iterancestors())].append(row)
    return [
        row
        for group in alike.values()
        if len({code_key(row.text) for row in group}) > 1
        and not (
            view.heading
            and group[-1].position - group[0].position <= 2 * len(group) - 2
            and not _has_link_between(view, group)
        )
        for row in group
    ]


def _has_link_between(view: View, group: list[LabelledRow]) -> bool:
    lines = view.lines[max(group[0].position - 1, 0) : group[-1].position + 1]
    return any(view.leads_away(line.pieces[0].element) for line in lines[1:])


def _marked(view: View) -> Iterator[Candidate]:
    """Codes that only a class, or a field of the buy form, calls so."""
    for position, line in view.nearby:
        element = line.pieces[0].element
        if (
            len(line.text) <= 30
            and view.remoteness(position) <= 30
            and _SKU_NAME.search(view.names(element))
        ):
            code = clean("sku", line.text)
            if code and any(map(str.isdigit, code)) and not view.is_in_card(element):
                yield Candidate("sku", code, code, "text", ("named in markup",))
    fields = [
        one
        for _, one in view.layout.inputs
        if one.get("type") == "hidden" and _SKU_INPUT.fullmatch(one.get("name", ""))
    ]
    for one in fields[:20]:
        if (code := clean("sku", one.get("value", ""))) and not view.is_in_card(one):
            yield Candidate("sku", code, code, "form")


def _mentioned(view: View) -> Iterator[Candidate]:
    """Yield the page's one barcode, with no label that is known."""
    mentions = [
        (line, written, gtin)
        for line in view.lines
        if _LONG_NUMBER.search(line.text)
        for written, gtin in _barcodes_in(line.text)
    ]
    if len({gtin for _, _, gtin in mentions}) != 1:
        return
    boxes = (
        box.get("value", "")
        for _, box in view.layout.inputs
        if box.get("type") in (None, "search", "text")
    )
    asked = " | ".join([unquote(view.page.url), *boxes])
    for line, written, gtin in mentions:
        was_asked = gtin in (found for _, found in written_isbns(asked)) or gtin in asked
        evidence = {
            "the only one mentioned": True,
            "an echo": _RESULTS.search(line.text) or (was_asked and not is_described(view)),
            "a link": _is_linked(line, written),
            "in a card": view.is_in_card(line.block),
        }
        yield Candidate("gtin", gtin, written, "text", facts(evidence))


def _linked(view: View) -> list[Candidate]:
    """Return the one ISBN that a record gives only in its links to other catalogues."""
    if not view.heading:
        return []
    links = {
        link
        for position, line in view.nearby
        if view.offset(position) > 0 and len(line.text) < _LONGEST_ROW_OF_LINKS
        for piece in line.pieces
        if (link := enclosing(piece.element, "a")) is not None
    }
    found = {
        gtin: written
        for link in links
        for written, gtin in written_isbns(link.get("href", ""))
        if _cites_record(link, view)
    }
    if len(found) != 1 or "isbn" not in view.page.html.lower() or not is_described(view):
        return []
    return [Candidate("gtin", gtin, found[gtin], "text", ("cited by a link",)) for gtin in found]


def _cites_record(link: Element, view: View) -> bool:
    """Whether the link is called "ISBN", or by the name of the site that it asks for an ISBN."""
    text, url = text_of(link), view.page.absolute(link.get("href", "")) or ""
    host, name = urlsplit(url).netloc, as_key(text)
    names_host = len(name) > 3 and name in as_key(host) and "isbn" in url.lower()
    is_outside = host not in ("", urlsplit(view.page.url).netloc)
    return is_outside and (names_field(text, "isbn13") or names_host) and not view.is_in_card(link)


def _barcodes_in(text: str) -> list[tuple[str, str]]:
    # One in eleven telephone numbers passes for an ISBN-10.
    isbns = [
        one for one in written_isbns(text) if one[0].startswith("97") or "isbn" in text.lower()
    ]
    is_named = re.search(r"\b(?:EAN|UPC|GTIN)", text)
    return isbns or [(code, code) for code in (find_gtins(text) if is_named else ())]


def _is_linked(line: Line, written: str) -> bool:
    return any(
        written in piece.text and enclosing(piece.element, "a") is not None for piece in line.pieces
    )


def is_result_page(view: View) -> bool:
    """Return whether the page calls itself a result list. A book may be "The Search for Life"."""
    page = view.page
    if any(one.texts("name")[:1] == [page.heading] for one in view.statements):
        return False
    captions = (re.split(r" [|–—:-]+ ", page.title)[0], page.heading)
    return any(
        _SEARCH.is_all_of(text)
        or _RESULTS.is_all_of(text)
        or (_RESULTS.search(text) and re.search(r"[\d\"“«„]", text))
        for text in captions
    )


def is_described(view: View) -> bool:
    """Return whether rows say more of the item than its code."""
    return len({row.field for row in view.rows if not view.labels_control(row)} & _DESCRIBING) >= 2


class Echoes:
    """Owns what makes a page suspect: it calls itself a result list, or says it found nothing."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._is_results = is_result_page(view)
        headings = (line.text for line in view.lines if line.block.tag in HEADINGS)
        self._result_headings = [
            text for text in headings if _RESULTS.search(text[:_LONGEST_NOTICE])
        ]

    def is_echo(self, candidate: Candidate) -> bool:
        view = self._view
        if candidate.score <= 0:
            return False
        is_stated = candidate.source not in ("row", "text", "form")
        is_listed = self._is_results or (
            not is_stated
            and any(
                _RESULTS.is_all_of(text) or as_key(str(candidate.text)) in as_key(text)
                for text in self._result_headings
            )
        )
        if is_listed:
            # A site that has no detail pages shows the whole record as its answer.
            return is_stated or not is_described(view) or self._has_link_beside(candidate)
        return not is_stated and not view.buttons and not is_described(view) and self._finds_nothing

    @cached_property
    def _finds_nothing(self) -> bool:
        view = self._view
        notices = (
            line.text
            for position, line in view.nearby
            if len(line.text) < _LONGEST_NOTICE
            and (not view.heading or view.remoteness(position) <= _NEAR)
            and not view.is_hidden(line.block)
        )
        return any(map(_NOTHING_FOUND.search, (self._view.page.title, *notices)))

    def _has_link_beside(self, candidate: Candidate) -> bool:
        lines = (line for line in self._view.lines if str(candidate.text) in line.text)
        # The last two are the body and the root, whose links are the site's menu.
        holders = (
            one for line in lines for one in [line.block, *line.block.iterancestors()][:-2][:5]
        )
        return any(holder.find(".//a[@href]") is not None for holder in holders)
