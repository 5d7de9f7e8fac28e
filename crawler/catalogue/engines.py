"""The public product APIs of shop engines, as their documentation describes them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from crawler.catalogue.addresses import Extent, plain_list
from crawler.catalogue.api import CATEGORY_URLS, NEEDS_PAGE, SLOT, URL, VARIANTS_URL, ShopApi
from crawler.documents.page import Page
from crawler.documents.urls import market_of, origin_of, parameters_of, steps_of
from crawler.extraction.json_paths import literal
from crawler.extraction.wrapper import Wrapper

_SHOPIFY = re.compile(r"shopify|/cdn/shop/|href=\"[^\"]*/collections/", re.I)
_STOCK = {"true": "InStock", "false": "OutOfStock"}
_MINOR_UNITS = (2, 0, 3, 1, 4)
# Without this, a shop that hides sold-out products leaves them out, and out of its total.
_ANY_STOCK = "&".join(
    f"stock_status%5B%5D={one}" for one in ("instock", "outofstock", "onbackorder")
)
_VARIATIONS_ON_A_PAGE = 30  # With more, WooCommerce's page fetches each one when it is chosen.


class Endpoint(NamedTuple):
    """The first page of an engine's list of products."""

    api: ShopApi
    url: str
    takes_currency: bool = False  # Its prices are in the visitor's, unless another is asked for.


def engine_endpoints(page: Page, extent: Extent) -> Iterator[Endpoint]:
    """Yield the lists that would hold the extent, of each engine that the page shows signs of."""
    if parameters_of(plain_list(extent.url)) != parameters_of(extent.url):
        return  # The APIs do not take the pages' filters.
    if "woocommerce" in page.html.lower() or _rest_root(page):
        yield from _woocommerce(page, extent)
    if _SHOPIFY.search(page.html):
        yield from _shopify(page, extent)


def _woocommerce(page: Page, extent: Extent) -> Iterator[Endpoint]:
    """Yield the Store API, which gives 100 products a page, and prices in minor units."""
    classes = " ".join(body.get("class", "") for body in page.root.iter("body"))
    root = (_rest_root(page) or f"{_shop_root(page)}/wp-json").rstrip("/")
    # In this order, a new product shifts no page.
    query = f"per_page=100&orderby=id&order=asc&{_ANY_STOCK}"
    url = f"{root}/wc/store/v1/products{'&' if '?' in root else '?'}{query}"
    variations = f"join('', [{literal(f'{url}&type=variation&parent=')}, to_string(id)])"
    steering: dict[str, Any] = {
        URL: {"jmespath": "permalink", "kind": "url"},
        # A variable product's row has neither the codes nor the prices of its variations.
        NEEDS_PAGE: {"jmespath": "!!(variations || prices.price_range || is_password_protected)"},
        VARIANTS_URL: {
            "jmespath": f"variations[{_VARIATIONS_ON_A_PAGE}] && {variations}",
            "kind": "url",
        },
    }
    fields = {
        "title": {"jmespath": "name", "html": True},
        "brand": {"jmespath": "brands[0].name", "html": True},
        "sku": {"jmespath": "sku"},
        "price": _in_minor_units("price"),
        "list_price": _in_minor_units("regular_price"),
        "currency": {"jmespath": "prices.currency_code"},
        "availability": {
            "rules": [
                {"jmespath": "is_on_backorder", "map": {"true": "BackOrder"}},
                {"jmespath": "is_in_stock", "map": _STOCK},
            ]
        },
        "image": {"jmespath": "images[0].src", "kind": "url"},
        "description": {"jmespath": "description || short_description", "html": True},
        "category": {"jmespath": "categories[0].name", "html": True},
    }
    if "tax-product_cat" in classes and (term := re.search(r"\bterm-(\d+)(?!\S)", classes)):
        url += f"&category={term[1]}"
        steering[CATEGORY_URLS] = {"jmespath": "categories[].link", "kind": "url", "many": True}
    elif not (extent.is_whole_shop or "post-type-archive-product" in classes):
        return
    if "search-results" not in classes:
        lists = _wrapper(steering | fields, rows="@")
        variants = _wrapper(
            fields | {"variant": {"jmespath": "variation", "html": True}},
            rows="[?type == 'variation']",
        )
        yield Endpoint(ShopApi("WooCommerce's Store API", lists, variants=variants), url)


def _in_minor_units(name: str) -> dict[str, Any]:
    rules = [
        {
            "jmespath": f"prices.currency_minor_unit == `{digits}` && prices.{name} || ''",
            "scale": 1 / 10**digits,
        }
        for digits in _MINOR_UNITS
    ]
    return {"kind": "price", "rules": rules}


def _rest_root(page: Page) -> str | None:
    links = (one for one in page.root.iter("link") if one.get("rel") == "https://api.w.org/")
    return next((page.absolute(one.get("href", "")) for one in links), None)


def _shopify(page: Page, extent: Extent) -> Iterator[Endpoint]:
    """Yield `products.json`, which gives 250 products a page, and prices with no currency."""
    steps = [] if extent.is_whole_shop else steps_of(extent.url)
    if steps and (len(steps) != 2 or steps[0] != "collections" or parameters_of(extent.url)):
        return
    root = _shop_root(page)
    address = f"join('', [{literal(f'{root}/products/')}, handle])"
    fields = {
        "title": {"jmespath": "title", "scope": "group"},
        "brand": {"jmespath": "vendor", "scope": "group"},
        "sku": {"jmespath": "sku"},
        "gtin": {"jmespath": "barcode"},
        "price": {"jmespath": "price", "kind": "price", "scale": 1},
        "list_price": {"jmespath": "compare_at_price", "kind": "price", "scale": 1},
        "availability": {"jmespath": "available", "map": _STOCK},
        "image": {
            "kind": "url",
            "rules": [
                {"jmespath": "featured_image.src"},
                {"jmespath": "images[0].src || images[0]", "scope": "group"},
            ],
        },
        "description": {"jmespath": "body_html", "scope": "group", "html": True},
        "category": {"jmespath": "product_type", "scope": "group"},
        "variant": {"jmespath": "title"},
    }
    url = {"jmespath": address, "scope": "group", "kind": "url"}
    # Only a product's own answer has its barcodes. Its prices are in hundredths.
    own_fields = fields | {
        "price": {"jmespath": "price", "kind": "price", "scale": 0.01},
        "list_price": {"jmespath": "compare_at_price", "kind": "price", "scale": 0.01},
        "description": {"jmespath": "description", "scope": "group", "html": True},
        "category": {"jmespath": "type", "scope": "group"},
    }
    api = ShopApi(
        "Shopify's products.json",
        _wrapper({URL: url} | fields, groups="products", rows="variants"),
        variants=_wrapper(own_fields, groups="@", rows="variants"),
        page_url=f"{root}/products/{SLOT}",
        item_url=f"{root}/products/{SLOT}.js",
    )
    yield Endpoint(api, "/".join([root, *steps, "products.json?limit=250"]), takes_currency=True)


def _shop_root(page: Page) -> str:
    """Return the address of the page's site and market, with no slash at its end."""
    return f"{origin_of(page.url)}/{market_of(page.url)}".rstrip("/")


def _wrapper(fields: Mapping[str, Any], **paths: str) -> Wrapper:
    parts = {name: {"jmespath": path} for name, path in paths.items()}
    return Wrapper.from_json({"format": 2, **parts, "fields": fields})
