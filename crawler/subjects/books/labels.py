"""What shops call a book's fields, in the main European languages and Japanese."""

import re
from functools import lru_cache

from crawler.documents.node_text import fold

# Each text is one field's labels. The first of two texts outranks the second on a page with both.
_LABELS = {
    "isbn13": (
        """isbn, isbn13, isbn 13, isbn10, isbn 10, ean, ean13, ean 13, gtin, gtin13, gtin 13,
        isbn ean, ean isbn, isbn gtin, ean upc, upc ean, isbn issn, isbn 13 ean, isbn number,
        isbn nr, isbn nummer, isbn code, code isbn, code ean, ean code, codice isbn, codice ean,
        código isbn, kod ean, numer isbn, isbnコード, jan, janコード, isbn jan, isbn janコード""",
        """upc, sku, barcode, product code, item number, reference, artikelnummer, artikel nr,
        bestellnummer, référence, code barre, code barres, referencia, código de barras,
        riferimento, kod kreskowy, штрихкод, артикул, varenummer, 商品コード""",
    ),
    "title": (
        """title, book title, full title, titel, buchtitel, titre, título, títol, titolo, tytuł,
        название, наименование, заглавие, назва, název, tittel, nimeke, cím, titlu, τίτλος,
        書名, タイトル, 書籍名, 商品名""",
    ),
    "authors": (
        """author, authors, written by, autor, autoren, autorin, autorinnen, autor in, autor en,
        autor innen, verfasser, auteur, auteurs, autrice, auteure, autores, autora, autor a,
        autor es, autoría, autore, autori, autore i, schrijver, autorzy, autorka, автор, авторы,
        автори, författare, forfatter, forfattere, kirjailija, kirjoittaja, tekijä, tekijät,
        szerző, συγγραφέας, 著者, 著者名, 作者, 著""",
        "by, von, writer, creator, contributor, contributors, person, personen",
    ),
    "publisher": (
        """publisher, publishers, published by, publisher name, publishing house, verlag, éditeur,
        éditeurs, maison d édition, editorial, editora, editore, casa editrice, uitgever,
        uitgeverij, hoofduitgeverij, wydawca, wydawnictwo, издательство, издатель, видавництво,
        förlag, forlag, kustantaja, nakladatel, nakladatelství, vydavatel, kiadó, editura, εκδότης,
        εκδόσεις, 出版社, 出版社名, 出版者, 発行元, 発行所""",
        "imprint, éditions, sello, brand, manufacturer, hersteller, marque, marca, merk, 発売元",
    ),
    "year": (
        """publication date, date of publication, published, date published, published on,
        publish date, published date, pub date, publication year, year published, release date,
        year of publication, released, on sale, on sale date, erscheinungsdatum, erschienen,
        erscheinungsjahr, erscheinungstermin, erschienen am, veröffentlicht, date de parution,
        parution, paru le, date de publication, année de parution, date de sortie, año de edición,
        fecha de publicación, fecha de edición, año de publicación, fecha de lanzamiento,
        data di pubblicazione, anno di pubblicazione, anno edizione, anno di edizione,
        data di uscita, pubblicazione, pubblicato, ano de edição, data de publicação,
        data de lançamento, verschijningsdatum, publicatiedatum, verschenen, jaar van uitgave,
        rok wydania, data wydania, data premiery, год издания, год выпуска, дата выхода,
        рік видання, utgivningsdatum, utgivningsår, utgiven, utgivelsesår, utgivelsesdato, utgitt,
        udgivelsesdato, udgivelsesår, udgivet, julkaisuvuosi, ilmestymisvuosi, julkaistu,
        rok vydání, kiadás éve, 発売日, 発行日, 出版年, 出版年月, 出版年月日, 発行年月, 発行年月日,
        刊行日, 発行年""",
        """year, date, copyright, jahr, année, año, anno, ano, jaar, rok, год, år, vuosi,
        publication, publication details, publication information, first published""",
    ),
    "pages": (
        """pages, page count, number of pages, no of pages, num pages, total pages, print length,
        pagination, seiten, seitenzahl, seitenanzahl, anzahl seiten, nombre de pages, nb de pages,
        páginas, número de páginas, no de páginas, n de páginas, no páginas, núm de páginas,
        pagine, numero di pagine, numero pagine, pagina s, aantal pagina s, bladzijden,
        aantal bladzijden, liczba stron, ilość stron, stron, strony, страниц, страницы,
        количество страниц, кол во страниц, кількість сторінок, sidor, antal sidor, sider,
        antall sider, antal sider, sideantal, sidetal, sivumäärä, sivuja, počet stran, oldalszám,
        σελίδες, ページ数, 頁数, ページ""",
        """extent, length, umfang, omvang, объем, omfång, description, physical description,
        description matérielle, descripción física, descrizione fisica""",
    ),
    "format": (
        """binding, cover type, book format, einband, einbandart, bindung, reliure, encuadernación,
        encadernação, rilegatura, legatura, bindwijze, uitvoering, oprawa, okładka, rodzaj oprawy,
        переплет, переплёт, тип обложки, обложка, bandtyp, innbinding, indbinding, sidosasu,
        vazba, 装丁, 製本, 発行形態""",
        "format, formato, formaat, формат, produktform, ausgabe, cover, edition, 判型, 形態",
    ),
    "availability": (
        """availability, stock, stock status, verfügbarkeit, lieferbarkeit, lieferstatus,
        disponibilité, disponibilidad, disponibilidade, disponibilità, beschikbaarheid, voorraad,
        dostępność, наличие, lagerstatus, tillgänglighet, saatavuus, dostupnost, 在庫, 在庫状況""",
        "status",
    ),
}

_FIELDS = {
    fold(label): (field, rank)
    for field, ranks in _LABELS.items()
    for rank, labels in enumerate(ranks)
    for label in labels.split(",")
}
_PLURAL = re.compile(r"\((?:s|e|es|en|n|i|in|zy|er|ы)\)")
# Words that leave a label's meaning as it is: "Book Author", "Nom de l'éditeur".
_FILLER = re.compile(
    r"^(?:book|main|primary|product|name of|nom de l|nombre del?) "
    r"| (?:names?|principale?|du livre|del libro)$"
)
# A word for a time with one for publishing, in any order: "Publishing Year", "Année d'édition".
_TIME = re.compile(r"\b(?:year|date|annee|ann?o|fecha|data)\b|jahr|jaar|datum")
_PUBLISHING = re.compile(r"publi[csk]|\bedi[tcz]|release|erschein|veroffentlich|uitg[ai]|parution")


@lru_cache(maxsize=4096)
def field_named(label: str) -> tuple[str, int] | None:
    """The field that a label names, and its rank: 0 for a plain name, 1 for a vaguer one."""
    text = _PLURAL.sub("", label.lower().replace("（", "(").replace("）", ")"))
    words = fold(text)
    if named := _FIELDS.get(words):
        return named
    # Of a row for several things, such as "Umfang/Format", the first comes first.
    first = fold(re.split("[/／]", text)[0])
    if named := _FIELDS.get(_FILLER.sub("", first)):
        return named[0], 1
    is_date = _TIME.search(words) and _PUBLISHING.search(words) and not re.search(r"\d", words)
    return ("year", 1) if is_date and len(words.split()) <= 4 else None
