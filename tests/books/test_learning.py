import pytest
from stdnum.ean import calc_check_digit

from crawler.extraction.teacher import Example
from crawler.extraction.wrapper import Reading
from crawler.products.subject import Books, Products
from crawler.text.money import with_json_numbers
from tests.books.shops import BOOKS, SHOPS, Shop

TAUGHT, UNSEEN = BOOKS[:5], BOOKS[5:]
FACTS = "<ul><li>Author: {authors}</li><li>Publisher: {publisher}</li><li>ISBN: {isbn}</li></ul>"


def shop_of(template):
    return Shop("shop.example", "USD", template)


def learned(shop, known=lambda book: {}, books=TAUGHT):
    return Books().learn([Example(shop.page(one), one.isbn13, known(one)) for one in books])


def read(induction, page):
    readings = induction.wrapper.read(page)
    record, _ = Books().record(page, readings, Books().key_in(readings))
    return with_json_numbers(Books().columns(record))


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize("style", SHOPS)
def test_bare_isbns_are_enough(style, count):
    shop = SHOPS[style]
    induction = learned(shop, books=BOOKS[:count])
    assert not induction.failures
    for book in UNSEEN:
        record = read(induction, shop.page(book))
        expected = book._asdict() | {"availability": "InStock", "currency": shop.currency}
        assert {name: record[name] for name in expected} == expected
        assert record["format"]


@pytest.mark.parametrize("style", ["german", "polish", "json-ld", "microdata"])
def test_one_page_is_enough(style):
    record = read(learned(SHOPS[style], books=BOOKS[:1]), SHOPS[style].page(BOOKS[3]))
    assert {name: record[name] for name in BOOKS[3]._fields} == BOOKS[3]._asdict()


def test_the_page_wins_over_another_shops_spelling():
    def known(book):
        surname_first = ", ".join(reversed(book.authors[0].split()))
        return {"title": f"{book.title}: A Novel", "author": surname_first, "year": "1950"}

    shop = SHOPS["german"]
    record = read(learned(shop, known), shop.page(UNSEEN[1]))
    assert (record["title"], record["authors"], record["year"], record["price"]) == (
        "Orchard Tales",
        ["Una Bell", "Kit Roe"],
        2003,
        7.25,
    )


def test_exact_samples_win_over_guesses_though_one_is_wrong():
    shop = shop_of("<h1>{title}</h1><p>Price: ${dot}</p><p>Club price: ${more}.00</p>" + FACTS)

    def known(book):
        return {"price": "1.11" if book is TAUGHT[2] else f"{int(book.price) + 7}.00"}

    assert read(learned(shop, known), shop.page(UNSEEN[0]))["price"] == 26


def test_samples_teach_what_no_label_names():
    shop = shop_of(
        "<div><p class='a'>{title}</p><p class='b'>{authors}</p><p>Shelf: S-{pages}</p></div>"
    )

    def known(book):
        shelf = "" if book is TAUGHT[0] else f"S-{book.pages}"
        return {"title": book.title, "author": book.authors[0], "shelf": shelf, "series": "Tides"}

    induction = learned(shop, known)
    record = read(induction, shop.page(UNSEEN[1]))
    assert (record["title"], record["author"], record["shelf"]) == (
        "Orchard Tales",
        "Una Bell",
        "S-157",
    )
    assert list(induction.failures) == ["series"]


def test_a_heading_that_never_changes_is_no_title():
    shop = shop_of("<title>Corner Books | {title}</title><h1>Corner Books</h1><h2>{title}</h2>")
    assert read(learned(shop), shop.page(UNSEEN[0]))["title"] == "The Last Ferry"
    assert list(learned(shop_of("<h1>Corner Books</h1>" + FACTS)).failures) == ["title"]


def test_one_price_for_all_is_a_price_but_a_hidden_constant_is_no_author():
    shop = shop_of('<meta name="DC.creator" content="Web Team"><h1>{title}</h1><p>$5.00</p>')
    record = read(learned(shop), shop.page(UNSEEN[0]))
    assert (record["price"], record["author"]) == (5, None)


def test_a_price_that_only_happens_to_be_equal_is_not_read():
    template = "<h1>{title}</h1><table><tr><th>List price<td>$LIST<tr><th>Our price<td>${dot}"
    induction = learned(shop_of(template.replace("LIST", "{dot}")))
    assert (
        read(induction, shop_of(template.replace("LIST", "99.00")).page(UNSEEN[0]))["price"] == 19.9
    )


@pytest.mark.parametrize(
    ("stocked", "gone"),
    [
        ('<p class="instock availability">In stock</p>', '<p class="availability">Unavailable</p>'),
        ('<p class="stock in-stock">3 in stock</p>', '<p class="stock out-of-stock">Sold out</p>'),
        ('<p class="in-stock">In stock</p>', '<p class="out-of-stock">Out of stock</p>'),
        ("<p>Availability: In stock</p>", "<p>Availability: Out of stock</p>"),
    ],
)
def test_out_of_stock_is_read_though_every_sample_was_in_stock(stocked, gone):
    template = "<div class='main'><h1>{title}</h1><p class='price'>${dot}</p>STOCK</div>" + FACTS
    induction = learned(shop_of(template.replace("STOCK", stocked)))
    page = shop_of(template.replace("STOCK", gone)).page(UNSEEN[0])
    assert read(induction, page)["availability"] == "OutOfStock"
    assert induction.wrapper.fields["availability"].example in stocked


def test_the_isbn_is_not_read_from_an_echo():
    echoes = """<title>{isbn}</title><link rel="canonical" href="/isbn/{isbn}">
        <input name="isbn" value="{isbn}"><h1 class="isbn">ISBN {isbn}</h1>"""
    induction = learned(shop_of(echoes + "<h2>{title}</h2>" + FACTS))
    book = UNSEEN[0]
    assert read(induction, shop_of(echoes + FACTS).page(book))["isbn13"] == book.isbn13
    assert Books().key_in(induction.wrapper.read(shop_of(echoes).page(book))) is None


def test_names_unlike_the_samples_stay_whole():
    shop = shop_of("<h1>{title}</h1>" + FACTS)
    induction = learned(shop, books=[book for book in BOOKS if len(book.authors) == 1])
    for authors in (["Tolkien, J.R.R."], ["Ann Lee", "Bo King, Jr."]):
        assert read(induction, shop.page(BOOKS[0]._replace(authors=authors)))["authors"] == authors


def test_a_second_layout_among_the_last_of_many_pages_is_learned():
    usual = shop_of("<h1>{title}</h1><p class='price'>${dot}</p>" + FACTS)
    on_sale = shop_of("<h1>{title}</h1><div><del>$99.00</del> <ins>${dot}</ins></div>" + FACTS)
    stems = (f"9781000000{number}" for number in range(10, 24))
    books = [
        BOOKS[at % 5]._replace(
            isbn13=stem + calc_check_digit(stem), title=f"Tide {at}", price=at + 3
        )
        for at, stem in enumerate(stems)
    ]
    pages = list(zip([usual] * 12 + [on_sale] * 2, books, strict=True))
    induction = Books().learn([Example(s.page(book), book.isbn13, {}) for s, book in pages])
    assert read(induction, on_sale.page(BOOKS[6]))["price"] == 7.25
    assert read(induction, usual.page(BOOKS[7]))["price"] == 31.4


def test_a_stored_record_teaches_as_it_is():
    shop = SHOPS["japanese"]
    first = learned(shop)
    again = learned(shop, lambda book: read(first, shop.page(book)))
    assert not again.failures
    assert read(again, shop.page(UNSEEN[1])) == read(first, shop.page(UNSEEN[1]))


def test_no_pages_teach_nothing():
    induction = Books().learn([])
    assert (induction.wrapper.fields, list(induction.failures)) == ({}, ["title"])


def test_the_order_of_the_examples_does_not_count():
    shop = SHOPS["polish"]
    assert learned(shop).wrapper == learned(shop, books=TAUGHT[::-1]).wrapper


def test_a_byline_in_every_heading_is_no_part_of_the_title():
    shop = shop_of("<h1>{title} by {authors}</h1><p>ISBN: {isbn}</p>")
    induction = learned(shop)
    for book in UNSEEN:
        record = read(induction, shop.page(book))
        assert (record["title"], record["authors"]) == (book.title, book.authors)


def test_hidden_stock_messages_are_not_read():
    def showing(first, second):
        messages = f'<p class="stock" {first}>Sold out</p><p class="stock" {second}>In stock</p>'
        return shop_of(f"<h1>{{title}}</h1>{messages}{FACTS}")

    in_stock, sold_out = showing('style="display: none"', ""), showing("", "hidden")
    induction = learned(in_stock)
    assert read(induction, in_stock.page(UNSEEN[0]))["availability"] == "InStock"
    assert read(induction, sold_out.page(UNSEEN[0]))["availability"] in ("OutOfStock", None)


@pytest.mark.parametrize(
    ("extent", "pages"), [("1 v. (unpaged) ; 24 cm", None), ("1 online resource (88 pages)", 88)]
)
def test_only_pages_are_counted_as_pages(extent, pages):
    template = "<h1>{title}</h1><dl><dt>Extent<dd>{pages} p. ; 24 cm</dl>" + FACTS
    other = shop_of(template.replace("{pages} p. ; 24 cm", extent))
    assert read(learned(shop_of(template)), other.page(UNSEEN[0]))["pages"] == pages


def test_what_the_page_shows_wins_over_a_themes_default_markup():
    shop = shop_of(
        """<script type="application/ld+json">{{"@type": "Book", "datePublished": "2024-11-02"}}
        </script><h1>{title}</h1><p>Year: {year}</p>"""
        + FACTS
    )
    assert read(learned(shop), shop.page(UNSEEN[0]))["year"] == UNSEEN[0].year


def test_a_role_before_a_name_tells_the_translator():
    shop = shop_of(
        '<h1>{title}</h1><p class="contributors">Author <a href="/1">Ann Lee</a> '
        'Translator <a href="/2">Bo Sato</a></p><p>ISBN: {isbn}</p>'
    )
    readings = {"authors": Reading(["Ann Lee", "Bo Sato"], "Ann Lee")}
    assert Books().record(shop.page(BOOKS[0]), readings, BOOKS[0].isbn13)[0]["authors"] == [
        "Ann Lee"
    ]


def test_the_lines_below_the_authors_are_no_authors():
    shop = shop_of(
        "<h1>{title}</h1><table><tr><td>Author:<br>Publisher:<br>ISBN:"
        "<td>{authors}<br>{publisher}<br>{isbn}</table>"
    )
    induction = learned(shop, lambda book: {"author": book.authors[0], "publisher": book.publisher})
    for book in UNSEEN:
        assert read(induction, shop.page(book))["authors"] == book.authors


def test_books_and_products_learn_one_wrapper():
    shop = SHOPS["german"]
    examples = [Example(shop.page(one), one.isbn13) for one in TAUGHT]
    assert Books().learn(examples).wrapper == Products().learn(examples).wrapper


def test_the_audit_notices_a_books_field_that_has_moved():
    shop = shop_of("<h1>{title}</h1>" + FACTS)
    moved = shop_of("<h1>{title}</h1><p>by {authors}</p><p>ISBN: {isbn}</p>").page(UNSEEN[0])
    wrapper, usual = learned(shop).wrapper, shop.page(UNSEEN[0])
    signs = {Books().layout_signature(page, wrapper.read(page)) for page in (usual, moved)}
    assert len(signs) == 2
    assert Books().contradicted(moved, wrapper.read(moved))["authors"].value == UNSEEN[0].authors
