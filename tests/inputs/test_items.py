"""What a row says of its item, the key that it gets, and the exports of shop systems."""

import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from crawler.errors import InputError
from crawler.extraction.subject import described_key
from crawler.io.inputs.key_kinds import BOOK_KEYS, PRODUCT_KEYS
from crawler.io.inputs.lists import read_list
from crawler.io.inputs.readings import choose_lookup, list_readings
from crawler.io.inputs.roles import describe_columns

EAN, OTHER_EAN, IN_STORE, ISBN = "4006381333931", "4006381333948", "2000000000015", "9780804429573"
TERN, QUILL, OWN = "https://tern.test/p/", "https://quill.test/i/", "https://mine.test/"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content):
    Path("list").write_bytes(content.encode() if isinstance(content, str) else content)
    return "list"


def read(content):
    return next(list_readings(saved(content)))


def column(found, name):
    return [row.cells[found.columns.index(name)] for row in found.rows]


@pytest.mark.parametrize(
    "header",
    [
        "Product name;Brand;Size;Colour;EAN;MPN;SKU;Selling price;Pack size;Condition",
        "Item;Manufacturer;Option 1;Option 2;Barcode;Part No.;Item No.;Our price (incl. VAT);"
        "Units per pack;Item condition",
        "Artikelname;Hersteller;Größe;Farbe;GTIN;Herstellernummer;Art.-Nr.;VK brutto;"
        "Packungsgröße;Zustand",
        "Désignation;Marque;Taille;Couleur;Code-barres;Réf. fabricant;Référence;"
        "Prix TTC;Lot de;État",
        "商品名;メーカー;サイズ;色;JANコード;型番;商品コード;販売価格(税込);入数;状態",
    ],
)
def test_the_names_that_people_give_to_columns(header):
    (row,) = read(f"{header}\nMug;Heron;Large;Red;{EAN};H-7;1008;€4,50;6;new").rows
    assert (row.key, row.query) == (EAN, EAN)
    assert row.item == {
        "title": "Mug",
        "brand": "Heron",
        "variant": "Large / Red",
        "gtin": EAN,
        "mpn": "H-7",
        "sku": "1008",
        "price": "4.50",
        "currency": "EUR",
        "pack_size": "6",
        "condition": "new",
    }


@pytest.mark.parametrize(
    ("cells", "query", "note"),
    [
        (",,1008", "1008", ""),
        (",H-7,1008", "H-7", ""),
        (",,", "Mug Large", ""),
        ("n/a,,", "Mug Large", ""),
        (f"{IN_STORE},,", IN_STORE, ""),
        (",,41234567890120", "41234567890120", ""),  # It passes a GTIN's check by chance.
        (f"{EAN[:-1]}0,,1008", "1008", "check digit"),
        ("4.00638E+12,,", "Mug Large", "spreadsheet rounded"),
    ],
)
def test_a_row_with_no_worldwide_barcode_goes_by_its_title(cells, query, note):
    others = f"Pen,,{EAN},P-1,1\nInk,,{OTHER_EAN},P-2,2"
    row, *_ = read(f"Title,Size,EAN,MPN,SKU\nMug,Large,{cells}\n{others}").rows
    assert (row.key, row.query) == (described_key(row.item), query)
    assert note in row.note
    assert bool(note) == bool(row.note)


def test_a_bare_code_or_address_is_the_key_of_a_row_with_no_title():
    found = read(f"SKU,Name,Link\n1008,,{OWN}1\n,,{OWN}2\n,Mug,{OWN}3\n,Total,")
    assert [row.key for row in found.rows] == ["1008", f"{OWN}2", "title:mug::::", None]
    assert not any(row.pinned for row in found.rows)


def test_a_slipped_row_is_not_looked_up_by_its_sku_alone():
    _, row = read("SKU,Name,Price\n1,Pen,2\n1008,Mug, large,4").rows
    assert (row.key, "quotation marks" in row.note) == (None, True)


@pytest.mark.parametrize("header", ["Title", "name", "PRODUCT", "Autumn order\n\nTitel"])
def test_one_column_of_titles(header):
    found = read(
        f'{header}\nMug, large, red\n"Pen,\nblue"\n12" disc\n"Fast" glue\nInk, black\nKey\n'
    )
    assert [row.query for row in found.rows] == [
        "Mug, large, red",
        "Pen, blue",
        '12" disc',
        "Fast glue",
        "Ink, black",
        "Key",
    ]
    assert all(row.key == described_key(row.item) for row in found.rows)


@pytest.mark.parametrize("text", ["Product\nAB-1\nAB-2", "Item,Count\nAB-1,4\nAB-2,1"])
def test_codes_under_a_name_that_titles_may_have(text):
    assert [row.key for row in read(text).rows] == ["ab1", "ab2"]


def test_a_description_is_plain_and_short_or_else_it_is_the_title():
    body = "<style>p {}</style><p>Tea &amp; coffee</p><ul><li>" + "hot " * 200
    (row,) = read(f"Title,Description\nMug,{body}").rows
    assert row.item["description"].startswith("Tea & coffee hot hot")
    assert 480 < len(row.item["description"]) <= 500
    assert read("Code,Description\n1008,Mug").rows[0].item == {"title": "Mug", "sku": "1008"}


def test_books():
    header = "ISBN,Title,Authors,Publisher,Year,Binding,Condition,SKU"
    rows = [f"{code},Moss,Ann Lee & Bo,Heron,c. 1938,cloth,good,7" for code in (ISBN, "", "978080")]
    found = read("\n".join([header, *rows]))
    assert [row.key for row in found.rows] == [ISBN, *["title:moss:annlee:heron:1938:cloth"] * 2]
    assert "looked up by its title" in found.rows[2].note
    assert found.rows[0].item == {
        "title": "Moss",
        "author": "Ann Lee",
        "publisher": "Heron",
        "year": "1938",
        "format": "cloth",
        "condition": "good",
        "gtin": ISBN,
        "sku": "7",
    }


SHOPIFY = f"""
mug,Mug,<p>Holds tea</p>,Heron,Size,Large,Colour,Red,,'1008,4.50,6.00,'{EAN},{OWN}1.jpg,2.00
mug,,,,,Small,,Red,Matt,1009,4.00,,,,
mug,,,,,,,,,,,,,{OWN}2.jpg,
pen,Pen,,Quill,Title,Default Title,,,,,1.20,,,,0.40
"""


@pytest.mark.parametrize(
    "header",
    [
        "Handle,Title,Body (HTML),Vendor,Option1 Name,Option1 Value,Option2 Name,Option2 Value,"
        "Option3 Value,Variant SKU,Variant Price,Variant Compare At Price,Variant Barcode,"
        "Image Src,Cost per item",
        "URL handle,Title,Description,Vendor,Option1 name,Option1 value,Option2 name,Option2 value,"
        "Option3 value,SKU,Price,Compare-at price,Barcode,Product image URL,Cost per item",
    ],
)
def test_shopify(header):
    found = read(header + SHOPIFY)
    mug = {"title": "Mug", "brand": "Heron", "description": "Holds tea"}
    assert [row.item for row in found.rows] == [
        mug | {"variant": "Large / Red", "sku": "1008", "price": "4.50", "gtin": EAN},
        mug | {"variant": "Small / Red / Matt", "sku": "1009", "price": "4.00"},
        {"title": "Pen", "brand": "Quill", "price": "1.20"},
    ]
    assert [(row.line, row.query) for row in found.rows] == [(2, EAN), (3, "1009"), (5, "Pen")]
    assert column(found, "Title") == ["Mug", "Mug", "Pen"]
    assert column(found, "Cost per item") == ["2.00", "", "0.40"]
    assert not any(row.pinned for row in found.rows)


WOOCOMMERCE = f"""
11,variation,,{EAN},"Mug - Large, Red",3.50,4.50,,id:10,,Large,Red,
10,variable,M,,Mug,,,,,Heron,"Large, Small","Red, Blue",
12,variation,M-S,,,2.00,4.00,2001-01-31 23:59:59,M,,Small,,
20,"simple, virtual",P,,Pen,,"1,20",,,Quill,Steel,,{OWN}pen
30,grouped,G,,Desk set,,,,,,,,
"""


@pytest.mark.parametrize(
    "header",
    [
        'ID,Type,SKU,"GTIN, UPC, EAN, or ISBN",Name,Sale price,Regular price,Date sale price ends,'
        "Parent,Brands,Attribute 1 value(s),Attribute 2 value(s),External URL",
        'ID,Typ,Artikelnummer,"GTIN, UPC, EAN oder ISBN",Name,Angebotspreis,Regulärer Preis,'
        '"Datum, an dem Angebotspreis endet",Übergeordnetes Produkt,Marken,Attribut 1 Wert(e),'
        "Attribut 2 Wert(e),Externe URL",
    ],
)
def test_woocommerce(header):
    found = read(header + WOOCOMMERCE)
    assert [row.item for row in found.rows] == [
        {"title": "Mug", "brand": "Heron", "variant": "Large / Red", "price": "3.50", "gtin": EAN},
        {"title": "Mug", "brand": "Heron", "variant": "Small", "price": "4.00", "sku": "M-S"},
        {"title": "Pen", "brand": "Quill", "price": "1.20", "sku": "P"},
    ]
    assert column(found, "Current price") == ["3.50", "4.00", "1,20"]
    assert found.columns[found.roles.index("price")] == "Current price"
    assert not any(row.pinned for row in found.rows)


GOOGLE = 'xmlns:g="http://base.google.com/ns/1.0"'
MUG = f"""<g:id>1008</g:id><title><![CDATA[Mug & lid]]></title><g:gtin>{EAN}</g:gtin>
<g:shipping><g:price>9.00 EUR</g:price></g:shipping><g:price>4.50 EUR</g:price>
<g:sale_price>3.50 EUR</g:sale_price><g:size>Large</g:size><g:color>Red</g:color>"""
PEN = "<g:id>7</g:id><g:title>Pen</g:title><g:price>1.20 EUR</g:price><g:multipack>6</g:multipack>"
RSS = f"""<?xml version="1.0" encoding="utf-8"?><!-- made today --><rss {GOOGLE}><channel>
<title>Mine</title><image><url>{OWN}</url></image>
<item>{MUG}<link>{OWN}1</link></item><item>{PEN}<link>{OWN}2</link></item></channel></rss>"""
ATOM = f"""<feed xmlns="http://www.w3.org/2005/Atom" {GOOGLE}><title>Mine</title>
<entry>{MUG}<link href="{OWN}1"/></entry><entry>{PEN}<link href="{OWN}2"/></entry></feed>"""
TSV = f"""id\ttitle\tlink\tprice\tsale price\tgtin\tsize\tcolor\tmultipack
1008\tMug & lid\t{OWN}1\t4.50 EUR\t3.50 EUR\t{EAN}\tLarge\tRed\t
7\tPen\t{OWN}2\t1.20 EUR\t\t\t\t\t6"""


@pytest.mark.parametrize("feed", [RSS, ATOM, TSV, RSS.replace("\n", ""), RSS.encode("utf-16")])
def test_google_merchant(feed):
    found = read(feed)
    mug, pen = found.rows
    assert mug.item == {
        "title": "Mug & lid",
        "variant": "Large / Red",
        "price": "3.50",
        "currency": "EUR",
        "gtin": EAN,
        "sku": "1008",
    }
    assert (pen.key, pen.item["pack_size"], pen.pinned) == ("title:pen::::7", "6", ())
    assert mug.line < pen.line
    assert column(found, "link") == [f"{OWN}1", f"{OWN}2"]
    assert choose_lookup("list", has_sites=False) == ("products", "codes")


def test_a_column_of_addresses_for_each_rival():
    found = read(
        "Product,Price,URL,Photo,Tern URL,Quill & Co\n"
        f"Mug,4.50,{OWN}1,{OWN}1.jpg,{TERN}1,quill.test/i/1\n"
        f"Pen,1.20,{OWN}2,{OWN}2.jpg,not stocked,{QUILL}2\n"
        f",9.00,{OWN}3,,{TERN}3,"
    )
    assert [(row.key, row.pinned) for row in found.rows] == [
        ("title:mug::::", (f"{TERN}1", f"{QUILL}1")),
        ("title:pen::::", (f"{QUILL}2",)),
        (f"{TERN}3", (f"{TERN}3",)),
    ]
    assert found.rivals == {"tern.test": "Tern", "quill.test": "Quill & Co"}
    assert found.roles == ["title", "price", "", "", "rival", "rival"]
    assert choose_lookup("list", has_sites=False) == ("products", "codes")


def test_one_rival_keeps_the_users_columns_where_no_shop_is_named():
    (found,) = list_readings(saved(f"Product,Price,Competitor URL\nMug,4.50,{TERN}1"))
    assert (found.rows[0].pinned, column(found, "Price")) == ((f"{TERN}1",), ["4.50"])


def test_an_export_that_went_through_a_spreadsheet():
    header = "Type,SKU,Name,Parent,Attribute 1 value(s)"
    rows = 'variable,"1,001",Mug,,\nvariation,7,Mug &amp; lid – Red,1001.0,Red\nTotal,1008,,,'
    mug, total = read(f"{header}\n{rows}").rows
    assert (mug.item, total.key) == ({"title": "Mug & lid", "variant": "Red", "sku": "7"}, None)


def test_a_bookshops_export_is_of_products_if_it_sells_other_things():
    books = f"Handle,Title,Option1 Value,Variant Barcode\na,Moss,Cloth,{ISBN}\nb,Fern,,080442957X"
    assert read(books).key_kinds is BOOK_KEYS
    assert read(f"{books}\nc,Bag,Default Title,").rows[2].key == "title:bag::::"


def test_rivals_addresses_with_nothing_else_to_go_by():
    found = read(f"Price,Tern,Quill\n4.50,{TERN}1,{QUILL}1\n1.20,,{QUILL}2")
    assert [row.key for row in found.rows] == [f"{TERN}1", f"{QUILL}2"]
    assert (found.rows[0].pinned, column(found, "Price")[0]) == ((f"{TERN}1", f"{QUILL}1"), "4.50")
    (row,) = read(f"Price,Tern\n4.50,{TERN}1").rows
    assert (row.key, row.pinned) == (f"{TERN}1", ())


def test_what_each_column_was_taken_for():
    assert describe_columns(read(f"Name,EAN,Price,Sale price,Shelf,Note\nMug,{EAN},4,3,a,")) == [
        'Read 1 item from the list, with "Name" as title; "EAN" as barcode; "Price" as regular '
        'price; "Sale price" as sale price; "Current price" as price.',
        'Kept, but not used: "Shelf". '
        '"Current price" is added: the sale price, or else the regular one.',
    ]
    assert describe_columns(read(EAN)) == []


LETTER = f"Dear Ann,\n\nThank you for your order of 3 May. We will send {ISBN}\nnext week, as "
LETTER += "soon as we have it.\n\nYours sincerely,\nBo Lee\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LETTER, "like running text"),
        ("拝啓\n\nご注文ありがとうございます。来週発送いたします。\n\n敬具", "like running text"),
        (f"<!DOCTYPE html>\n<html><p>{EAN}</p>", "is an HTML page"),
        (f'<?xml version="1.0"?>\n<html xmlns="x"><p>{EAN}</p></html>', "is an HTML page"),
        (f"<section>\n{EAN}\n</section>", "not a Google Merchant feed"),
        (f"[{EAN},\n{OTHER_EAN}]", "is JSON"),
        ('{"items": []}', "is JSON"),
        ("%PDF-1.7\n1 0 obj", "is a PDF"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "is a picture"),
        ("<rss><channel><item><title>News</title></item></channel></rss>", "not a Google Merchant"),
        (RSS[:-30], "not valid XML"),
        (f'<!DOCTYPE rss [<!ENTITY e SYSTEM "list">]><rss {GOOGLE}>&e;</rss>', "entities"),
        ("<rss>" + "<a>" * 30 + "</a>" * 30 + "</rss>", "levels of nesting"),
        (RSS.replace(PEN, "".join(f"<g:a{n}/>" for n in range(300))), "200 attributes"),
    ],
)
def test_a_file_that_is_no_list_is_refused_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
    for key_kinds in (BOOK_KEYS, PRODUCT_KEYS):
        with pytest.raises(InputError, match=cause):
            read_list("list", key_kinds)


def test_a_feed_or_a_workbook_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr("crawler.io.inputs.table.MAX_ROWS", 100)
    items = f"<item>{PEN}</item>"
    assert len(read(f"<rss {GOOGLE}><channel>{items * 100}</channel></rss>").rows) == 100
    with pytest.raises(InputError, match="limit of 100 rows"):
        read(f"<rss {GOOGLE}><channel>{items * 101}</channel></rss>")

    def workbook(rows):
        made = Workbook()
        for row in rows:
            made.active.append([row])
        made.save(file := io.BytesIO())
        return file.getvalue()

    assert len(read(workbook(["EAN", *[EAN] * 100])).rows) == 100
    with pytest.raises(InputError, match="limit of 100 rows"):
        read(workbook([EAN] * 101))
    monkeypatch.setattr("openpyxl.load_workbook", None)
    with pytest.raises(InputError, match="limit of 100 rows"):
        read(workbook(["EAN", *[EAN] * 101]))


NAMES = ["Handle", "Option1 Value", "Title", "Name", "Type", "Parent", "ID", "SKU", "EAN", "ISBN"]
NAMES += ["Price", "Sale price", "Regular price", "link", "Tern", "Author", "Description", ""]
CELLS = ["", "", "Mug", "variable", "variation", "id:1", "1", EAN, ISBN, f"{TERN}1", "-", "1,5E+12"]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=8),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=9), max_size=4),
)
def test_any_table_is_read_or_refused(tmp_path_factory, names, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(";".join(cells) for cells in [names, *rows]))
    try:
        readings = list(list_readings(str(path)))
    except InputError:
        return
    for found in readings:
        describe_columns(found)
        assert all(len(row.cells) == len(found.columns) == len(found.roles) for row in found.rows)
        assert all(row.key or row.note or not row.query for row in found.rows)
        assert all(text for row in found.rows for text in row.item.values())
