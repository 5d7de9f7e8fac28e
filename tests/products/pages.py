"""Invented products on pages in the markup of the common shop engines."""

import json
from html import escape

from crawler.documents.page import Page
from crawler.products.reader.books import read_book
from crawler.text.money import with_json_numbers

URL = "https://shop.example/p/kettle"
PAPERBACK, HARDBACK, EBOOK = "9780306406157", "9780804429573", "9783161484100"
EAN, UPC = "4006381333931", "036000291452"
BUY = '<form action="/cart"><button type="submit">Add to basket</button></form>'


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def stated(offers=None, **more):
    return json_ld({"@type": "Product", "name": "Heron Kettle", "offers": offers, **more})


def offer(price, stock="InStock", currency="GBP", **more):
    availability = f"https://schema.org/{stock}"
    return {
        "@type": "Offer",
        "price": price,
        "priceCurrency": currency,
        "availability": availability,
        **more,
    }


def page(body, head="", url=URL):
    return Page(
        url,
        f"<html><title>Heron Kettle | Shop</title>{head}<body><main>"
        f"<h1>Heron Kettle</h1>{body}</main>",
    )


def read(body, head="", code=None):
    return with_json_numbers(dict(read_book(page(body, head), code).fields))


def card(name, price):
    link = f'<a href="/p/{name}"><img src="/{name}.jpg" alt=""></a><a href="/p/{name}">{name}</a>'
    buy = "<button>Add to basket</button>"
    return f'<div class="box">{link}<span class="price">{price}</span>{buy}</div>'


SHOPIFY_VARIANTS = [
    {
        "id": 11,
        "title": "Small",
        "sku": "HK-S",
        "barcode": EAN,
        "price": 2400,
        "compare_at_price": 3000,
        "available": True,
    },
    {
        "id": 12,
        "title": "Large",
        "sku": "HK-L",
        "barcode": UPC,
        "price": 3200,
        "compare_at_price": None,
        "available": False,
    },
]
WOO_VARIATIONS = [
    {
        "attributes": {"attribute_size": "Small"},
        "sku": "HK-S",
        "display_price": 24,
        "display_regular_price": 30,
        "is_in_stock": True,
        "variation_id": 11,
    },
    {
        "attributes": {"attribute_size": "Large"},
        "sku": "HK-L",
        "display_price": 32,
        "display_regular_price": 32,
        "is_in_stock": False,
        "variation_id": 12,
    },
]
MAGENTO_CONFIG = {
    "sku": {"11": "HK-S", "12": "HK-L"},
    "optionPrices": {
        "11": {"oldPrice": {"amount": 30}, "finalPrice": {"amount": 24}},
        "12": {"oldPrice": {"amount": 32}, "finalPrice": {"amount": 32}},
    },
}

# On each, the kettle HK-S is in stock at 24.00, down from 30.00.
ENGINES = {
    "shopify": f"""<p class="product__text caption-with-letter-spacing vendor">Heron</p>
        <div class="price price--on-sale price--show-badge"><div class="price__regular">
        <span class="visually-hidden">Regular price</span><span
        class="price-item price-item--regular">£24.00 GBP</span></div>
        <div class="price__sale"><span class="visually-hidden">Regular price</span>
        <s class="price-item price-item--regular">£30.00 GBP</s><span
        class="visually-hidden">Sale price</span>
        <span class="price-item price-item--sale">£24.00 GBP</span></div>
        <small class="unit-price caption hidden">Unit price £14.12/l</small>
        <span class="badge price__badge-sale">Sale</span><span
        class="badge price__badge-sold-out">Sold out</span></div>
        <p>or 4 interest-free payments of £6.00</p>
        <form action="/cart/add"><input type="hidden" name="id" value="11">
        <button name="add">Add to cart</button></form>
        <p>Pickup currently unavailable at Leeds</p>
        <script>
        {json.dumps({"title": "Heron Kettle", "variants": SHOPIFY_VARIANTS})}</script>""",
    "woocommerce": """<p class="price"><del aria-hidden="true"><bdi>30,00&nbsp;<span>€</span>
        </bdi></del>
        <span class="screen-reader-text">Ursprünglicher Preis war: 30,00&nbsp;€</span>
        <ins aria-hidden="true"><bdi>24,00&nbsp;<span>€</span></bdi></ins>
        <span class="screen-reader-text">Aktueller Preis ist: 24,00&nbsp;€.</span></p>
        <p class="price price-unit">14,12 € / l</p><p>inkl. 19 % MwSt. zzgl. 4,90 € Versand</p>
        <p class="stock in-stock">5 vorrätig (kann nachbestellt werden)</p>
        <form class="cart"><button
        class="single_add_to_cart_button">In den Warenkorb</button></form>
        <div class="product_meta"><span class="sku_wrapper">Artikelnummer: <span
        class="sku">HK-S</span></span>
        <span class="posted_in">Kategorie: <a href="/c/k">Küche</a></span></div>""",
    "magento": """<div class="product-info-price"><div class="price-box price-final_price">
        <span class="special-price"><span class="price-label">Special Price</span>
        <span data-price-type="finalPrice" class="price-wrapper"><span
        class="price">$24.00</span></span></span>
        <span class="old-price"><span class="price-label">Regular Price</span>
        <span data-price-type="oldPrice" class="price-wrapper"><span
        class="price">$30.00</span></span></span></div>
        <div class="stock available"><span>In stock</span></div><div class="product attribute sku">
        <strong class="type">SKU</strong><div class="value">HK-S</div></div></div>
        <ul class="prices-tier items"><li class="item">Buy 3 for <span
        class="price">$21.00</span> each and save 13%</li></ul>
        <form><button class="action primary tocart" disabled><span>Add to Cart</span></button>
        </form>""",
    "prestashop": """<div class="product-prices"><div class="product-discount"><span
        class="regular-price">30,00 €</span></div>
        <div class="product-price h5 has-discount"><div
        class="current-price"><span content="24">24,00 €</span>
        <span class="discount discount-percentage">Économisez 20%</span></div></div>
        <p class="price-ecotax">Dont 0,30 € d'éco-participation</p><div
        class="tax-shipping-delivery-label">TTC</div></div>
        <form><button class="btn add-to-cart"><i
        class="material-icons">&#xE547;</i> Ajouter au panier</button></form>
        <div class="product-reference"><label
        class="label">Référence </label><span>HK-S</span></div>"""
    + '<section class="product-accessories">'
    + f"{card('Filtre', '4,00 €')}{card('Socle', '9,00 €')}</section>",
    "bigcommerce": """<div class="productView-price">
        <div class="price-section rrp-price--withoutTax" style="display: none;">MSRP: <span
        class="price price--rrp"></span></div>
        <div class="price-section non-sale-price--withoutTax">Was: <span
        class="price price--non-sale">$30.00</span></div>
        <div class="price-section"><span class="price-now-label">Now:</span> <span
        class="price price--withoutTax">$24.00</span></div>
        <div class="price-section price-section--saving">(You save <span
        class="price price--saving">$6.00</span>)</div></div>
        <dl><dt>SKU:</dt><dd>HK-S</dd><dt>Shipping:</dt><dd>$5.00 (Fixed Shipping Cost)</dd></dl>
        <form><input id="form-action-addToCart" type="submit" value="Add to Cart"></form>""",
    "shopware": """<div class="product-detail-price-container"><p
        class="product-detail-price with-list-price">24,00&nbsp;€*</p>
        <span class="product-detail-list-price-wrapper"><span class="list-price-badge">%</span>
        <span class="list-price-price">30,00&nbsp;€*</span><span
        class="list-price-percentage">(20% gespart)</span></span>
        <div class="product-detail-price-unit">Inhalt: 1.7 Liter (14,12&nbsp;€* / 1 Liter)</div>
        <p>Niedrigster Preis der letzten 30 Tage: 22,00 €</p></div>
        <p class="delivery-information delivery-available">
        Sofort verfügbar, Lieferzeit: 1-3 Tage</p>
        <form><button class="btn btn-buy">In den Warenkorb</button></form>
        <div><span>Produktnummer:</span> <span
        class="product-detail-ordernumber">HK-S</span></div>""",
    "salesforce": """<div class="product-number">Item No. <span class="product-id">HK-S</span></div>
        <div class="prices"><div class="price"><del><span class="strike-through list"><span
        class="value" content="30.00">
        <span class="sr-only">Price reduced from</span> $30.00 <span
        class="sr-only">to</span></span></span></del>
        <span class="sales"><span class="value" content="24.00">$24.00</span></span></div></div>
        <div class="promotions">Free shipping on orders over $50</div>
        <ul class="availability-msg"><li><div>In Stock</div></li></ul><button
        class="add-to-cart btn">Add to Cart</button>""",
}
WITH_VARIANTS = {
    "shopify": ENGINES["shopify"],
    "woocommerce": f"""<p class="price">£24.00 – £32.00</p>
        <form class="variations_form"
        data-product_variations="{escape(json.dumps(WOO_VARIATIONS))}">
        <button>Add to basket</button></form>""",
    "product group": '<p class="price">£24.00</p>'
    + BUY
    + json_ld(
        {
            "@type": "ProductGroup",
            "name": "Heron Kettle",
            "hasVariant": [
                {"@type": "Product", "name": "Small", "sku": "HK-S", "offers": offer(24)},
                {
                    "@type": "Product",
                    "name": "Large",
                    "sku": "HK-L",
                    "offers": offer(32, "OutOfStock"),
                },
            ],
        }
    ),
    "offers": '<p class="price">£24.00</p>'
    + BUY
    + stated([offer("24.00", sku="HK-S"), offer("32.00", "OutOfStock", sku="HK-L")]),
    "options": """<p class="price">£24.00</p><form><select><option data-sku="HK-S"
        data-price="24.00" selected>Small</option>
        <option data-sku="HK-L"
        data-price="32.00" disabled>Large</option></select><button>Add to basket</button></form>""",
}
