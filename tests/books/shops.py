"""Invented books on pages in the styles of real shops, each with the traps of its kind."""

from html import escape
from typing import NamedTuple

from crawler.documents.page import Page
from crawler.text.codes import isbn_spellings


class Book(NamedTuple):
    isbn13: str
    title: str
    authors: list[str]
    publisher: str
    year: int
    pages: int
    price: float


BOOKS = [
    Book("9780804429573", "The Salt Road", ["Mira Holt", "Jon Ek"], "Heron Press", 2011, 345, 12.5),
    Book("9780306406157", "Winter Bees", ["Ada Quill"], "Larch & Sons", 1998, 212, 8.99),
    Book("9783161484100", "A Map of Small Rivers", ["Tom Adeyemi"], "Oxbow", 2020, 96, 24.0),
    Book(
        "9781861972712", "Glass Harbour", ["Lena Voss", "Per Alm"], "Tern Books", 2005, 1040, 68.5
    ),
    Book("9780520963535", "Nine Lanterns", ["Ruth Okafor"], "Heron Press", 2016, 288, 15.95),
    Book("9791090636071", "The Last Ferry", ["Ivo Marek"], "Quayside", 2023, 431, 19.9),
    Book("9780140449136", "Orchard Tales", ["Una Bell", "Kit Roe"], "Oxbow", 2003, 157, 7.25),
    Book("9780198526636", "Counting Crows Twice", ["Sam Iyer"], "Wick House", 1987, 503, 31.4),
]


class Shop(NamedTuple):
    host: str
    currency: str
    template: str

    def page(self, book, template=None):
        whole, cents = f"{book.price:.2f}".split(".")
        names = [escape(name) for name in book.authors]
        html = (template or self.template).format(
            isbn=book.isbn13,
            hyphenated=isbn_spellings(book.isbn13)["hyphenated"],
            title=escape(book.title),
            authors=", ".join(names),
            links=" ".join(f'<a href="/p/{len(name)}">{name}</a>' for name in names),
            people=",".join(f'{{"@type":"Person","name":"{name}"}}' for name in names),
            spans=" &amp; ".join(f'<span itemprop="author">{name}</span>' for name in names),
            publisher=escape(book.publisher),
            year=book.year,
            pages=book.pages,
            dot=f"{whole}.{cents}",
            comma=f"{whole},{cents}",
            whole=whole,
            cents=cents,
            more=int(whole) + 7,
        )
        return Page(f"https://{self.host}/item/{book.pages}", html)


SHOPS = {
    "german": Shop(
        "laden.example",
        "EUR",
        """<title>{title} | Buchladen</title><h1 class="logo"><a href="/">Buchladen</a></h1>
        <p>Versandkostenfrei ab 29,00 €</p><h2>{title}</h2><p>von {links}</p>
        <div><span>statt {more},00 €</span> <span class="preis">{comma} €</span> inkl. MwSt.</div>
        <p>Sofort lieferbar</p><dl><dt>Einband</dt><dd>Taschenbuch</dd><dt>Verlag</dt>
        <dd><a href="/v">{publisher}</a></dd><dt>Erscheinungsdatum</dt><dd>03.09.{year}</dd>
        <dt>Seitenzahl</dt><dd>{pages}</dd><dt>ISBN</dt><dd>{hyphenated}</dd></dl>
        <h3>Kunden kauften auch</h3><dl><dt>ISBN</dt><dd>9780262033848</dd></dl>""",
    ),
    "french": Shop(
        "librairie.example",
        "EUR",
        """<title>Librairie - {title}</title><h1>{title}</h1><div class="auteurs">{links}</div>
        <div class="prix">{whole}<sup>{cents}</sup> €</div><p>Occasion dès 3,20 €</p>
        <p>En stock</p><ul><li><span>Éditeur&nbsp;:</span> {publisher}</li>
        <li><span>Date de parution&nbsp;:</span> 4 mars {year}</li><li>Format : 14 x 21 cm</li>
        <li>Reliure : Broché</li><li>Nombre de pages : {pages}</li><li>EAN : {isbn}</li></ul>""",
    ),
    "spanish": Shop(
        "libreria.example",
        "EUR",
        """<title>{title}</title><h1>{title}</h1><p><b>Autor/a:</b> {authors}<br><b>Editorial:</b>
        {publisher}<br><b>Año de edición:</b> {year}<br><b>Nº de páginas:</b> {pages}<br>
        <b>Encuadernación:</b> Tapa blanda<br><b>ISBN:</b> {hyphenated}</p>
        <p><del>{more},00 €</del> <strong>{comma} €</strong> -5%</p><p>Disponible</p>""",
    ),
    "italian": Shop(
        "libri.example",
        "EUR",
        """<title>{title} - Libri</title><h1>{title}</h1><h2>di {links}</h2>
        <p>Prezzo di copertina: € {more},00</p><p>Prezzo: € {comma}</p>
        <p>Disponibilità immediata</p>
        <div><div><span>Editore</span></div><div><span>{publisher}</span></div></div>
        <div><div><span>Anno edizione</span></div><div><span>{year}</span></div></div>
        <div><div><span>Pagine</span></div><div><span>{pages} p., Brossura</span></div></div>
        <div><div><span>Rilegatura</span></div><div><span>Brossura</span></div></div>
        <div><div><span>EAN</span></div><div><span>{isbn}</span></div></div>""",
    ),
    "dutch": Shop(
        "boeken.example",
        "EUR",
        """<title>{title}</title><h1>{title}</h1><p class="price">€ {comma}</p><p>Op voorraad</p>
        <p>Auteur(s): {authors} | Uitgeverij: {publisher} | Verschenen: {year}-05-01 |
        Aantal pagina's: {pages} | Bindwijze: Paperback | ISBN: {isbn}</p>""",
    ),
    "polish": Shop(
        "ksiegarnia.example",
        "PLN",
        """<title>{title}</title><h1>{title}</h1><p>Cena katalogowa: {more},00 zł</p>
        <p>Nasza cena: {comma} zł</p><p>Dostawa od 9,99 zł</p><table>
        <tr><td>Autor:</td><td>{links}</td></tr><tr><td>Wydawnictwo:</td><td>{publisher}</td></tr>
        <tr><td>Rok wydania:</td><td>{year}</td></tr><tr><td>Liczba stron:</td><td>{pages}</td></tr>
        <tr><td>Oprawa:</td><td>miękka</td></tr><tr><td>Dostępność:</td><td>Dostępny</td></tr>
        <tr><td>ISBN:</td><td>{hyphenated}</td></tr></table>""",
    ),
    "russian": Shop(
        "knigi.example",
        "RUB",
        """<title>Книга «{title}»</title><h1>{title}</h1><div class="price-old">{more} ₽</div>
        <div class="price">{comma} ₽</div><div>В наличии</div><div>Авторы: {links}</div>
        <div>Издательство: <a href="/i">{publisher}</a>, {year} г.</div>
        <div>Страниц: {pages} (Офсет)</div><div>Переплёт: твёрдый</div>
        <div>ISBN: {hyphenated}</div>""",
    ),
    "swedish": Shop(
        "bokhandel.example",
        "SEK",
        """<html lang="sv"><title>{title}</title><h1>{title} <small>en roman</small></h1>
        <p>av {links}</p><p class="price">{comma} kr</p><p>Fri frakt över 249 kr</p>
        <p>Skickas inom 1-2 vardagar</p><ul><li><span>Format</span><span>Häftad</span></li>
        <li><span>Antal sidor</span><span>{pages}</span></li>
        <li><span>Utgivningsdatum</span><span>{year}-02-11</span></li>
        <li><span>Förlag</span><span>{publisher}</span></li>
        <li><span>ISBN</span><span>{isbn}</span></li></ul>""",
    ),
    "japanese": Shop(
        "honya.example",
        "JPY",
        """<title>{title}｜本屋</title><h1>{title}</h1><p>価格：{dot}円（税込）</p><p>在庫あり</p>
        <ul><li>著者：{links}</li><li>出版社：{publisher}</li><li>発売日：{year}年4月10日</li>
        <li>ページ数：{pages}p</li><li>発行形態：文庫</li><li>ＩＳＢＮ：{isbn}</li></ul>""",
    ),
    "json-ld": Shop(
        "modern.example",
        "CAD",
        """<title>Modern</title><script type="application/ld+json">{{"@graph":[
        {{"@type":"Organization","name":"Modern"}},{{"@type":["Product","Book"],"name":"{title}",
        "isbn":"{isbn}","author":[{people}],"publisher":{{"name":"{publisher}"}},
        "datePublished":"{year}-01-09","numberOfPages":{pages},
        "bookFormat":"https://schema.org/Hardcover","offers":{{"@type":"Offer","price":"{dot}",
        "priceCurrency":"CAD","availability":"https://schema.org/InStock"}}}}]}}</script>
        <div id="app"></div>""",
    ),
    "microdata": Shop(
        "micro.example",
        "GBP",
        """<title>{title}</title><div itemscope itemtype="https://schema.org/Product">
        <span itemprop="name">Gift card</span><meta itemprop="gtin13" content="9780262033848"></div>
        <div itemscope itemtype="https://schema.org/Book"><h1 itemprop="name">{title}</h1>
        <p>{spans}</p><p><i itemprop="publisher">{publisher}</i>
        <time itemprop="datePublished">{year}</time> <i itemprop="numberOfPages">{pages}</i>
        <i itemprop="bookFormat">Paperback</i></p><meta itemprop="isbn" content="{isbn}">
        <p itemprop="offers" itemscope itemtype="https://schema.org/Offer">
        <meta itemprop="priceCurrency" content="GBP"><b itemprop="price">{dot}</b>
        <link itemprop="availability" href="https://schema.org/InStock"></p></div>""",
    ),
    "shop engine": Shop(
        "engine.example",
        "USD",
        """<title>{title} &#8211; Engine</title><body class="has-related">
        <div class="mini-cart"><span class="price">$4.00</span></div><div class="summary">
        <h1 class="product_title">{title}</h1><p class="price"><del><span><bdi><span>$</span>
        {more}.00</bdi></span></del> <ins><span><bdi><span>$</span>{dot}</bdi></span></ins></p>
        <p class="stock in-stock">3 in stock</p><span class="sku_wrapper">SKU:
        <span class="sku">{isbn}</span></span></div><table><tr><th>Author</th><td><p>{authors}</p>
        </td></tr><tr><th>Publisher</th><td><p>{publisher} (June 2, {year})</p></td></tr></table>
        <p>Paperback · {pages} pages</p><section class="related products"><h2>Old Maps</h2>
        <span class="price">$3.00</span><p>ISBN: 9780262033848</p></section>""",
    ),
}
