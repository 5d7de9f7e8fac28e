import pytest

from crawler.documents.page import Page
from crawler.products.reader.books import read_book
from tests.products.pages import EAN, PAPERBACK, card, json_ld, read, stated

BLURB = "A kettle that boils two cups in a minute, and then keeps them warm for an hour."
PHOTO = "https://shop.example/media/kettle.jpg"


def og_image(address):
    return f'<meta property="og:image" content="{address}">'


def trail(*names):
    steps = [{"@type": "ListItem", "item": {"name": name}} for name in names]
    return json_ld({"@type": "BreadcrumbList", "itemListElement": steps})


@pytest.mark.parametrize(
    ("body", "field", "value"),
    [
        (stated(image="/media/kettle.jpg"), "image", PHOTO),
        (stated(image=[{"@type": "ImageObject", "url": PHOTO}]), "image", PHOTO),
        (og_image("//shop.example/media/kettle.jpg"), "image", PHOTO),
        (
            '<img alt="Heron Kettle" src="data:image/gif;base64,R0" data-src="/media/kettle.jpg">',
            "image",
            PHOTO,
        ),
        (
            og_image("/img/logo.png") + '<img alt="Heron Kettle" src="/media/kettle.jpg">',
            "image",
            PHOTO,
        ),
        (og_image("/img/shop-logo.png"), "image", None),
        (og_image("/h.png") + json_ld({"@type": "Organization", "logo": "/h.png"}), "image", None),
        (stated(image="/uploads/woocommerce-placeholder.png"), "image", None),
        ('<img alt="Heron Kettle" src="/img/no_picture.gif">', "image", None),
        (card("Heron Kettle lid", "£1.00"), "image", None),
        (stated(description=f"<p>{BLURB}</p>"), "description", BLURB),
        (f"<h2>Beschreibung</h2><p>{BLURB}</p>", "description", BLURB),
        (
            f'<div class="product-description"><p>{BLURB}</p><p>In blue.</p></div>',
            "description",
            f"{BLURB} In blue.",
        ),
        (stated(description='"') + f"<h2>Description</h2><p>{BLURB}</p>", "description", BLURB),
        (
            f'<div id="description">{BLURB}<ul><li>Availability: 7 in stock<li>SKU: K1</ul></div>',
            "description",
            BLURB,
        ),
        (stated(category="Home > Kitchen > Kettles"), "category", "Kettles"),
        (trail("Home", "Kitchen", "Kettles", "Heron Kettle"), "category", "Kettles"),
        (trail("Home", "Heron Kettle"), "category", None),
        (trail("Home", "Kettles", "HK-1") + stated(mpn="HK-1"), "category", "Kettles"),
        (trail("Home", "Kettles", "HK-1") + "<p>Model: HK-1</p>", "category", "Kettles"),
        (trail("Acme", EAN) + stated(gtin13=EAN), "category", None),
        (trail("Home", "Kettles", "Acme") + stated(brand="Acme"), "category", "Kettles"),
        (stated(category="Home/Kitchen/Kettles"), "category", "Kettles"),
        ('<meta name="description" content="The best shop in town.">', "description", None),
        (
            '<ol class="breadcrumb"><li><a href="/">Accueil</a><li><a href="/k">Cuisine</a>'
            "<li>Heron Kettle</ol>",
            "category",
            "Cuisine",
        ),
        (stated(brand={"@type": "Brand", "name": "Heron"}), "brand", "Heron"),
        ("<dl><dt>Marke<dd>Heron</dl>", "brand", "Heron"),
        ('<p>Brand: <a href="/b/7"><img src="/7.gif" alt="Tern"></a></p>', "brand", "Tern"),
        ('<h6><a href="/?rt=maker&manufacturer_id=7">Tern</a></h6>', "brand", "Tern"),
        ('<p>by <a href="/brands/tern-co">Tern Co</a></p>', "brand", "Tern Co"),
        ('<p><a href="/brands/tern">More from Tern</a></p>', "brand", None),
        ("<p>Every kettle is made in Leeds by Shop, by hand.</p>", "brand", "Shop"),
        ("<p>Sold and sent by Shop.</p>", "brand", None),
        ('<script>track({"brand": "Heron", "id": 1})</script>', "brand", "Heron"),
        ('<script>track({"brand": "Shop", "id": 1})</script>', "brand", None),
        (stated(brand="Heron Kettle - Steel - Two Cups"), "brand", None),
        ("<p>Model: HK-1</p>", "sku", "HK-1"),
        ("<p>Model: HK-1</p>", "mpn", "HK-1"),
        ("<p>Model: HK-1</p><p>SKU: 2738</p>", "sku", "2738"),
        ("<p>Model: HKQFX</p><p>SKU: 2738</p>", "mpn", "HKQFX"),
        ("<p>Model: 6'1</p>", "mpn", None),
        ("<p>Model: Classic</p>", "mpn", None),
        ("<p>Model: Phone 13</p>", "sku", None),
        ("<p>Numero oggetto Acme: 3024741</p>", "sku", "3024741"),
        ("<p>Item number supplier: 3024741</p>", "sku", None),
        (trail("Home", "Search", "Heron Kettle"), "category", None),
        (f'<a href="#a">Product Information</a><div id="a">{BLURB}</div>', "description", BLURB),
        (
            '<a href="#a">Details</a><div id="a"><dl><dt>Weight when empty<dd>900 grams</dl></div>',
            "description",
            None,
        ),
        ("<p>[Perth] : Teasel Press, [2014], ©2013.</p>", "publisher", "Teasel Press"),
        ("<p>Perth : Teasel Press ; Cork : Northgate, DL 2014</p>", "year", 2014),
        ("<p>Brand: N/A</p>", "brand", None),
        (f"<p>Barcode: {EAN}</p>", "gtin", EAN),
        (stated(gtin13="4006381333932"), "gtin", None),
        (stated(gtin14=f"0{PAPERBACK}"), "isbn13", PAPERBACK),
        (stated(productID="0804429570", sku=PAPERBACK), "isbn13", PAPERBACK),
        (stated(productID="080442957X"), "isbn13", None),
        ("<p>Author: Calloway, Ines, 1962- author.</p>", "authors", ["Calloway, Ines"]),
        (
            "<p>Author: Calloway, Ines, 1962-2020, author; Ek, Jon, translator.</p>",
            "authors",
            ["Calloway, Ines"],
        ),
        ("<p>Auteur : Calloway, Ines (1962-....)</p>", "authors", ["Calloway, Ines"]),
        (
            "<p>a</p>" * 6 + f"<div><p>by Selma Okoro</p><p>{BLURB}</p></div>",
            "authors",
            ["Selma Okoro"],
        ),
        (
            '<p>by <a href="/a">Selma Okoro</a> <a href="/f">Follow</a></p>',
            "authors",
            ["Selma Okoro"],
        ),
        (
            '<p>by <a href="/a">Selma Okoro</a> <span class="popover">Find all her books</span>'
            "</p>",
            "authors",
            ["Selma Okoro"],
        ),
        ("<p>作者: 保罗·霍尔特</p>", "authors", ["保罗·霍尔特"]),
        (
            "<p>Published: Cork ; Boston : Northgate Editions, c2014.</p>",
            "publisher",
            "Northgate Editions",
        ),
        ("<p>Imprint: Cork ; Boston : Northgate Editions, c2014.</p>", "year", 2014),
        (
            '<div class="publisher">Teasel Press / 2008 / Paperback</div>',
            "publisher",
            "Teasel Press",
        ),
        (
            "<p><b>Publisher \u200f : \u200e</b> Teasel Press (30 Jan. 2020)</p>",
            "publisher",
            "Teasel Press",
        ),
        ("<p>Publisher : Teasel Press (30 Jan. 2020)</p>", "year", 2020),
        ("<dl><dt>Erschienen<dd>Köln: Distel<dd>Juni 2024</dl>", "publisher", "Distel"),
        ("<dl><dt>Erschienen<dd>Köln: Distel<dd>Juni 2024</dl>", "year", 2024),
        ("<dl><dt>Beteiligt<dd>Ines Kall (Verfasser)</dl>", "authors", ["Ines Kall"]),
        ("<p>Acme item number: 3024741</p>", "sku", "3024741"),
        ("<p>Publisher: Not specified</p>", "publisher", None),
        ("<p>Verlag: keine Angabe</p>", "publisher", None),
    ],
)
def test_a_field(body, field, value):
    assert read(body)[field] == value


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<h1>The Cold Larder / Selma Okoro ; translated by Jon Ek.</h1>", "The Cold Larder"),
        ("<h1>Publication: The Cold Larder</h1>", "The Cold Larder"),
        (json_ld({"@type": "Book", "name": "Salt &amp;amp; Smoke"}), "Salt & Smoke"),
        ("<title>Emma - Shop</title><h1>Added to basket</h1><h1>Emma</h1>", "Emma"),
        ("<title>Acme Tall Mug</title><h1><div>Tall</div><div>Mug</div></h1>", "Tall Mug"),
        ("<h1>Catalogue</h1><dl><dt>Titel<dd>Emma / Jane Austen</dl>", "Emma"),
        ("<h1>Record details</h1><table><tr><th>Title<td>Emma</table>", "Emma"),
    ],
)
def test_a_books_title(html, title):
    assert read_book(Page("https://shop.example/1", html)).fields["title"] == title
