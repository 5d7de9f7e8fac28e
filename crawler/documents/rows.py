"""The labelled values of a page: table rows, definition lists and "Label: value" runs."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from crawler.documents.lines import Line, Piece, enclosing, joined
from crawler.documents.page import Element, squeeze, text_of
from crawler.documents.visible import clean
from crawler.text.codes import to_isbn13
from crawler.text.phrases import word_pattern

# The edges of a value: what parts it from its label, from the next one, and direction marks.
EDGES = " :：|·•,;/\u200e\u200f"

LONGEST_LABEL = 36
# The field that a label names, and its rank: 0 for a plain name, 1 for a vaguer one.
Labels = Callable[[str], tuple[str, int] | None]

_LABEL_IN_TEXT = re.compile(r"(?:^|(?<=[|·•;,])|(?<=\.\s))([^:：|·•;,]{1,32})[:：]")
# A code needs no colon: "ISBN 978…", "Item #123", "Art.-Nr. 123", "SKU AB-12".
_LABEL_OF_CODE = word_pattern(
    "label_parts",
    r"\s*((?i:ISBN|EAN|GTIN|UPC)(?:[- ]?1[0234]\b)?(?=\s*\d)|(?:SKU|MPN|REF)(?= )"
    r"|[^\W\d][^\d#]{1,24}?(?:#|@number\.)|@number\.)\s*(?=\S*\d)",
    re.NOFLAG,
)
_LABEL_END = re.compile("[:：]")
_COLON = re.compile("[:：]|ISBN|EAN")
_MOST_ROWS = 1000
_MOST_LINES = 12


class LabelledRow(NamedTuple):
    field: str
    rank: int
    label: str
    position: int
    # The value's pieces, line by line.
    lines: list[list[Piece]]

    @property
    def text(self) -> str:
        return joined(self.lines[0]).strip(EDGES)

    @property
    def element(self) -> Element:
        return self.lines[0][0].element


def labelled_rows(lines: list[Line], field_named: Labels) -> list[LabelledRow]:
    """Return the rows whose label names a field, in the page's order."""
    rows: list[LabelledRow] = []
    for index, line in enumerate(lines):
        if (
            len(line.pieces) == 1
            and len(line.text) > 2 * LONGEST_LABEL
            and not _COLON.search(line.text)
        ):
            continue
        if len(rows) >= _MOST_ROWS:
            break
        for label, pieces in _labelled_runs(line, field_named):
            if not (named := field_named(label)):
                continue
            value = [pieces] if joined(pieces).strip(EDGES) else _value_after(lines, index)
            if value and (value[0] is pieces or not _is_name(value[0], field_named)):
                rows.append(LabelledRow(*named, squeeze(label).strip(EDGES), index, value))
    return rows


def without_lists(rows: list[LabelledRow]) -> list[LabelledRow]:
    """Drop rows that are laid out alike but differ in value: they tell of hits or editions."""
    values: defaultdict[tuple[object, ...], set[str]] = defaultdict(set)
    layouts = [(row.label, *(holder.tag for holder in _holders(row.element))) for row in rows]
    for row, layout in zip(rows, layouts, strict=True):
        values[layout].add(to_isbn13(row.text) or row.text)
    return [row for row, layout in zip(rows, layouts, strict=True) if len(values[layout]) == 1]


def _labelled_runs(line: Line, field_named: Labels) -> list[tuple[str, list[Piece]]]:
    """Return each label of a line, known or not, with what follows it up to the next label."""
    runs: list[tuple[str, list[Piece]]] = []
    for index, piece in enumerate(line.pieces):
        if not runs and piece.text.isspace():
            continue
        awaits_value = bool(runs) and not any(squeeze(one.text).strip(EDGES) for one in runs[-1][1])
        is_label = _is_label(piece, field_named, opens_line=index == 0)
        if is_label and (not awaits_value or _follows_empty_value(piece.text, runs[-1][0])):
            runs.append((clean(piece.text), []))
            continue
        position = 0
        for label in () if awaits_value else _labels_within(piece.text, field_named):
            if runs:
                runs[-1][1].append(Piece(piece.text[position : label.start()], piece.element))
            runs.append((label[1], []))
            position = label.end()
        if runs:
            runs[-1][1].append(Piece(piece.text[position:], piece.element))
    return runs


def _follows_empty_value(text: str, label: str) -> bool:
    """The next label ends as this one does. In "Published: London : Faber", London is none."""
    text, label = clean(text), clean(label)
    return text.endswith(":") and (label.endswith(" :") or not text.endswith(" :"))


def _is_label(piece: Piece, field_named: Labels, *, opens_line: bool) -> bool:
    text = clean(piece.text)
    if not text or len(text) > LONGEST_LABEL:
        return False
    if text.endswith((":", "：")):
        return len(text) > 1 and (opens_line or not _labels_within(text, field_named)[1:])
    if ":" in text or "：" in text:
        return False
    # Without a colon, a link that says "Authors" is a menu item, and "pages" may follow a number.
    stands_out = opens_line or piece.element.tag in ("b", "label", "strong") or text[:1].isupper()
    return stands_out and piece.element.tag != "a" and field_named(text) is not None


def _labels_within(text: str, field_named: Labels) -> list[re.Match[str]]:
    if ":" in text or "：" in text:
        # Searching only just before each colon spares a pass over a long text.
        ends = [0, *(colon.end() for colon in _LABEL_END.finditer(text))]
        spans = ((max(start, end - LONGEST_LABEL), end) for start, end in pairwise(ends))
        labels = (_LABEL_IN_TEXT.search(text, *span) for span in spans)
        return [label for label in labels if label and field_named(label[1])]
    label = _LABEL_OF_CODE().match(text)
    return [label] if label and field_named(label[1]) else []


def _value_after(lines: list[Line], index: int) -> list[list[Piece]]:
    """Return the value of a label that has a line to itself."""
    label = lines[index]
    following = lines[index + 1 : index + 1 + _MOST_LINES]
    cell = enclosing(label.block, "td", "th")
    if cell is not None and _heads_column(cell):
        return _lines_within(_cell_below(cell), lines[index + 1 : index + 100])
    if not following:
        return []
    if following[0].block is label.block:
        value = [] if ":" in following[0].text else [following[0].pieces]
    elif label.block in (holders := _holders(following[0].block)):
        # The label's own block goes on, as in "ISBN: <ul>…</ul>".
        value = _lines_within([holders[holders.index(label.block) - 1]], following)
    else:
        value = _lines_within(_next_cells(label.block), following)
    return value


def _is_name(pieces: list[Piece], field_named: Labels) -> bool:
    """Return whether what follows a label is the next label."""
    return field_named(joined(pieces)[: LONGEST_LABEL + 1]) is not None


def _heads_column(cell: Element) -> bool:
    """Return whether the cell heads a column: it is a `th` beside another `th`."""
    after = next(cell.itersiblings("td", "th"), None)
    beside = next(cell.itersiblings("td", "th", preceding=True), None) if after is None else after
    return cell.tag == "th" and beside is not None and beside.tag == "th"


def _cell_below(heading: Element) -> list[Element]:
    """The cell under a column's heading, if the table has one row: more rows make a listing."""
    table = enclosing(heading, "table")
    rows = [] if table is None else table.findall("tr[td]") + table.findall("tbody/tr[td]")
    if len(rows) != 1:
        return []
    column = len(list(heading.itersiblings("td", "th", preceding=True)))
    return list(rows[0].iterchildren("td", "th"))[column : column + 1]


def _next_cells(label: Element) -> list[Element]:
    if label.tag in ("dt", "td", "th"):
        cells = takewhile(lambda cell: cell.tag in ("dd", "td"), label.itersiblings("*"))
        filled = [cell for cell in cells if _has_text(cell)]
        return filled if label.tag == "dt" else filled[:1]
    for holder in (label, *label.iterancestors())[:3]:
        if holder.tag in ("dt", "td", "th"):
            return _next_cells(holder)
        # An empty cell is still the value's, and the row after it is not.
        siblings = [cell for cell in islice(holder.itersiblings("*"), 3) if cell.tag != "br"]
        if siblings:
            return siblings[:1]
    return []


def _has_text(element: Element) -> bool:
    return bool(text_of(element).strip(EDGES))


def _lines_within(cells: list[Element], lines: list[Line]) -> list[list[Piece]]:
    return [
        line.pieces
        for line in lines
        if any(holder in cells for holder in _holders(line.pieces[0].element))
    ]


def _holders(element: Element) -> tuple[Element, ...]:
    return (element, *element.iterancestors())
