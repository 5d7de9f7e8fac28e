"""The exports of Shopify, WooCommerce and Google Merchant, as tables with one item a row."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from crawler.io.inputs import columns
from crawler.io.inputs.table import Row, Table, snake_case
from crawler.io.inputs.typed_keys import plain_digits

# Shopify fills these in a product's first row alone. Its other columns are a variant's own.
_SHOPIFY_PRODUCT = re.compile(
    r"title|body_html|description|vendor|(?:\w+_)?(?:type|category)|tags|published\w*|status"
    r"|gift_card|option\d_(?:name|linked_to)|seo_\w+|google_shopping_\w+|\w+_product_metafields_\w+"
)
_SHOPIFY_VARIANT = re.compile(r"option\d_value|(?:variant_)?(?:sku|barcodes?|price)")
_NO_OPTION = "Default Title"
_WOOCOMMERCE_TYPES = re.compile(r"simple|variable|variation|grouped|external")
_NOT_INHERITED = ("barcode", "mpn", "sku", "attribute_value", "sale_price")


def as_items(table: Table) -> Table:
    """Return a shop system's export with one variant a row, and any other table as it is."""
    for header in table.top:
        names = [snake_case(cell).removeprefix("g_") for cell in header.cells]
        if {"handle", "url_handle"} & set(names) and "option1_value" in names:
            table.check_length(has_header=True)
            rows = _shopify_rows(table.rows(below=header), names)
            return _export(table, "Shopify", header, rows, _renamed(names, {"vendor": "brand"}))
        if _is_woocommerce(table, names):
            table.check_length(has_header=True)
            rows = list(_woocommerce_rows(table.rows(below=header), names))
            return _export(table, "WooCommerce", header, rows, _woocommerce_names(names))
        if {"id", "title"} <= set(names) and (table.system or _has_merchant_names(names)):
            meanings = _renamed(names, {"id": "sku"})
            return replace(table, system="Google Merchant", header=header, meanings=meanings)
    return table


def _has_merchant_names(names: Collection[str]) -> bool:
    own = {"image_link", "item_group_id", "google_product_category", "identifier_exists"}
    usual = {"availability", "gtin", "mpn", "brand", "condition"}
    return bool(own.intersection(names) or ("link" in names and usual.intersection(names)))


def _export(table: Table, system: str, header: Row, rows: list[Row], names: list[str]) -> Table:
    return replace(table.with_rows([header, *rows]), system=system, header=header, meanings=names)


def _renamed(names: Sequence[str], new_names: Mapping[str, str]) -> list[str]:
    return [name if new_names.get(name) in names else new_names.get(name, name) for name in names]


def _inherit(row: Row, parent: Row, positions: Collection[int], width: int) -> Row:
    cells = row.cells + [""] * (width - len(row.cells))
    for position in positions:
        cells[position] = cells[position] or parent.cell(position)
    return Row(row.line, cells)


def _shopify_rows(rows: Sequence[Row], names: Sequence[str]) -> list[Row]:
    """Return the variants. A row that adds only a picture to its product is none."""
    shared = {at for at, name in enumerate(names) if _SHOPIFY_PRODUCT.fullmatch(name)}
    own = [at for at, name in enumerate(names) if _SHOPIFY_VARIANT.fullmatch(name)]
    part_numbers = columns.columns_named(names, "mpn")
    variants = []
    for first, *others in _shopify_products(rows, names):
        numbered = {at for at in part_numbers if any(row.cell(at) for row in others)}
        for row in [row for row in (first, *others) if any(map(row.cell, own))] or [first]:
            variant = _inherit(row, first, shared - numbered, len(names))
            variants.append(_without_shopify_marks(variant, own))
    return sorted(variants)


def _shopify_products(rows: Sequence[Row], names: Sequence[str]) -> Iterator[list[Row]]:
    """Yield each product's rows, the one with its title first, even if the sheet was sorted."""
    handle = names.index("handle" if "handle" in names else "url_handle")
    titles = columns.columns_named(names, "title")
    products: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        products[row.cell(handle) or str(row.line)].append(row)
    for product in products.values():
        yield sorted(product, key=lambda row: not any(map(row.cell, titles)))


def _without_shopify_marks(row: Row, positions: Sequence[int]) -> Row:
    for position in positions:
        cell = row.cells[position].removeprefix("'")
        row.cells[position] = "" if cell == _NO_OPTION else cell
    return row


def _is_woocommerce(table: Table, names: Sequence[str]) -> bool:
    found = columns.field_columns(names, ("type", "parent"))
    if "type" not in found or not ("regular_price" in names or "parent" in found):
        return False
    return found["type"] in table.columns_holding(_WOOCOMMERCE_TYPES.match)


def _woocommerce_names(names: Sequence[str]) -> list[str]:
    options = columns.columns_named(names, "attribute_value")
    return ["option" if at in options else name for at, name in enumerate(names)]


def _woocommerce_rows(rows: Sequence[Row], names: Sequence[str]) -> Iterator[Row]:
    """Yield simple products and variations. A parent is an item only if it has no variation."""
    own = {position for field in _NOT_INHERITED for position in columns.columns_named(names, field)}
    shared = set(range(len(names))) - own
    type_column = columns.columns_named(names, "type")[0]
    parents = _woocommerce_parents(rows, names)
    with_variations = {parent.line for parent in parents.values()}
    for row in rows:
        if parent := parents.get(row.line):
            yield _inherit(row, parent, shared, len(names))
        elif row.line not in with_variations and not row.cell(type_column).startswith("grouped"):
            yield row


def _woocommerce_parents(rows: Sequence[Row], names: Sequence[str]) -> dict[int, Row]:
    """Return the parent of each variation, by its line. A spreadsheet may have changed numbers."""
    at = columns.field_columns(names, ("type", "parent", "sku"))
    if "parent" not in at:
        return {}
    by_name = {}
    for row in rows:
        if row.cell(at["type"]).startswith("variable"):
            if "id" in names:
                by_name[f"ID:{plain_digits(row.cell(names.index('id')))}"] = row
            if "sku" in at and (sku := row.cell(at["sku"])):
                by_name[plain_digits(sku)] = row
    named = ((row.line, plain_digits(row.cell(at["parent"]))) for row in rows)
    return {line: by_name[name] for line, name in named if name in by_name}
