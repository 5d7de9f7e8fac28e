"""`scrapy crawl products`, and what a look-up does to its feed, from the command line."""

from html import escape

from crawler.text.codes import check_digit
from tests.serving import Reply, redirect
from tests.shops import Shop, by_isbn, isbns, outcomes, write_samples

THINGS = ["Kettle", "Lamp", "Teapot", "Doormat", "Whisk", "Apron", "Colander", "Trivet"]


def thing(number):
    stem = f"0360002{number:04d}"
    return {
        "title": f"{['Enamel', 'Copper', 'Linen'][number % 3]} {THINGS[number % 8]}",
        "gtin": stem + check_digit(stem),
        "sku": f"HW-{number + 100}",
        "price": round(4.25 + 3 * number, 2),
    }


def hardware_shop(asked):
    things = [thing(number) for number in range(12)]
    query = asked.fields().get("q", "")
    if asked.path.startswith("/item/") and int(asked.path[6:]) < len(things):
        one = things[int(asked.path[6:])]
        content = (
            f'<h1>{one["title"]}</h1><p class="price">${one["price"]:.2f}</p>'
            "<button>Add to cart</button>"
            f"<dl><dt>SKU</dt><dd>{one['sku']}</dd><dt>UPC</dt><dd>{one['gtin']}</dd></dl>"
        )
    elif asked.path in ("/", "/find"):
        shown = [
            n for n, one in enumerate(things) if query.upper() in ("", one["sku"], one["gtin"])
        ]
        cards = "".join(
            f'<li><a href="/item/{n}">{things[n]["title"]}</a> ${things[n]["price"]:.2f}</li>'
            for n in shown
        )
        heading = f"Results for {escape(query)}" if query else "Hardware"
        content = f"<h1>{heading}</h1>" + (f"<ul>{cards}</ul>" if cards else "<p>No results.</p>")
    else:
        return {"/moved": redirect("/"), "/broken": "<h1>Database error</h1>"}.get(asked.path)
    form = '<form action="/find"><input type="search" name="q"></form>'
    return f"<title>Hardware</title><header>{form}</header><main>{content}</main>"


def essentials(item):
    return {name: item[name] for name in thing(0)}


def test_barcodes_and_skus_in_one_list(wrapsmith, serve):
    typed = [thing(0)["gtin"], thing(1)["gtin"][1:], "hw-102", f"00{thing(3)['gtin']}"]
    others = [thing(50)["gtin"], "HW-999", "3.60002E+10"]
    codes = ",".join([*typed, *others])
    result = wrapsmith.crawl("products", codes=codes, site=serve(hardware_shop).url)
    found = {item["query"]: essentials(item) for item in result.items}
    assert found == {query: thing(number) for number, query in enumerate(typed)}
    assert list(outcomes(wrapsmith).values())[4:] == ["not_found", "not_found", "invalid"]


def test_pages_that_the_user_knows_are_read_with_no_search(wrapsmith, serve):
    one, other = serve(hardware_shop), serve(hardware_shop)
    paths = ["/item/1", "/item/2", "/item/99", "/moved", "/broken"]
    urls = [*(one.url + path for path in paths), f"{other.url}/item/3"]
    rows = [{"url": url, "mine": number} for number, url in enumerate(urls)]
    result = wrapsmith.crawl("products", urls=write_samples(wrapsmith.folder, rows), status=1)
    found = {item["input_mine"]: essentials(item) for item in result.items}
    assert found == {"0": thing(1), "1": thing(2), "5": thing(3)}
    assert [row["outcome"] for row in wrapsmith.rows("export", "outcomes")] == [
        *("found", "found", "not_found", "mismatch", "failed", "found")
    ]
    assert "/find" not in one.paths + other.paths


def test_an_outage_in_a_second_run_leaves_the_feed_and_the_next_run_mends_it(wrapsmith, serve):
    shop, lasts = Shop(), [1000]
    down = Reply("<h1>Down for maintenance</h1>")
    site = serve(lambda asked: shop(asked) if len(site.asked) <= lasts[0] else down)
    job = {"isbns": isbns(range(40)), "site": site.url}
    wrapsmith.crawl("bookstore", **job)
    for answers in (0, 15):
        lasts[0] = len(site.asked) + answers
        result = wrapsmith.crawl("bookstore", **job, status=1)
        assert "feed.jsonl was not changed" in result.stderr
        assert by_isbn(result.items) == by_isbn(wrapsmith.rows("export", "records")) == shop.books
        assert set(outcomes(wrapsmith).values()) <= {"found", "failed"}
    lasts[0] = 10_000
    assert by_isbn(wrapsmith.crawl("bookstore", **job).items) == shop.books


def test_help_lists_a_spiders_arguments(wrapsmith):
    shown = wrapsmith("crawl", "products", "-h").stdout
    assert (
        shown.index("  codes ")
        < shown.index("  render=auto|always|never")
        < shown.index("  fresh=yes")
    )
    assert "isbns" not in shown
    assert "bookstore  Look up books" in wrapsmith("crawl", "-h").stdout
