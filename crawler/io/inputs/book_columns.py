"""What catalogues and shops call the columns of a table of books."""

import re
from collections.abc import Sequence

_ISBN = re.compile(
    r"(?:(?:book|item|print|primary|product|code)_)?(?:e?_?isbn|ean|gtin)(?:_?1[03])?s?"
    r"(?:_(?:code|ean|isbn|issn|list|no|nr|numbers?|nummer|uid))?"
)

# In snake case, best first.
_NAMES = {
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


def is_isbn_column(name: str) -> bool:
    return bool(_ISBN.fullmatch(name))


def field_columns(names: Sequence[str]) -> dict[str, int]:
    """For each record field that the table has, the position of its column."""
    found = {}
    for field, known in _NAMES.items():
        if name := next((name for name in known.split() if name in names), None):
            found[field] = names.index(name)
    return found
