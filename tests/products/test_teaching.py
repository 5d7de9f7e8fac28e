from decimal import Decimal

import pytest

from crawler.documents.page import Page
from crawler.extraction.redesign import suspect_fields
from crawler.extraction.subject import Task, is_page_of
from crawler.extraction.teacher import Example
from crawler.extraction.wrapper import Wrapper
from crawler.products.reader.books import BookReader
from crawler.products.subject import Products
from crawler.products.teaching.untaught import SignHistory
from crawler.text.codes import check_digit, code_key
from tests.products.pages import BUY, PAPERBACK, UPC, WITH_VARIANTS, json_ld, offer

PRODUCTS = Products()
NAMES = ["Heron Kettle", "Tern Toaster", "Oak Board", "Wick Lamp", "Larch Stool", "Quay Mug"]


def gtin(number):
    return (stem := f"50123451{number:04}") + check_digit(stem)


def item(number, body, name=None):
    name = name or NAMES[number]
    rows = f"<ul><li>SKU: AB-{number}17<li>EAN: {gtin(number)}<li>Brand: Make {name[:3]}</ul>"
    head = f'<title>{name} | Shop</title><meta property="og:image" content="/i/{number}.jpg">'
    return Page(
        f"https://shop.example/p/{number}", f"{head}<main><h1>{name}</h1>{body}{rows}</main>"
    )


def priced(number):
    return f'<p class="price">£{number + 10}.50</p>{BUY}'


def learned(body=priced):
    return PRODUCTS.learn([Example(item(number, body(number))) for number in range(5)]).wrapper


def record(wrapper, page, key=None):
    """As a crawl makes it, after the audit."""
    readings = wrapper.read(page)
    corrections = PRODUCTS.contradicted(page, readings)
    return PRODUCTS.record(
        page, readings | {name: one for name, one in corrections.items() if one}, key
    )[0]


def test_pages_teach_with_no_key_and_no_samples():
    assert record(learned(), item(5, priced(5))) == {
        "title": "Quay Mug",
        "brand": "Make Qua",
        "sku": "AB-517",
        "gtin": gtin(5),
        "mpn": None,
        "price": 15.5,
        "list_price": None,
        "currency": "GBP",
        "availability": "InStock",
        "image": "https://shop.example/i/5.jpg",
        "description": None,
        "category": None,
        "variant": None,
        "pack_size": None,
        "condition": "new",
    }


def test_a_page_is_found_by_any_of_its_codes_and_no_other():
    page = item(5, priced(5))
    readings = learned().read(page)
    codes = [gtin(5), f"0{gtin(5)}", "ab 517", gtin(4), "AB-51"]
    found = [is_page_of(PRODUCTS, Task(code_key(code), code), page, readings) for code in codes]
    assert found == [True, True, True, False, False]


@pytest.mark.parametrize("style", WITH_VARIANTS)
def test_a_wrapper_from_plain_pages_meets_variants(style):
    page = Page(
        "https://shop.example/p/k", f"<main><h1>Heron Kettle</h1>{WITH_VARIANTS[style]}</main>"
    )
    fields = PRODUCTS.record(page, learned().read(page), code_key("HK-L"))[0]
    assert (fields["sku"], fields["price"], fields["availability"]) == ("HK-L", 32, "OutOfStock")


@pytest.mark.parametrize("is_stated", [True, False])
def test_a_rule_from_pages_with_one_offer_meets_several(is_stated):
    def offers(*pairs):
        if is_stated:
            return json_ld(
                {
                    "@type": "Product",
                    "offers": [
                        offer(price, itemCondition=f"{state}Condition") for state, price in pairs
                    ],
                }
            )
        rows = (f'<tr><td>{state}<td class="price">£{price:.2f}' for state, price in pairs)
        return f"<table>{''.join(rows)}</table>"

    wrapper = learned(lambda number: offers(("New", number + 10.5)))
    assert record(wrapper, item(5, offers(("Used", 4), ("New", 9))))["price"] == 9
    used = record(wrapper, item(5, offers(("Used", 4), ("Used", 5))))
    assert (used["price"], used["availability"]) == (None, "OutOfStock")


@pytest.mark.parametrize(
    "struck",
    [
        "<s>{}</s>",
        '<span class="was">{}</span>',
        '<span style="text-decoration:line-through">{}</span>',
    ],
)
def test_two_bare_amounts_in_either_order(struck):
    def pair(number):
        amounts = [struck.format(f"{number + 20}.00"), f"<span>{number + 10}.50</span>"]
        return f"<p>{' '.join(amounts[:: 1 if number % 3 else -1])}</p>"

    wrapper = learned(pair)
    for number in (3, 5):
        page = item(number, pair(number))
        fields = PRODUCTS.record(page, wrapper.read(page), None)[0]
        assert (fields["price"], fields["list_price"]) == (number + 10.5, number + 20)


def test_markup_that_goes_stale_in_a_later_sale():
    def body(number, shown=""):
        stated = json_ld({"@type": "Product", "offers": offer(number + 20)})
        return f'{stated}<p><span class="a1">£{number + 20}.00</span> {shown}</p>'

    fields = record(learned(body), item(5, body(5, "<b>£20.00</b> 20% off")))
    assert (fields["price"], fields["list_price"]) == (20, 25)


def test_a_later_page_that_denies_what_its_markup_says():
    markup = json_ld({"@type": "Product", "offers": offer(9, "LimitedAvailability")})
    page = item(5, f"{markup}<p>Nicht mehr verfügbar</p>")
    assert record(learned(lambda _: markup + BUY), page)["availability"] == "OutOfStock"


def test_a_page_with_variants_is_no_sign_of_a_redesign():
    codes = [gtin(7), gtin(8)]
    variants = json_ld({"@type": "Product", "offers": [offer(9, gtin13=code) for code in codes]})
    html = item(5, priced(5) + variants).html.replace(f"<li>EAN: {gtin(5)}", "")
    page, wrapper = Page("https://shop.example/p/5", html), learned()
    stored = PRODUCTS.record(page, wrapper.read(page), codes[1])[0]
    assert stored["gtin"] == codes[1]
    assert suspect_fields(PRODUCTS, wrapper, Example(page, codes[1], {}, stored)) == []


def test_a_sale_after_pages_with_none():
    fields = record(learned(), item(5, '<p class="price"><del>£20.00</del> <ins>£15.00</ins></p>'))
    assert (fields["price"], fields["list_price"]) == (15, 20)


@pytest.mark.parametrize(
    ("amount", "currency", "shown", "price"),
    [("4.12{}", "KWD", "", "4.125"), ("17.98{}", "EUR", "", "17.99")],
)
def test_three_decimals_in_markup_are_no_thousands(amount, currency, shown, price):
    def body(number):
        return (
            json_ld({"@type": "Product", "offers": offer(amount.format(number), currency=currency)})
            + shown
        )

    assert record(learned(body), item(5, body(5)))["price"] == Decimal(price)


def test_a_price_with_no_currency_is_learned():
    fields = record(
        learned(lambda number: f"<p>Price: {number + 90}.00</p>"), item(5, "<p>Price: 99.00</p>")
    )
    assert (fields["price"], fields["currency"]) == (99, None)


@pytest.mark.parametrize(
    "fixed",
    [
        '<span class="badge">Sold out</span>',
        "<p>Availability: Usually ships in 24 hours</p>",
        '<p class="stock">In stock</p>',
    ],
)
def test_a_message_that_every_page_has_does_not_teach(fixed):
    def body(number):
        stock = "InStock" if number % 2 else "OutOfStock"
        return json_ld({"@type": "Product", "offers": offer(9, stock)}) + fixed + BUY * (number % 2)

    wrapper = learned(body)
    pages = [item(5, body(number)) for number in (4, 5)]
    assert [wrapper.extract(page)["availability"][19:] for page in pages] == [
        "OutOfStock",
        "InStock",
    ]


def test_only_the_button_tells():
    wrapper = learned()
    for button, term in [
        ("<button disabled>Sold out</button>", "OutOfStock"),
        ("<button disabled>Add to basket</button>", None),
    ]:
        page = item(5, f'<p class="price">£9.00</p><form action="/cart">{button}</form>')
        assert PRODUCTS.record(page, wrapper.read(page), None)[0]["availability"] == term


def test_a_picture_that_every_page_has_is_no_products():
    pages = [
        Page(
            f"https://shop.example/{at}",
            f'<meta property="og:image" content="/front.jpg"><h1>{name}</h1>',
        )
        for at, name in enumerate(NAMES)
    ]
    assert list(PRODUCTS.learn(list(map(Example, pages))).wrapper.fields) == ["title"]


def test_a_book_has_a_books_fields_too():
    def book(number):
        return f"{priced(number)}<p>Author: Ann Lee {'ABCDEF'[number]}.</p><p>Publisher: Oxbow</p>"

    page = Page("https://shop.example/b", item(5, book(5)).html.replace(gtin(5), PAPERBACK))
    fields = record(learned(book), page, PAPERBACK)
    assert (fields["gtin"], fields["isbn10"], fields["publisher"]) == (
        PAPERBACK,
        "0306406152",
        "Oxbow",
    )
    assert "isbn13" not in record(learned(), item(5, priced(5)))


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        (UPC, [UPC, f"0{UPC}", f"00{UPC}"]),
        ("AB-517", ["AB-517"]),
        ("0-306-40615-2", [PAPERBACK, "0306406152", "978-0-306-40615-7"]),
    ],
)
def test_spellings(code, spellings):
    assert list(PRODUCTS.spellings(Task(code_key(code), code)).values()) == spellings


def unbuyable(number):
    return f'<p class="price">£{number + 10}.50</p>'


@pytest.mark.parametrize(
    ("news", "term"),
    [
        ('<p class="note">Sold out</p>', "OutOfStock"),
        ("<p>Availability: Not in stock</p>", "OutOfStock"),
        ("<p>Leider ausverkauft</p>", "OutOfStock"),
        (json_ld({"@type": "Product", "offers": offer(15.5, "PreOrder")}), "PreOrder"),
    ],
)
def test_stock_that_only_later_pages_speak_of(news, term):
    wrapper = learned(unbuyable)
    pages = [item(5, unbuyable(5) + more) for more in ("", news)]
    assert "availability" not in wrapper.fields
    assert len({PRODUCTS.layout_signature(page, wrapper.read(page)) for page in pages}) == 2
    assert PRODUCTS.contradicted(pages[1], wrapper.read(pages[1]))["availability"].value == term
    records = [PRODUCTS.record(page, wrapper.read(page), None)[0] for page in pages]
    assert [one["availability"] for one in records] == [None, term]


def test_a_price_that_only_later_pages_have():
    page = item(5, priced(5))
    fields, _ = PRODUCTS.record(page, learned(lambda _: "").read(page), None)
    assert (fields["price"], fields["currency"]) == (15.5, "GBP")


def test_pages_that_differ_only_in_their_values_look_alike():
    wrapper, pages = learned(), [item(number, priced(number)) for number in (0, 1, 5)]
    assert len({PRODUCTS.layout_signature(page, wrapper.read(page)) for page in pages}) == 1


def suggestion(more):
    link = '<a href="/p/lamp"><img src="/lamp.jpg" alt=""></a><a href="/p/lamp">Lamp</a>'
    return f'<div class="box">{link}{more}</div>'


@pytest.mark.parametrize("section", ["{}", "<section><h2>You may also like</h2>{}</section>"])
def test_no_rule_reaches_into_another_products_card(section):
    rules = {
        "price": {"xpath": "//p[@class='price']", "kind": "price"},
        "list_price": {"xpath": "//span[.='Regular Price:']/following::b", "kind": "price"},
        "availability": "//p[@class='stock']",
        "sku": "//i",
    }
    wrapper = Wrapper.from_json({"fields": rules})
    more = '<p><span>Regular Price:</span> <b>£45.00</b></p><p class="stock">Sold out</p><i>L-2</i>'
    own, other = (item(5, unbuyable(5) + body) for body in (more, section.format(suggestion(more))))
    assert record(wrapper, own)["list_price"] == 45
    assert PRODUCTS.layout_signature(own, wrapper.read(own)) != PRODUCTS.layout_signature(
        other, wrapper.read(other)
    )
    fields = record(wrapper, other)
    assert (fields["list_price"], fields["availability"], fields["sku"]) == (None, None, "AB-517")


def test_a_code_stays_as_written_though_the_first_were_all_digits():
    def coded(number, code):
        page = item(number, priced(number))
        return Page(page.url, page.html.replace(f"AB-{number}17", code))

    wrapper = PRODUCTS.learn([Example(coded(at, f"7{at}17")) for at in range(5)]).wrapper
    assert record(wrapper, coded(5, "MUG-01"))["sku"] == "MUG-01"


@pytest.mark.parametrize(
    "field",
    [
        "<li><label>{}</label><div><input></div></li>",
        "<tr><td>{}:</td><td><input type='text'></td></tr>",
        "<label>{}:</label><input>",
        "<dt>{}</dt><dd><input></dd>",
    ],
)
def test_an_advanced_search_form_is_no_product(field):
    fields = "".join(map(field.format, ("SKU", "Price", "Author", "Name", "Publisher", "Words")))
    html = f"<h1>Find it</h1><form><table>{fields}</table><button>Go</button></form>"
    assert PRODUCTS.described(Page("https://shop.example/find", html)) is None


@pytest.mark.parametrize("code", ["MUG-01", "Mug 1"])
def test_an_older_rule_that_drops_a_codes_punctuation(code):
    rule = {"xpath": "//i", "kind": "identifier", "form": "compact"}
    page, wrapper = item(5, f"<i>{code}</i>"), Wrapper.from_json({"fields": {"sku": rule}})
    assert PRODUCTS.record(page, wrapper.read(page), None)[0]["sku"] == code


@pytest.mark.parametrize(
    ("row", "barcode", "isbn"),
    [
        (f"EAN: {gtin(5)}", gtin(5), None),
        ("Model: 9780141439518", "9780141439518", "9780141439518"),
        (f"Helpline: {gtin(5)}", None, None),
    ],
)
def test_a_barcode_is_read_though_the_first_pages_had_none(row, barcode, isbn):
    def with_row(number, row):
        page = item(number, priced(number))
        return Page(page.url, page.html.replace(f"EAN: {gtin(number)}", row))

    wrapper = PRODUCTS.learn([Example(with_row(at, "Colour: red")) for at in range(5)]).wrapper
    found = record(wrapper, with_row(5, row))
    assert (found["gtin"], found.get("isbn13")) == (barcode, isbn)


MENU = '<ul id="menu"><li><a id="first" href="/c/1">Kettles</a><li><a href="/c/2">Lamps</a></ul>'


def filed_under(number, *steps):
    links = "".join(f'<li><a href="/c/{step}">{step}</a></li>' for step in ("Home", *steps))
    trail = f'<ol class="breadcrumb">{links}<li>{NAMES[number]}</li></ol>'
    page = item(number, priced(number))
    return Page(page.url, page.html.replace("<main>", f"{MENU}{trail}<main>"))


@pytest.mark.parametrize(
    ("steps", "category"), [(["Lamps"], "Lamps"), (["Lamps", "Desk"], "Desk"), ([], None)]
)
def test_a_category_is_not_read_from_the_menu_when_the_first_pages_share_it(steps, category):
    wrapper = PRODUCTS.learn([Example(filed_under(n, "Kettles")) for n in range(5)]).wrapper
    page = filed_under(5, *steps)
    values, failed = PRODUCTS.record(page, wrapper.read(page), None)
    assert (values["category"], failed) == (category, [])


def bare(number, more=""):
    name = NAMES[number]
    html = f"<title>{name}</title><h1>{name}</h1>{priced(number)}<p>SKU: AB-{number}17</p>{more}"
    return Page(f"https://shop.example/p/{number}", html)


def test_a_brand_and_a_picture_are_read_though_the_first_pages_had_none():
    wrapper = PRODUCTS.learn([Example(bare(number)) for number in range(5)]).wrapper
    values = record(wrapper, bare(5, '<p>Brand: Tern</p><img alt="Quay Mug" src="/i/5.jpg">'))
    assert (values["brand"], values["image"]) == ("Tern", "https://shop.example/i/5.jpg")


def test_a_brand_that_only_later_pages_have_gets_a_rule():
    pages = [bare(n, f"<p>Brand: Make {NAMES[n][:3]}</p>" if n > 1 else "") for n in range(5)]
    wrapper = PRODUCTS.learn(list(map(Example, pages))).wrapper
    assert wrapper.read(bare(5, "<p>Brand: Tern</p>"))["brand"].value == "Tern"


def with_facts(number, *rows):
    facts = "".join(f"<li><span>{label}:</span> {text}</li>" for label, text in rows)
    name = NAMES[number]
    html = f'<title>{name}</title><h1>{name}</h1>{priced(number)}<ul id="facts">{facts}</ul>'
    return Page(f"https://shop.example/p/{number}", html)


def test_a_sku_that_stands_under_two_labels_is_read_by_them_and_not_by_its_place():
    pages = [
        with_facts(n, ("Model", f"M-{n}1"), *[("SKU", f"S-{n}2")][: n % 2], ("Weight", "2 kg"))
        for n in range(5)
    ]
    wrapper = PRODUCTS.learn(list(map(Example, pages))).wrapper
    longer = [("Model", "M-7"), ("Size", "A4"), ("Weight", "2 kg")]
    assert record(wrapper, with_facts(5, *longer))["sku"] == "M-7"
    assert record(wrapper, with_facts(5, ("SKU", "S-8"), *longer))["sku"] == "S-8"


NO_PICTURE = '<img alt="{name}" src="/cache/6d30.jpg">'


def with_template(number, template, more=""):
    name = f"{NAMES[number % 6]} {number}"
    own = f"<h1>{name}</h1><p>In stock</p>{priced(number)}<p>SKU: AB-{number}17</p>{more}"
    html = f"<title>{name}</title>{own}{template}".replace("{name}", name)
    return Page(f"https://shop.example/p/{number}", html.replace("{code}", gtin(number)))


def learned_with(template):
    wrapper = PRODUCTS.learn([Example(with_template(n, template)) for n in range(5)]).wrapper
    return Wrapper.from_json(wrapper.to_json())


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("image", NO_PICTURE),
        ("image", NO_PICTURE + '<meta property="og:image" content="/cache/6d30.jpg">'),
        ("gtin", f"<p>EAN: {gtin(999)}</p>"),
    ],
)
def test_what_every_learning_page_had_is_not_read_back(name, template):
    assert record(learned_with(template), with_template(5, template))[name] is None


@pytest.mark.parametrize(
    "template",
    [
        NO_PICTURE,
        '<script>track({"brand":"","id":7})</script>',
        '<script>track({"brand":"","seen":"{name}"})</script>',
        "<script>var request = '{code}';</script>",
    ],
)
def test_a_sign_on_every_page_spares_the_reader_and_hides_no_value(template):
    wrapper = learned_with(template)
    pages = [with_template(number, template) for number in range(5, 8)]
    for page in pages:
        PRODUCTS.record(page, wrapper.read(page), None)
    assert not any(map(BookReader.has_read, pages[1:]))
    more = f'<p>Brand: Tern</p><p>EAN: {gtin(77)}</p><img alt="{{name}}" src="/i/8.jpg">'
    page = with_template(8, template, more)
    values = PRODUCTS.record(page, wrapper.read(page), None)[0]
    assert (values["brand"], values["gtin"]) == ("Tern", gtin(77))
    assert values["image"] == "https://shop.example/i/8.jpg"


def test_signs_that_always_differ_and_never_have_a_value_stop_counting():
    history = SignHistory()
    for number in range(30):
        history.note({"brand": (f"Make {number}",)}, found=())
    assert not history.is_worth_reading({"brand": ("Make 99",)})
    assert history.is_worth_reading({"brand": ("Tern", "Make 99")})
