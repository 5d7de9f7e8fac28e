import json

import pytest

from tests.shops import (
    Shop,
    book,
    by_isbn,
    card_design,
    isbns,
    outcomes,
    table_design,
    write_samples,
)


@pytest.fixture
def shop():
    return Shop(size=70)


@pytest.fixture
def crawl(wrapsmith, serve, shop):
    """Looks books up in a shop that an earlier run has learned."""
    site = serve(shop)

    def crawl(numbers, **options):
        return wrapsmith.crawl("bookstore", isbns=isbns(numbers), site=site.url, **options)

    crawl(range(15))
    return crawl


def saved(wrapsmith, name):
    return next(wrapsmith.folder.glob(".wrapsmith/sites/*")) / f"books-{name}.json"


@pytest.mark.parametrize("numbers", [range(15), range(30, 45), range(1)])
def test_a_redesign_between_runs_is_repaired(wrapsmith, shop, crawl, numbers):
    before = saved(wrapsmith, "wrapper").read_text()
    shop.design = card_design
    shop.books = [one | {"price": round(one["price"] + 1, 2)} for one in shop.books]
    result = crawl(numbers)
    assert by_isbn(result.items) == [shop.books[number] for number in numbers]
    assert "learned again" in result.stderr
    assert saved(wrapsmith, "wrapper.previous").read_text() == before


def test_a_redesign_during_a_run_is_repaired(wrapsmith, serve, shop):
    site = serve(shop)
    shop.design = lambda one: (table_design if len(site.asked) < 90 else card_design)(one)
    result = wrapsmith.crawl("bookstore", isbns=isbns(range(70)), site=site.url)
    assert by_isbn(result.items) == shop.books
    assert "learned again" in result.stderr


def test_values_that_trade_places_are_noticed_with_no_field_blank(wrapsmith, serve):
    order = ["author", "publisher"]

    def design(one):
        return f"<h1>{one['title']}</h1><p>ISBN {one['isbn13']}</p><ul>" + "".join(
            f"<li>{one[name]}</li>" for name in order
        )

    site = serve(Shop(design=design))
    rows = [{name: book(n)[name] for name in ("isbn13", "title", *order)} for n in range(6)]
    job = {"site": site.url, "samples": write_samples(wrapsmith.folder, rows)}
    wrapsmith.crawl("bookstore", isbns=isbns(range(10)), **job)
    order.reverse()
    [item] = wrapsmith.crawl("bookstore", isbns=isbns([20]), **job).items
    assert (item["author"], item["publisher"]) == (book(20)["author"], book(20)["publisher"])


def test_new_prices_and_one_corrected_title_are_no_redesign(wrapsmith, shop, crawl):
    before = saved(wrapsmith, "wrapper").read_text()
    shop.books = [one | {"price": round(one["price"] + 2, 2)} for one in shop.books]
    shop.books[4] |= {"title": "Something Else Entirely"}
    result = crawl(range(15))
    assert by_isbn(result.items) == shop.books[:15]
    assert saved(wrapsmith, "wrapper").read_text() == before


def test_an_edited_wrapper_wins_and_is_never_overwritten(wrapsmith, shop, crawl):
    path = saved(wrapsmith, "wrapper")
    wrapper = json.loads(path.read_text())
    wrapper["fields"]["shop"] = {"xpath": "//header/a"}
    path.write_text(edited := json.dumps(wrapper))
    assert {item["shop"] for item in crawl(range(3)).items} == {"Test Books"}
    shop.design = card_design
    result = crawl(range(15))
    assert by_isbn(result.items) == shop.books[:15]
    assert path.read_text() == edited
    assert saved(wrapsmith, "wrapper.proposed").name in result.stderr


def test_a_broken_edit_is_reported(wrapsmith, crawl):
    saved(wrapsmith, "wrapper").write_text("{")
    assert "books-wrapper.json" in crawl(range(3), status=2).stderr


def test_a_rule_that_fails_on_a_page_stops_the_crawl_and_fails_no_input(wrapsmith, crawl):
    path = saved(wrapsmith, "wrapper")
    wrapper = json.loads(path.read_text())
    wrapper["fields"]["title"] = "//h1[contains(.)]"
    path.write_text(json.dumps(wrapper))
    assert crawl(range(6), status=2).stderr.count("'title' is broken") == 1
    assert set(outcomes(wrapsmith).values()) == {"pending"}


def test_a_new_list_price_is_passed_over_and_a_lost_field_is_reported(shop, crawl):
    def design(one):
        old = f'</h1><p class="price">RRP £{one["price"] + 5:.2f}</p>'
        return table_design(one).replace("</h1>", old)

    shop.design = design
    assert by_isbn(crawl(range(20, 30)).items) == shop.books[20:30]
    shop.books = [one | {"publisher": ""} for one in shop.books]
    assert crawl(range(30)).stderr.count("no longer show publisher") == 1


def test_a_search_that_moved_is_found_again(wrapsmith, shop, crawl):
    shop.search_path, shop.spelling = "/find", "isbn10"
    result = crawl(range(20, 40))
    assert by_isbn(result.items) == shop.books[20:40]
    assert "/find" in saved(wrapsmith, "search").read_text()
    assert "stopped working" in result.stderr


def test_a_search_that_finds_nothing_any_more_is_a_failure(wrapsmith, shop, crawl):
    shop.matching = lambda query: []
    crawl(range(20, 23), status=1)
    assert set(outcomes(wrapsmith).values()) == {"failed"}


def test_a_lookup_wrapper_is_repaired_from_its_records(wrapsmith, serve, shop):
    columns = ("title", "author", "year")
    rows = [{name: one[name] for name in columns} for one in shop.books]
    job = {"site": serve(shop).url, "samples": write_samples(wrapsmith.folder, rows[:4])}
    wrapsmith.crawl("lookup", queries=",".join(row["title"] for row in rows[:10]), **job)
    shop.design = card_design
    [item] = wrapsmith.crawl("lookup", queries=rows[30]["title"], **job).items
    assert [item[name] for name in columns] == [str(rows[30][name]) for name in columns]


def test_a_lone_sale_or_missing_price_is_not_misread(shop, crawl):
    def design(one):
        html = table_design(one)
        if one == book(31):
            html = html.replace("</p>", '</p><p class="special">Sale price: £1.50</p>')
        if one == book(33):
            html = html.replace(f'<p class="price">£{one["price"]:.2f}</p>', "")
        return f'{html}<h2>You may also like</h2><p class="price">£77.00</p>'

    shop.design = design
    prices = [item["price"] for item in by_isbn(crawl(range(30, 34)).items)]
    assert prices == [book(30)["price"], 1.5, book(32)["price"], None]
