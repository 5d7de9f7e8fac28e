import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.extraction.induction.learner import METHODS, induce
from crawler.extraction.kinds import Kind
from crawler.extraction.target import Sample
from crawler.extraction.wrapper import Wrapper


def column(records, name):
    return [record.get(name) for record in records]


def table(book, skip=()):
    rows = ("publisher", "year", "pages")
    cells = (f"<tr><td>{n.title()}</td><td>{book[n]}</td></tr>" for n in rows if n not in skip)
    return f"<h1>{book['title']}</h1><table>{''.join(cells)}</table>"


def links(names):
    return ", ".join(f"<a href='/by'>{name}</a>" for name in names)


@pytest.mark.parametrize(
    ("template", "field"),
    [
        (lambda b: f"<h2>{b['title'].replace(' ', '&nbsp;')}</h2>", "title"),
        ("<p>{pages} pages</p>", "pages"),
        ("<p>Paperback, {year}, {pages} pages, 13 x 20 cm</p>", "pages"),
        ("<p>Paperback, {pages} pages, {year}</p>", "year"),
        ("<li><b>ISBN</b>: {isbn}</li>", "isbn"),
        (lambda b: f"<p>ISBN {b['isbn'][:3]}-{b['isbn'][3:7]}-{b['isbn'][7:]}</p>", "isbn"),
        ("<li><b>Publisher</b>: {publisher}</li>", "publisher"),
        ("<p>Published by {publisher} ({year})</p>", "publisher"),
        ("<p>{publisher}; 2nd edition (May {year})</p>", "publisher"),
        ("<h1>{title} | Example Shop</h1>", "title"),
        ("<p>Year: {year}<br>Publisher: {publisher}<br>Pages: {pages}</p>", "publisher"),
        ("<p>出版社：{publisher}</p>", "publisher"),
        ('<p><b>Reader\'s "house":</b> <i>{publisher}</i></p>', "publisher"),
        ("<meta itemprop='price' content='{price}'>", "price"),
        ("<p class='price'><del>$99.00</del> <ins>${price}</ins></p>", "price"),
        (lambda b: f"<p>{b['price'].replace('.', ',')} €</p>", "price"),
        (lambda b: f"<p>{b['price'].replace('.', '<sup>')}</sup> €</p>", "price"),
        (lambda b: f"<p><b>{b['price'].replace('.', '</b><span>')}</span></p>", "price"),
        ("<div class='Buy_price__a8X2q'>£{price}</div><div id='p-{isbn}'>New</div>", "price"),
        ('<script>window.item = {{"id": 7, "price": {price}}}</script>', "price"),
        ("<p>\u200e{publisher}\u200f <!-- {year} --><script>track()</script></p>", "publisher"),
        ("<o:p>{publisher}</o:p>", "publisher"),
    ],
)
def test_the_value_comes_out_clean(learn, books, template, field):
    assert column(learn(template, field)[1], field) == column(books, field)


@pytest.mark.parametrize(
    "row",
    [
        "<table><tr><th>{}</th><td>{}</td></tr></table>",
        "<div><span>{}</span><span>{}</span></div>",
        "<div class='row'><div class='k'><span>{}</span></div><div class='v'>{}</div></div>",
        "<dt>{}</dt><dd>{}</dd>",
        "<b>{}:</b> {}<br>",
        "<p>{}: {}</p>",
    ],
)
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("labels", ["Publisher Year Pages", "Kustantaja Vuosi Sivuja"])
def test_a_missing_row_is_null_and_shifts_nothing(learn, books, row, count, labels):
    def template(book):
        rows = zip(labels.split(), ("publisher", "year", "pages"), strict=True)
        shown = [row.format(a, book[n]) for a, n in rows if (n, book["at"]) != ("year", 6)]
        return f"<section class='facts'>{''.join(shown)}</section>"

    records = learn(template, "publisher year pages", count)[1]
    books[6]["year"] = None
    assert records == [{n: book[n] for n in ("publisher", "year", "pages")} for book in books]


@pytest.mark.parametrize(
    "template",
    [
        lambda label, names: f"<p><b>{label}</b> {links(names)}</p>",
        lambda label, names: f"<table><tr><th>{label}</th><td>{links(names)}</td></tr></table>",
        lambda label, names: f"<dl><dt>{label}</dt><dd>{' and '.join(names)}</dd></dl>",
        lambda label, names: f"<p>{label} {', '.join(names)}</p>",
        lambda label, names: f"<b>{label}</b> {links(names)}<br><b>Shelf:</b> <a>Fiction</a>",
        lambda label, names: (
            f"<dt>{label}</dt><dd>{'</dd><dd>'.join(names)}</dd><dt>Shelf</dt><dd>Fiction</dd>"
        ),
    ],
)
@pytest.mark.parametrize(
    ("given", "count"),
    [
        (lambda book: book["authors"], 3),
        (lambda book: "; ".join(book["authors"]), 3),
        (lambda book: "|".join(book["authors"]), 3),
        (lambda book: ", ".join(book["authors"]), 3),
        (lambda book: book["author"], 3),
        (lambda book: book["author"], 1),
    ],
)
def test_every_author_is_listed_under_either_label(learn, books, template, given, count):
    def render(book):
        label = "Authors:" if len(book["authors"]) > 1 else "Author:"
        others = "<div class='more'><h3>Also read</h3><p>Far Shores <a>Ulla Berg</a></p></div>"
        return template(label, book["authors"]) + others

    records = learn(render, {"authors": given}, count)[1]
    assert column(records, "authors") == column(books, "authors")


@pytest.mark.parametrize("join", [links, ", ".join])
def test_a_first_author_matches_a_page_that_lists_several(learn, books, join):
    records = learn(lambda b: f"<p class='by'>by {join(b['authors'])}</p>", "author")[1]
    assert column(records, "author") == column(books, "author")


def test_a_value_with_a_link_of_its_own_is_not_split(learn):
    def template(book):
        return f"<p>Imprints: {links([book['publisher'], 'Acme'])}</p>"

    records = learn(template, {"imprints": lambda book: [book["publisher"], "Acme"]}, 2)[1]
    assert records[2] == {"imprints": ["Tern & Gull", "Acme"]}


def test_a_semicolon_inside_one_value_does_not_make_a_list(learn):
    motto = {"motto": lambda book: f"{book['title']}; or, {book['publisher']}"}
    records = learn("<h1>{title}; or, {publisher}</h1>", motto)[1]
    assert records[9] == {"motto": "Moth Season; or, Heron Press"}


def test_fields_with_equal_samples_each_get_their_own_rule(learn, books):
    def template(book):
        usual = book["price"] if book["at"] < 3 else "99.00"
        return f"<p>List price: ${usual}</p><p>Price: ${book['price']}</p>"

    fields = dict.fromkeys(["price", "list_price"], lambda book: book["price"])
    assert learn(template, fields)[1][9] == {"price": "68.50", "list_price": "99.00"}


def test_fields_that_nothing_tells_apart_are_reported(learn):
    fields = dict.fromkeys(["editor", "translator"], lambda book: book["author"])
    learned, _ = learn("<p class='a'>{author}</p><p class='b'>{author}</p>", fields)
    assert not learned.wrapper.fields
    assert "ambiguous" in learned.failures["editor"]
    assert "'editor'" in learned.failures["translator"]


def test_the_order_of_the_samples_does_not_count(books, page):
    samples = [
        Sample(
            page(table(b)),
            {n: b[n] for n in ("title", "year", "pages") if n != "year" or b["at"] % 2},
        )
        for b in books
    ]
    wrappers = set()
    for seed in range(5):
        random.Random(seed).shuffle(samples)
        wrappers.add(json.dumps(induce(samples).wrapper.to_json()))
    assert len(wrappers) == 1
    assert list(json.loads(wrappers.pop())["fields"]) == ["title", "year", "pages"]


def test_json_ld_is_read_despite_a_control_character(learn, books):
    def template(book):
        people = [{"@id": f"#{name}", "@type": "Person", "name": name} for name in book["authors"]]
        thing = {"@type": "Book", "about": "BELL", "offers": [{"price": float(book["price"])}]}
        thing["author"] = [{"@id": person["@id"]} for person in people]
        data = json.dumps({"@graph": [*people, thing]}).replace("BELL", "a\x07b\nc")
        return f"<script type='application/ld+json'>{data}</script>"

    records = learn(template, "authors price")[1]
    assert records == [{"authors": b["authors"], "price": b["price"]} for b in books]


def test_two_layouts_get_a_rule_each(learn, books):
    def template(book):
        if book["at"] % 3:
            return table(book)
        return f"<div class='imprint'>{book['publisher']}</div>"

    assert column(learn(template, "publisher", 5)[1], "publisher") == column(books, "publisher")


def test_two_wordings_of_one_node_are_both_learned(learn, books):
    def template(book):
        wording = "Maker: {}" if book["at"] % 2 else "See the {} range"
        return f"<a id='maker'>{wording.format(book['publisher'])}</a>"

    assert column(learn(template, "publisher")[1], "publisher") == column(books, "publisher")


def test_a_sale_price_goes_before_the_usual_one(learn, books):
    def template(book):
        if book["at"] % 3:
            return f"<b class='cost'>${book['price']}</b>"
        return f"<b class='cost'>$99.00</b> <b class='sale'>${book['price']}</b>"

    assert column(learn(template, "price", 5)[1], "price") == column(books, "price")


def test_samples_from_another_shop_teach_no_cut(learn, books):
    def elsewhere(book):
        return book["publisher"].removesuffix(" Press") if book["at"] != 4 else "Big Group Inc."

    fields = {"publisher": elsewhere, "title": lambda book: f"{book['title'].upper()}: A Novel"}
    records = learn(table, fields, 6)[1]
    assert records == [{"publisher": b["publisher"], "title": b["title"]} for b in books]


def test_wrong_rows_and_empty_cells_are_outvoted(learn, books):
    def given(name):
        return lambda b: books[9][name] if b["at"] == 2 else "" if b["at"] == 1 else b[name]

    learned, records = learn(table, {name: given(name) for name in ("title", "pages")}, 6)
    assert records == [{"title": book["title"], "pages": book["pages"]} for book in books]
    assert (learned.wrapper.fields["pages"].matched, learned.wrapper.fields["pages"].samples) == (
        4,
        5,
    )


def test_a_field_that_one_sample_gives_is_learned(learn, books):
    fields = {"title": lambda b: b["title"], "pages": lambda b: "" if b["at"] else b["pages"]}
    assert column(learn(table, fields, 9)[1], "pages") == column(books, "pages")


def test_unlabelled_pages_tell_a_value_from_a_constant(books, page):
    pages = [page(f"<b id='since'>2011</b><div><i>{book['year']}</i></div>") for book in books]
    sample = Sample(pages[0], {"printed": "2011"})
    assert induce([sample]).wrapper.extract(pages[1]) == {"printed": "2011"}
    assert induce([sample], unlabelled=pages[2:]).wrapper.extract(pages[1]) == {"printed": "1998"}


@pytest.mark.parametrize(
    ("template", "field", "reason"),
    [
        ("<h1>{title}</h1><img height='345' src='/{pages}.png'>", "pages", "does not show"),
        ("<h1>{title}</h1><p>{at} of 345 sold</p>", "pages", "does not show"),
        ("<h1>{title}</h1>", "year", "does not show"),
        ("<h1>{title}</h1><p>Press office</p>", "publisher", "does not show"),
        ("<p>{title} {publisher} {author} wrote this</p>", "publisher", "too coarse"),
    ],
)
def test_a_field_that_cannot_be_read_gives_a_reason_and_no_junk(learn, template, field, reason):
    learned, _ = learn(template, field, 5)
    assert learned.wrapper.to_json()["fields"] == {}
    assert reason in learned.failures[field]


def test_a_column_without_values_is_reported(learn):
    assert "no sample" in learn(table, {"colour": lambda book: ""})[0].failures["colour"]


@pytest.mark.parametrize("address", ["https://shop.example/item/", "saved/page.html"])
def test_links_and_images_come_out_absolute(books, address):
    pages = [
        Page(address, f"<img src='/logo.png'><img class='cover' src='/c/{book['at']}.jpg'>")
        for book in books
    ]
    samples = [Sample(pages[at], {"image": f"https://shop.example/c/{at}.jpg"}) for at in (0, 1)]
    assert induce(samples).wrapper.extract(pages[7]) == {"image": "https://shop.example/c/7.jpg"}


@pytest.mark.parametrize(
    ("shown", "given", "last"),
    [
        ("{day} March {year}", "{year}-03-{day:02}", "1993-03-10"),
        ("Released on Mar. {day}, {year}", "{day:02}.03.{year}", "10.03.1993"),
        ("{day}/3/{year}", "{year}-03-{day:02}", "1993-03-10"),
        ("3-{day}-{year}", "3-{day}-{year}", "3-10-1993"),
        ("{year}年3月{day}日", "March {day}, {year}", "March 10, 1993"),
    ],
)
def test_a_date_takes_the_form_of_the_samples(learn, shown, given, last):
    def fill(text):
        return lambda book: text.format(day=book["at"] + 1, **book)

    assert learn(fill(f"<p>{shown}</p>"), {"date": fill(given)})[1][9] == {"date": last}


def test_a_given_kind_overrules_the_inferred_one(learn):
    learned, _ = learn(table, "pages", kinds={"pages": Kind.TEXT})
    assert learned.wrapper.fields["pages"].kind is Kind.TEXT


def test_confidence_grows_with_the_samples(learn):
    few, many = (learn(table, "title", n)[0].wrapper.fields["title"].confidence for n in (1, 8))
    assert 0 < few < many < 1


def test_one_sample_outlives_a_redesign_that_adds_structured_data(learn, page):
    wrapper = learn("<div class='old'>{title}</div>", "title", 1)[0].wrapper
    data = '[{"@type": "WebSite", "name": "Shop"}, {"@type": "Book", "name": "Moth Season"}]'
    redesigned = page(f"<script type='application/ld+json'>{data}</script>")
    assert wrapper.extract(redesigned) == {"title": "Moth Season"}


def test_a_listing_does_not_fit_a_detail_wrapper(learn, books, page):
    detail = "<div id='item'><h1>{title}</h1><p class='price'>${price}</p></div>"
    wrapper = learn(detail, "title price")[0].wrapper
    rows = "".join(f"<li>{b['title']}<p class='price'>${b['price']}</p></li>" for b in books)
    assert wrapper.fits(page(detail.format(**books[8])))
    assert not wrapper.fits(page(f"<h1>All books</h1><ul>{rows}</ul>"))


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="default or paper"):
        induce([], method="best")


_WORDS = st.text("ab'\":;,|( 1.€\x01\x85\ufffe\xa0é", max_size=8)
_TAGS = ["<p>", "</p>", "<b>", "</b>", "<dt>", "<dd>", "<o:p>", "<br>", "<!--x-->", "<script>"]
_MARKUP = st.one_of(_WORDS, st.sampled_from(_TAGS), _WORDS.map("<i id='{0}' class='{0} x'>".format))


@given(st.lists(_MARKUP, max_size=8), st.lists(_MARKUP, max_size=4), st.lists(_WORDS, max_size=3))
def test_any_markup_gives_a_wrapper_that_loads_and_runs(before, after, values):
    pages = [Page("", "".join([*before, value, *after])) for value in values]
    samples = [Sample(p, {"name": v, "tags": [v]}) for p, v in zip(pages, values, strict=True)]
    for method in METHODS:
        wrapper = induce(samples, method=method).wrapper
        loaded = Wrapper.from_json(json.loads(json.dumps(wrapper.to_json())))
        assert list(map(loaded.extract, pages)) == list(map(wrapper.extract, pages))


def test_a_plural_field_leaves_another_fields_node_alone(books, page):
    pages = [page(f"<ul><li>{one['author']}</li><li>{one['publisher']}</li></ul>") for one in books]
    samples = [
        Sample(shown, {"authors": one["author"], "publisher": one["publisher"]})
        for shown, one in zip(pages[:4], books, strict=False)
    ]
    assert induce(samples).wrapper.extract(pages[6])["authors"] == [books[6]["author"]]


@pytest.mark.parametrize("price", ["{}<sup>€{}</sup>", "{}€{}", "{}€<sup>{}</sup>"])
def test_a_euro_sign_may_stand_for_the_point(books, page, price):
    pages = [page(f"<p>{price.format(*one['price'].split('.'))}</p>") for one in books]
    samples = [Sample(pages[at], {"price": books[at]["price"]}) for at in range(3)]
    assert induce(samples).wrapper.extract(pages[9]) == {"price": "68.50"}


def test_rules_hold_no_count_from_the_basket_and_no_invented_label(books, page):
    def shown(one):
        return page(f"<p>0 Items</p><p>{one['title']}</p><p>Starring: {links(one['authors'])}</p>")

    samples = [Sample(shown(one), {"title": one["title"], "cast": one["authors"]}) for one in books]
    fields = induce(samples).wrapper.fields
    rules = " ".join(str(rule) for name in ("title", "cast") for rule in fields[name].rules)
    assert "'Starring:'" in rules
    assert "Items" not in rules
    assert "Starrings" not in rules


@pytest.mark.parametrize("name", ["sku", "product code", "part_number"])
@pytest.mark.parametrize("code", ["MUG-01", "12-345", "002.937.72"])
def test_a_code_is_read_as_written_after_samples_of_digits(learn, page, name, code):
    learned, _ = learn("<p class='code'>7{pages}</p>", {name: lambda book: f"7{book['pages']}"})
    assert learned.wrapper.extract(page(f"<p class='code'>{code}</p>")) == {name: code}


def test_a_price_beside_the_author_is_no_second_author(learn):
    template = "<article><div>{author}</div><div>RRP £99.99 £{price}</div></article>"
    _, records = learn(template, {"authors": lambda book: book["author"]})
    assert records[9] == {"authors": ["Vera Kovac"]}


@pytest.mark.parametrize("names", [["price"], ["list_price"], ["price", "list_price"]])
@pytest.mark.parametrize(
    "template",
    [
        "<p><del class='a'>£{}</del> <span>£{}</span></p>",
        "<p><b id='a' style='text-decoration: line-through'>£{}</b> <span>£{}</span></p>",
        "<p><span class='price-old'>£{}</span></p><p><b>£{}</b></p>",
        "<p>UVP: <b id='a'>{} €</b></p><p>Bei uns: <b>{} €</b></p>",
        "<p id='a'>Was £{}</p><p class='b'>Now £{}</p>",
        "<dl><dt>List price<dd>£{}<dt>Our price<dd itemprop='price'>£{}</dl>",
    ],
)
def test_two_prices_that_are_equal_on_all_samples_are_told_apart(books, page, template, names):
    prices = [book["price"] for book in books[:4]]
    samples = [Sample(page(template.format(one, one)), dict.fromkeys(names, one)) for one in prices]
    record = induce(samples).wrapper.extract(page(template.format("20.00", "15.00")))
    assert record == {name: {"price": "15.00", "list_price": "20.00"}[name] for name in names}
