"""A floor under the accuracy, on shops whose pages vary the way real ones do."""

import json
import random

import pytest

from crawler.documents.page import Page
from crawler.extraction.induction.learner import induce
from crawler.extraction.target import Sample

FIELDS = ("title", "author", "publisher", "year", "pages", "price", "isbn")
LABELS = {"publisher": "Imprint", "year": "Released", "pages": "Extent", "isbn": "EAN"}
ROWS = {
    "table": ("<table>{}</table>", "<tr><td>{}</td><td>{}</td></tr>"),
    "list": ("<ul class='facts'>{}</ul>", "<li><strong>{}</strong>: {}</li>"),
    "lines": ("<p>{}</p>", "{}: {}<br>"),
    "cards": ("<div class='grid gap-4'>{}</div>", "<div class='p-2'><h4>{}</h4><p>{}</p></div>"),
}


def shop_page(layout, book, shelf, chance):
    """With optional rows, a banner, a sale and other books before and after the item."""
    truth = {name: book[name] for name in FIELDS}
    if chance.random() < 0.25:
        truth[chance.choice(["publisher", "pages"])] = None
    shown = {**truth, "year": f"May {book['year']}"}
    rows = [(label, shown[name]) for name, label in LABELS.items() if shown[name]]
    rows.insert(chance.randrange(3), ("Weight", f"{chance.randrange(90, 900)} g"))
    frame, row = ROWS[layout]
    others = [
        f"<div><h2>{b['title']}</h2><a>{b['author']}</a> <b class='price'>${b['price']}</b></div>"
        for b in chance.sample(shelf, 4)
    ]
    data = json.dumps({"@type": "Book", "name": book["title"]}) if layout == "cards" else "{}"
    html = f"""<title>{book["title"]} - Shop</title>
        <script type="application/ld+json">{data}</script>
        {"<div><p>Free delivery until 2030</p></div>" * chance.randrange(2)}
        <div class="best">{"".join(others[:2])}</div>
        <div class="item" id="item-{book["isbn"]}"><h2>{book["title"]}</h2>
        <p>by {" and ".join(f"<a>{name}</a>" for name in book["authors"])}</p>
        <p>{"<s>$99.00</s>" * chance.randrange(2)}<b class="price">${book["price"]}</b></p>
        {frame.format("".join(row.format(*cells) for cells in rows))}</div>
        <div class="related">{"".join(others[2:])}</div>"""
    return Page("https://shop.example/", html), truth


@pytest.mark.parametrize(("count", "wrong", "floor"), [(1, 0, 0.95), (3, 0, 0.99), (5, 1, 0.99)])
def test_accuracy_stays_above_the_floor(books, count, wrong, floor):
    right = answered = expected = 0
    for layout in ROWS:
        for seed in range(3):
            chance = random.Random(f"{layout} {seed}")
            shelf = chance.sample(books, len(books))
            pages = [shop_page(layout, book, books, chance) for book in shelf * 2]
            rows = [pages[9][1]] * wrong + [truth for _, truth in pages[wrong:count]]
            given = [{name: value for name, value in row.items() if value} for row in rows]
            wrapper = induce(map(Sample, (page for page, _ in pages), given)).wrapper
            for page, truth in pages[count:]:
                record = wrapper.extract(page)
                for name in set().union(*given):
                    right += truth[name] is not None and record.get(name) == truth[name]
                    answered += record.get(name) is not None
                    expected += truth[name] is not None
    assert 2 * right / (answered + expected) >= floor
