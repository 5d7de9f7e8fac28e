"""What catalogues and shops call the columns of a table. All names are in snake case."""

import re
from collections.abc import Collection, Mapping, Sequence

_NUMBER = r"(?:_?(?:code|no|nr|number|nummer|id)s?)"
_BOOKKEEPING = frozenset({"query", "site", "url", "fetched_at"})

ISBN_NAMES = re.compile(
    r"(?:(?:book|item|print|primary|product|code)_)?(?:e?_?isbn|ean|gtin)(?:_?1[03])?s?"
    r"(?:_(?:code|ean|isbn|issn|list|no|nr|numbers?|nummer|uid))?"
)
BARCODE_NAMES = re.compile(
    r"(?:(?:product|variant|item)_)?"
    rf"(?:(?:gtin|ean|upc|jan)(?:_?(?:8|1[234]|a|ean|upc))?s?|bar_?codes?){_NUMBER}?"
    rf"|{ISBN_NAMES.pattern}"
)
PART_NUMBER_NAMES = re.compile(rf"mpns?|(?:manufacturers?_|mfr_)?(?:part|model){_NUMBER}?")
SKU_NAMES = re.compile(
    r"codes?|keys?|(?:(?:product|variant|item)_)?skus?|r[eé]f(?:[eé]rence|erencia)?|c[oó]digo"
    rf"|codice|(?:product|item|stock|art|article|artikel|catalog(?:ue)?){_NUMBER}"
)
PAGE_NAMES = re.compile(r"(?:product_|page_)?(?:urls?|links?|address(?:es)?)")

# Each field of a record, with the names of its column, best first.
FIELD_NAMES = {
    "title": "title book_title titel titre título titulo titolo tytuł 書名 タイトル",
    "author": "author primary_author author_name book_author autor autor_in auteur autore 著者",
    "authors": "authors author_s creators autoren auteurs autores autori",
    "publisher": "publisher publishers publisher_name verlag éditeur editeur editorial editore "
    "editora uitgever wydawnictwo 出版社",
    "year": "year year_published publication_year year_of_publication published_year pub_year "
    "publication_date date_published published_date publish_date pub_date pubdate published "
    "erscheinungsjahr jahr année annee año anno ano jaar 出版年",
    "pages": "number_of_pages num_pages no_of_pages page_count pagecount pages seiten seitenzahl "
    "páginas paginas pagine ページ数",
    "price": "price preis prix precio prezzo preço prijs 価格",
    "currency": "currency",
    "availability": "availability",
    "format": "format binding einband",
}


def field_columns(names: Sequence[str], fields: Mapping[str, str]) -> dict[str, int]:
    """Return the position of the column of each of these fields that the table has."""
    found = {}
    for field, known in fields.items():
        if name := next((name for name in known.split() if name in names), None):
            found[field] = names.index(name)
    return found


def bookkeeping_columns(names: Collection[str]) -> set[str]:
    """If the table is one of our own feeds, return the columns that describe the crawl."""
    if not _BOOKKEEPING.issubset(names):
        return set()
    return {name for name in names if name in _BOOKKEEPING or name.startswith("input_")}
