"""A list's rows as small pages, so that they are learned from and read as any page is."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from lxml import etree

from crawler.documents.lines import enclosing
from crawler.documents.page import Element, Page
from crawler.documents.visible import node_text

# The class of such a page's body. Its links and pictures are the record's own.
ROW_PAGE = "list-row"
_MOST_COLUMNS = 200


def row_pages(page: Page, rows: Sequence[Element]) -> list[Page]:
    """Return a page for each card or table row, with the list's address. A header row gives none.

    `ListedItems.learn` makes a wrapper from such pages, and that reads the rows of later lists.
    A cell is labelled with its column's heading, so the columns may change places.
    """
    headers: dict[Element | None, tuple[Element | None, list[str]]] = {}
    pages = []
    for row in rows:
        if row.tag == "tr":
            if (table := enclosing(row, "table")) not in headers:
                headers[table] = _header(table)
            header, labels = headers[table]
            if row is header or row.find("td") is None:
                continue
            content = _labelled_cells(row, labels)
        else:
            content = _html(row)
        language, base = escape(page.root.get("lang", "")), escape(page.base_url)
        head = f'<html lang="{language}"><head><base href="{base}"></head>'
        pages.append(Page(page.url, f'{head}<body class="{ROW_PAGE}"><main>{content}</main>'))
    return pages


def is_row_page(page: Page) -> bool:
    return page.root.find(f"body[@class='{ROW_PAGE}']") is not None


def _header(table: Element | None) -> tuple[Element | None, list[str]]:
    """Return the row that heads the table's columns, and each column's heading."""
    if table is None:
        return None, []
    rows = table.xpath("thead/tr") or table.xpath(
        "(tr | tbody/tr)[position() < 4][th[2]][not(td[2])]"
    )
    if not rows:
        # Old tables have a first row of bold cells instead.
        rows = table.xpath("(tr | tbody/tr)[1][td[2]][not(td[normalize-space()][not(b | strong)])]")
    if not rows:
        return None, []
    header = max(reversed(rows), key=len)
    return header, [node_text(cell) for cell in _cells(header)]


def _cells(row: Element) -> list[Element]:
    """Return the cell of each column. One that spans several is there several times."""
    cells: list[Element] = []
    for cell in row.iterchildren("td", "th"):
        span = cell.get("colspan", "")
        cells += [cell] * (max(int(span), 1) if span.isdecimal() and len(span) < 3 else 1)
    return cells[:_MOST_COLUMNS]


def _labelled_cells(row: Element, labels: Sequence[str]) -> str:
    lines, cells = [], _cells(row)
    for at, cell in enumerate(cells):
        if at and cell is cells[at - 1]:
            continue
        label = labels[at].replace("#", "Number") if at < len(labels) else ""
        if label in labels[:at] or not any(map(str.isalpha, label)):
            label = f"{label if any(map(str.isalpha, label)) else 'Column'} {at + 1}"
        content = escape(cell.text or "") + "".join(_html(one, with_tail=True) for one in cell)
        lines.append(f"<tr><th>{escape(label)}</th><td>{content}</td></tr>")
    return f"<table>{''.join(lines)}</table>"


def _html(element: Element, *, with_tail: bool = False) -> str:
    return etree.tostring(element, method="html", encoding="unicode", with_tail=with_tail)
