"""A small catalogue, and a way to learn from its first pages and read the rest."""

import pytest
from stdnum import ean

from crawler.documents.page import Page
from crawler.extraction.induction.learner import induce
from crawler.extraction.target import Sample

_BOOKS = [
    ("The Salt Orchard", ["Mira Okafor"], "Heron Press", 2011, 345, "12.50"),
    ("Winter Arithmetic", ["Tomas Lind", "Ada Voss"], "Northlight", 1998, 212, "8.99"),
    ("A Map of Small Rivers", ["José Ibáñez"], "Tern & Gull", 2020, 1024, "31.00"),
    ("Nine Lanterns", ["Priya Raman"], "Quarry Press", 2005, 96, "5.25"),
    ("Glass Harvest", ["Ines Duarte", "Karl Moen", "Lu Wen"], "Foxglove", 2017, 480, "19.95"),
    ("What the Tide Kept", ["Noor Haddad"], "Ember Press", 1987, 158, "7.40"),
    ("Copper Psalms", ["Owen Pryce"], "Lantern House", 2023, 277, "22.10"),
    ("Letters to a Lighthouse", ["Sana Ito", "Bo Ek"], "Marram", 2001, 634, "14.75"),
    ("The Last Cartographer", ["Eli Brandt"], "Northlight", 2014, 301, "9.05"),
    ("Moth Season", ["Vera Kovac"], "Heron Press", 1993, 189, "68.50"),
]


@pytest.fixture
def books():
    return [
        {
            "title": title,
            "author": authors[0],
            "authors": authors,
            "publisher": publisher,
            "year": str(year),
            "pages": str(pages),
            "price": price,
            "isbn": (stem := f"978190{at * 104729 + 11:06}") + ean.calc_check_digit(stem),
            "at": at,
        }
        for at, (title, authors, publisher, year, pages, price) in enumerate(_BOOKS)
    ]


@pytest.fixture
def page():
    def build(body, url="https://shop.example/item/"):
        return Page(
            url,
            "<html><body><nav><a href='/'>Home</a> <a href='/cart'>Basket</a></nav>"
            f"<main>{body}</main><footer>© 2011 Example Shop</footer></body></html>",
        )

    return build


@pytest.fixture
def learn(books, page):
    """`template` is a format string or a function of a book. `fields` are names or functions."""

    def run(template, fields, count=3, **options):
        pages = [page(template(b) if callable(template) else template.format(**b)) for b in books]
        if not isinstance(fields, dict):
            fields = {name: lambda book, name=name: book[name] for name in fields.split()}
        samples = [
            Sample(one, {name: value(book) for name, value in fields.items()})
            for one, book in zip(pages[:count], books, strict=False)
        ]
        learned = induce(samples, **options)
        return learned, [learned.wrapper.extract(one) for one in pages]

    return run
