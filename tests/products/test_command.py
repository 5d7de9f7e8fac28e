import csv
import json

from crawler.io.inputs.pages import MAX_PAGE_BYTES
from tests.products.pages import ENGINES, PAPERBACK, WITH_VARIANTS, page


def test_every_page_gets_a_row_and_a_bad_one_says_why(wrapsmith):
    pages = {
        "a": page(ENGINES["magento"]).html.encode(),
        "b": b"",
        "c": b"%PDF-1.7\0",
        "d": b"<h1>About us</h1><p>We like kettles.</p>",
        "e": b"<p>" + b"x" * MAX_PAGE_BYTES,
        "f": page(ENGINES["shopware"])
        .html.encode("cp1252")
        .replace(b"<title>", b'<meta charset="cp1252"><title>'),
    }
    (wrapsmith.folder / "pages").mkdir()
    for name, body in pages.items():
        (wrapsmith.folder / f"pages/{name}.html").write_bytes(body)
    done = wrapsmith("read", "pages", "-O", "out.csv")
    with (wrapsmith.folder / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["price"], row["currency"]) for row in rows] == [
        ("24.00", "USD"),
        *[("", "")] * 4,
        ("24.00", "EUR"),
    ]
    reasons = ["is empty", "not an HTML page", "not a product's page", "limit"]
    assert all(reason in row["error"] for reason, row in zip(reasons, rows[1:5], strict=True))
    confidence = json.loads(rows[0]["confidence"])
    assert confidence["price"] > 0.9
    assert confidence["brand"] == 0
    assert "Read 2 pages to out.csv." in done.stderr


def test_a_book_and_a_variant(wrapsmith):
    (wrapsmith.folder / "book.html").write_text(page(f"<p>by Ann Lee<p>ISBN: {PAPERBACK}").html)
    (wrapsmith.folder / "sizes.html").write_text(page(WITH_VARIANTS["offers"]).html, "utf-8")
    (book,) = wrapsmith.rows("read", "book.html", "--as", "book")
    assert (book["page"], book["author"], book["isbn10"]) == ("book.html", "Ann Lee", "0306406152")
    other, large = wrapsmith.rows("read", "book.html", "sizes.html", "--code", "HK-L")
    assert (other["error"], large["price"]) == ("The page is not about HK-L.", 32)
    assert [(one["variant"], one["price"]) for one in large["offers"]] == [
        ("HK-S", 24),
        ("HK-L", 32),
    ]


def test_a_missing_file_is_an_error(wrapsmith):
    assert "nowhere.html" in wrapsmith("read", "nowhere.html", status=2).stderr
