"""A bookshop whose design and habits a test can change while it runs."""

import csv
from dataclasses import dataclass, field
from html import escape

from crawler.text.codes import isbn_spellings
from crawler.text.money import with_json_numbers
from tests.serving import redirect

ADJECTIVES = ["Quiet", "Salt", "Paper", "Winter", "Copper", "Hollow", "Last", "Green", "Borrowed"]
NOUNS = ["Harbour", "Orchard", "Lantern", "Engine", "Archive", "Meridian", "Ferry", "Almanac"]
GIVEN_NAMES = ["Ada", "Bruno", "Carmen", "Dmitri", "Elin", "Farid", "Greta"]
SURNAMES = ["Okafor", "Lindqvist", "Moreau", "Tanaka", "Whitlock", "Ferreira"]
PUBLISHERS = ["Heron Press", "Zebra", "Northlight Books", "Tern & Sons", "Millrace"]


def isbn(number):
    body = f"97818{number:07d}"
    return body + str(-sum(int(d) * (3 if i % 2 else 1) for i, d in enumerate(body)) % 10)


def book(number):
    volume = f" {number // 72 + 1}" if number >= 72 else ""
    return {
        "isbn13": isbn(number),
        "title": f"The {ADJECTIVES[number % 9]} {NOUNS[number % 8]}{volume}",
        "author": f"{GIVEN_NAMES[number % 7]} {SURNAMES[number % 6]}",
        "publisher": PUBLISHERS[number % 5],
        "year": 1970 + number * 7 % 53,
        "pages": 120 + number * 37 % 600,
        "price": round(5.49 + number * 3 % 20, 2),
    }


def isbns(numbers):
    return ",".join(map(isbn, numbers))


def facts(record):
    return with_json_numbers({name: record[name] for name in book(0)})


def table_design(one):
    labels = {"Author": "author", "Publisher": "publisher", "Year": "year", "ISBN": "isbn13"}
    rows = "".join(
        f"<tr><th>{label}</th><td>{escape(str(one[name]))}</td></tr>"
        for label, name in labels.items()
        if one[name]
    )
    return (
        f'<article class="product"><h1>{escape(one["title"])}</h1>'
        f'<p class="price">£{one["price"]:.2f}</p>'
        f"<table>{rows}<tr><th>Length</th><td>{one['pages']} pages</td></tr></table></article>"
    )


def card_design(one):
    return (
        f'<section id="item"><h2 class="name">{escape(one["title"])}</h2>'
        f'<div class="who">by <a href="/people">{one["author"]}</a></div>'
        f'<span class="amount">£{one["price"]:.2f}</span><ul class="specs">'
        f"<li><b>EAN:</b> {one['isbn13']}</li><li><b>Pages:</b> {one['pages']}</li>"
        f"<li><b>Published by:</b> {escape(one['publisher'])}</li>"
        f"<li><b>Published:</b> {one['year']}</li></ul></section>"
    )


@dataclass
class Shop:
    size: int = 40
    design: object = table_design
    search_path: str = "/search"
    spelling: str = "isbn13"
    isbn_in_url: bool = False
    redirects_single_hits: bool = False
    page_size: int = 5
    books: list = field(default_factory=list)

    def __post_init__(self):
        self.books = self.books or [book(number) for number in range(self.size)]

    def __call__(self, asked):
        if asked.path == "/":
            return self.framed("Welcome", "<h1>Welcome</h1>")
        if asked.path == self.search_path:
            fields = asked.fields()
            return self.results(fields.get("q", ""), int(fields.get("page", 1)))
        if asked.path.startswith("/book/"):
            for one in self.books:
                if asked.path == self.path_of(one):
                    return self.framed(one["title"], self.design(one))
        return None

    def path_of(self, one):
        return f"/book/{one['isbn13'] if self.isbn_in_url else one['isbn13'][::-1][1:8]}"

    def form(self):
        return (
            f'<form action="{self.search_path}" role="search">'
            '<input type="search" name="q"><button>Search</button></form>'
        )

    def links(self, books):
        return "".join(
            f'<li><h3><a href="{self.path_of(one)}">{escape(one["title"])}</a></h3></li>'
            for one in books
        )

    def framed(self, title, content):
        return (
            f"<!doctype html><title>{escape(title)} | Test Books</title>"
            f'<header><a href="/">Test Books</a>{self.form()}</header><main>{content}</main>'
            f"<aside><h2>Bestsellers</h2><ul>{self.links(self.books[:3])}</ul></aside>"
            '<footer><form method="post" action="/newsletter"><input type="email" name="email">'
            "<button>Subscribe</button></form></footer>"
        )

    def matching(self, query):
        if query[:1].isdigit():
            return [one for one in self.books if query == self.spelled(one)]
        return [
            one for one in self.books if query.lower() in f"{one['title']} {one['author']}".lower()
        ]

    def spelled(self, one):
        return (
            one["isbn13"]
            if self.spelling == "isbn13"
            else isbn_spellings(one["isbn13"]).get(self.spelling)
        )

    def results(self, query, number=1):
        found = self.matching(query)
        if self.redirects_single_hits and len(found) == 1:
            return redirect(self.path_of(found[0]))
        shown = found[(number - 1) * self.page_size : number * self.page_size]
        listing = f'<ol class="results">{self.links(shown)}</ol>'
        if not found:
            listing = f"<p>No results for {escape(query)}.</p>"
        return self.framed(
            "Search results",
            f"<h1>Results for {escape(query)}</h1>{listing}{self.pager(query, number, len(found))}",
        )

    def pager(self, query, number, count):
        if number * self.page_size >= count:
            return ""
        return f'<a rel="next" href="{self.search_path}?q={query}&amp;page={number + 1}">Next</a>'


def write_samples(folder, rows, name="samples.csv"):
    with (folder / name).open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


def outcomes(wrapsmith):
    return {row["query"]: row["outcome"] for row in wrapsmith.rows("export", "outcomes")}


def by_isbn(items):
    return sorted(map(facts, items), key=lambda one: one["isbn13"])


CAPTCHA = (
    "<title>Just a moment...</title><h1>Please verify that you are a human</h1>"
    '<form method="post"><div class="g-recaptcha"></div><a href="/help">Help</a></form>'
)
