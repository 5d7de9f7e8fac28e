import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.products.fields import BOOK_FIELDS
from crawler.products.reader.books import read_book
from crawler.text.money import with_json_numbers
from tests.books.shops import BOOKS, SHOPS


def guessed(page):
    fields = read_book(page).fields
    names = (*BOOK_FIELDS, "title", "price", "availability")
    return with_json_numbers({name: fields[name] for name in names if fields.get(name) is not None})


def guessed_in(body):
    return guessed(Page("https://shop.example/emma", f"<title>Emma | Shop</title>{body}"))


@pytest.mark.parametrize("style", SHOPS)
def test_every_field_is_guessed_in_every_style(style):
    for book in BOOKS:
        fields = guessed(SHOPS[style].page(book))
        assert fields.pop("format")
        assert fields == book._asdict() | {"availability": "InStock"}


@pytest.mark.parametrize(
    ("body", "price"),
    [
        ("<p>Retail Price: $13.99</p><p>Online Price: $10.07</p><p>Club Price: $9.06</p>", 10.07),
        ("<p><span>23,50 €</span><span>19,50 €</span></p>", 19.5),
        ("<p><span>$23.50</span> <span>$19.50</span></p>", 19.5),
        ("<p>$23.50 $9.00 shipping</p>", 23.5),
        ('<p class="streichpreis">23,50 €</p><p>19,50 €</p>', 19.5),
        (
            '<p>$9.00</p><h2>Bestsellers</h2><h2><a href="/1">Kim</a></h2><p class="price">$3</p>',
            9,
        ),
        ("<p>Members: $8.00</p><p>Price: $10.00</p>", 10),
        ("<p>Was £12.99 Now £9.99</p>", 9.99),
        ("<p><s>£12.99</s> £9.99</p>", 9.99),
        ('<p style="text-decoration: line-through">£12.99</p><p>£9.99</p>', 9.99),
        ("<p>RRP £12.99</p><p>£9.99</p><p>You save £3.00</p>", 9.99),
        ("<p>List price: $12.99</p>", 12.99),
        ("<p>Price: $7.15 &amp; free shipping on orders over $25</p>", 7.15),
        ("<dl><dt>Price (excl. tax)<dd>£10.00<dt>Price (incl. tax)<dd>£12.00</dl>", 12),
        ('<p class="price"><span>$</span><span>12</span><sup>99</sup></p>', 12.99),
        ('<p class="price">1.234,50&nbsp;€</p>', 1234.5),
        ('<p class="price">12€50</p>', 12.5),
        ('<p class="price">¥1,980</p>', 1980),
        ('<p class="price">1 250 руб.</p>', 1250),
        ('<p class="price">199:-</p>', 199),
        ("<p>Used from $2.00</p><p>Shipping: $3.99</p>", None),
        ("<p>£5 off your first order</p>", None),
        ("<p>She inherits £30,000 and a house.</p>", None),
        ('<h2>You may also like</h2><p class="price">$4.00</p>', None),
        ('<div class="upsell"><p class="price">$4.00</p></div>', None),
    ],
)
def test_the_price_is_what_any_buyer_pays(body, price):
    assert guessed_in(f"<p>Basket: £2.00</p><h1>Emma</h1>{body}").get("price") == price


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("<h1>Welcome</h1><h2>Emma</h2>", "Emma"),
        ("<h1>Shop</h1><h2>Emma</h2>", "Emma"),
        ("<table><tr><td><b>Emma</b></td></tr></table>", "Emma"),
        ("<h1>Emma (Paperback)</h1>", "Emma"),
        ("<h1>Emma [Audiobook, Unabridged] [Audio CD]</h1>", "Emma"),
        ("<h1>Emma (Paperback Classics)</h1>", "Emma (Paperback Classics)"),
        ('<h1>Emma<span class="subtitle">: A Novel</span></h1>', "Emma"),
        ("<h1>Emma <span>by Jane Austen</span></h1>", "Emma"),
        ("<h1>Death by <em>Water</em></h1>", "Death by Water"),
        ("<h1>books: 9780306406157</h1>", None),
        ('<h1><a href="/">Corner Books</a></h1>', None),
    ],
)
def test_the_title(body, title):
    assert guessed_in(body).get("title") == title


@pytest.mark.parametrize(
    "body",
    [
        '<ul><li><a href="/a">Authors</a></li><li><a href="/g">Gifts</a></li></ul>',
        "<p>By the winner of many prizes</p>",
        "<table><tr><th>Publisher</th><td></td></tr><tr><th>Weight</th><td>2 kg</td></tr></table>",
        "<dl><dt>Publisher</dt><dd></dd><dt>Weight</dt><dd>2 kg</dd></dl>",
        "<p>Publisher:<br>Weight: 2 kg</p>",
        "<p><b>Publisher:</b> <b>Weight:</b> 2 kg</p>",
        "<p>Format: 14 x 21 cm</p><p>Pages: n/a</p>",
        '<div id="reviews"><p>Author: A. Reader</p><p>Date: 2 May 2020</p></div>',
        "<table><tr><th>Author<th>Year<tr><td>Ann Lee<td>2001<tr><td>Bo Dahl<td>2002</table>",
        "<p>Publisher: Oxbow</p><p>Publisher: Tern</p>",
    ],
)
def test_blank_beats_wrong(body):
    assert guessed_in(f"<h1>Emma</h1>{body}") == {"title": "Emma"}


@pytest.mark.parametrize(
    "body",
    [
        "<table><tr><th>year<th>author<tr><td>1815<td>Jane Austen</table>",
        '<meta name="citation_author" content="Jane Austen">'
        '<meta name="citation_publication_date" content="1815/12/23">',
        '<meta name="DC.creator" content="Jane Austen"><meta name="DCTERMS.issued" content="1815">',
        '<div typeof="schema:Book"><i property="schema:author">Jane Austen</i>'
        '<i property="schema:datePublished">1815</i></div>',
        '<script type="application/ld+json">[{"@type": "Book", "author": {"@id": "#a"},'
        '"datePublished": 1815}, {"@id": "#a", "name": "Jane\tAusten"}]</script>',
        "<h1>Emma</h1><p><a>Jane Austen</a> (Author), <a>Bo Dahl</a> (Translator)</p>"
        "<p>Published: 1815</p>",
    ],
)
def test_other_ways_to_state_a_field(body):
    fields = guessed_in(body)
    assert (fields["authors"], fields["year"]) == (["Jane Austen"], 1815)


def test_a_used_offer_is_not_the_price():
    offers = '[{"price": 3, "itemCondition": "UsedCondition"}, {"price": 9.5}]'
    body = f'<script type="application/ld+json">{{"@type": "Book", "offers": {offers}}}</script>'
    assert guessed_in(body)["price"] == 9.5


FRAGMENTS = [
    *("<h1>", "</h1>", "<h2>", "<p>", "<b>", "</b>", "<a>", "</a>", "<br>", "<table><tr><th>"),
    *("<td>", "<tr>", "<dt>", "<dd>", "<!-- -->", '<i itemscope itemtype="Book">', "<small>"),
    *('<i itemprop="author">', "Author", "ISBN", "Other editions", "by ", ":", " ", ",", "(", ")"),
    *("9780306406157", "$", "12", "Pages", "Ann Lee", "Paperback", "&nbsp;", "²"),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25))
def test_what_is_said_of_other_books_changes_nothing(fragments):
    own = "<h1>Emma</h1><p>by Jane Austen</p><p>$9.00</p><p>ISBN: 9780804429573</p>"
    noise = "".join(part for part in fragments if "h1" not in part and "item" not in part)
    assert guessed_in(f'{own}<div class="related">{noise}</div>') == guessed_in(own)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25))
def test_no_markup_gives_a_value_that_it_does_not_hold(fragments):
    markup = "".join(fragments)
    fields = guessed_in(markup)
    assert fields.get("isbn13") in (None, "9780306406157" if "9780306406157" in markup else None)
    assert "price" not in fields or ("$" in markup and "12" in markup)
    assert "pages" not in fields or "Pages" in markup
    assert "availability" not in fields


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "<dl><dt>EDITEUR<dd>Zebra<dt>Année d'édition<dd>2017",
            {"publisher": "Zebra", "year": 2017},
        ),
        ("<p>Book Author: Ann Lee<p>Publishing Year: 2017", {"authors": ["Ann Lee"], "year": 2017}),
        ("<p>著者／編集：山田 花子(著)", {"authors": ["山田 花子"]}),
        ("<p>Author/Editor: Ann Lee", {"authors": ["Ann Lee"]}),
        ("<p>Umfang/Format: 375 Seiten ; 21 cm", {"pages": 375}),
        ("<p>Erschienen am 12.03.2017<br>Gebunden, 375 Seiten", {"year": 2017, "pages": 375}),
        ("<p>Paperback \u200f : \u200e 375 pages", {"pages": 375}),
        ("<p>Description: A story set in 1962", {"pages": None, "year": None}),
        ("<p>Description: xii, 375 p. : ill. ; 24 cm", {"pages": 375}),
        (
            "<p><b>Publication details: </b><i>London : </i><i>Zebra, </i><i>c2017.</i>",
            {"publisher": "Zebra", "year": 2017},
        ),
        ("<div>Publisher: <ul><li>Zebra</ul></div><p>Other things", {"publisher": "Zebra"}),
    ],
)
def test_labels_as_shops_and_libraries_vary_them(body, expected):
    fields = guessed_in(f"<h1>Emma</h1>{body}")
    assert {name: fields.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<h1>Emma / Ann Lee.</h1><p>Author: Lee, Ann", "Emma"),
        ("<h1>Emma / Persuasion</h1><p>Author: Ann Lee", "Emma / Persuasion"),
        ("<title>Emma by Ann Lee</title><h1>Emma</h1><p>A Novel<p>Ann Lee", "Emma"),
        ("<title>Old Books</title><table><tr><td><b>Emma</b><br>by Ann Lee", "Emma"),
    ],
)
def test_the_title_is_told_from_its_byline(html, title):
    fields = guessed(Page("https://shop.example/1", html))
    assert (fields["title"], fields["authors"]) in ((title, ["Ann Lee"]), (title, ["Lee, Ann"]))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<h1>Emma</h1><p>De: R$ 30,00 Por: R$ 24,00 ou 3x de R$ 8,00</p>", {"price": 24}),
        ("<h1>Emma</h1><table><tr><td>Used<td>$4.00<tr><td>New<td>$9.00</table>", {"price": 9}),
        (
            '<h1>Emma</h1><ul><li>Ebook $4.99<li class="active">Paperback $9.00</ul>',
            {"price": 9},
        ),
        (
            '<h1>Emma</h1><b>$9.00</b><ul><li><a href="/1">The Price of Salt</a> $5.00'
            '<li><a href="/2">Kim</a> $3.00</ul>',
            {"price": 9},
        ),
        (
            "<h1>Emma</h1><p>Published by Oxbow | May 03, 2011 | 320 Pages</p>",
            {"publisher": "Oxbow", "year": 2011, "pages": 320},
        ),
        (
            "<h1>Emma</h1><p>London: Little, Brown, 2011. 320 pp.</p>",
            {"publisher": "Little, Brown", "year": 2011, "pages": 320},
        ),
        ("<h1>Emma</h1><p>ページ数：３２０ｐ</p>", {"pages": 320}),
        ("<h1>Emma by Jane Austen</h1><p>Author: Jane Austen</p>", {"title": "Emma"}),
        ("<h1>Stand by Me</h1><p>Author: Jane Austen</p>", {"title": "Stand by Me"}),
        ('<span class="ProductTitle">Kim</span><br>by Ann Lee', {"title": "Kim"}),
    ],
)
def test_facts_without_plain_labels(body, expected):
    fields = guessed_in(body)
    assert {name: fields.get(name) for name in expected} == expected


def test_the_pages_title_may_go_on_after_the_books():
    html = "<title>Emma a book by Jane Austen</title><div>Books</div><div>Emma</div>"
    assert guessed(Page("https://shop.example/emma", html))["title"] == "Emma"


@pytest.mark.parametrize(
    ("stated", "shown", "price"),
    [
        (10.825, "", 10.83),
        (10.825, '<p class="price">$12.99</p>', 12.99),
        (15, '<p class="price"><s>$15.00</s> $12.99</p>', 12.99),
        (15, '<p>Hardcover $15.00</p><p class="price">$12.99</p>', 15),
        (15, "<p>$4.00</p>", 15),
    ],
)
def test_markup_yields_only_to_a_plainly_different_price(stated, shown, price):
    markup = f'{{"@type": "Product", "offers": {{"price": {stated}}}}}'
    body = f'<script type="application/ld+json">{markup}</script><h1>Emma</h1>{shown}'
    assert guessed_in(body)["price"] == price


def test_badges_are_no_part_of_the_title():
    body = '<h1><span class="label">Sale</span> Emma <span class="format">Paperback</span></h1>'
    assert guessed_in(body)["title"] == "Emma"


def test_the_byline_completes_markup_that_names_one_author():
    markup = '<script type="application/ld+json">{"@type": "Book", "author": "Ann Lee"}</script>'
    body = f"{markup}<h1>Emma</h1><p>by Ann Lee and Bo Sato</p>"
    assert guessed_in(body)["authors"] == ["Ann Lee", "Bo Sato"]
