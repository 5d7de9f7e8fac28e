"""A small store of pages and books, filled through the store's own functions."""

import itertools

from crawler.search.queries.index_source import ask_index
from crawler.search.ranking import search
from crawler.store.listings import FetchInfo, Listings
from crawler.store.pages import Pages, StoredPage

SITE = "http://pages.test"
TEXTS = {
    "Mercury (planet)": "Mercury is the planet whose orbit is closest to the sun. A telescope "
    "shows craters on Mercury, and the orbit of this planet is short.",
    "Mercury (element)": "Mercury is a liquid metal. Each atom of mercury is heavy, and acid "
    "turns the metal into a salt, a poisonous compound.",
    "Transits": "When the orbit of a planet such as Mercury crosses the sun, use a telescope.",
    "Amalgams": "A compound of mercury and another metal, which acid attacks atom by atom.",
    "Observatories": "An astronomer points a telescope at a planet to chart its orbit.",
    "Comets": "Every astronomer knows that the orbit of a comet takes it round the sun.",
    "Laboratories": "A chemist dissolves a metal in acid and weighs the compound.",
    "Reactions": "To a chemist, a salt is a compound in which an atom of metal is charged.",
    "Baking": "Knead the dough, let the yeast work and heat the oven.",
    "Sailing": "Trim the sails and watch the tide before leaving harbour.",
}

_clock = itertools.count(1_700_000_000)


def url_of(title):
    return f"{SITE}/{title.replace(' ', '_')}"


def save_page(store, title, text, **changes):
    url = changes.get("url", url_of(title))
    about = {"site": "pages.test", "run": 1, "score": 0.5, "keywords": [], "depth": 0}
    fetch = {"digest": text, "size": len(text), "fetched_at": next(_clock)}
    row = {"key": url, "url": url, "title": title, "text": text, **about, **fetch}
    Pages(store).save(StoredPage(**row | changes))


def save_pages(store, texts=TEXTS):
    for title, text in texts.items():
        save_page(store, title, text)


def save_record(store, site, key, subject="products", **fields):
    data = {"site": site, "url": f"http://{site}/item/{key}", **fields}
    Listings(store, site, subject).save(data, FetchInfo(next(_clock), 100), asked=key)


def answer(store, query, profile=None, limit=20, **options):
    return ask_index(store, lambda index: search(index, query, profile, limit=limit, **options))


def titles(store, query, profile=None, limit=20):
    return [result.entry.title for result in answer(store, query, profile, limit).results]
