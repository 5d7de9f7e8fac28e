"""Shops' words for whether a book can be had, and for how it is bound."""

import re
from functools import lru_cache

from crawler.text.phrases import any_of

# The first match wins, so "not in stock" stands before "in stock".
_AVAILABILITY = {
    "Discontinued": r"""out of print, no longer available, nicht mehr lieferbar, vergriffen,
        descatalogado, fuori catalogo, niet meer leverbaar, nakład wyczerpany, utgått, 絶版""",
    "PreOrder": r"""pre-? ?order\w*, not yet (?:published|released|available), coming soon,
        forthcoming, vorbestell\w+, noch nicht erschienen, précommande\w*, à paraître, preventa,
        próximamente, pré-venda, prenota\w*, preordin\w+, nog niet verschenen, przedsprzedaż,
        zapowiedź, предзаказ, förhandsbok\w+, ännu ej utkommen, forhåndsbestill\w*, forudbestil\w*,
        ennakkotila\w+, 予約""",
    "BackOrder": r"""back-? ?order\w*, on order, special order, available to order, nachbestellt,
        sur commande, bajo pedido, su ordinazione, in nabestelling, na zamówienie, под заказ,
        beställningsvara, 取り?寄せ""",
    "OutOfStock": r"""out[ -]of[ -]stock, sold out, unavailable, no stock, checked out, on loan,
        (?<!\d)0 (?:available|in stock), not (?:currently )?(?:in stock|available),
        (?:available|in stock) soon, ausverkauft, épuisé, indisponible, rupture,
        nicht (?:\w+ )?(?:lieferbar|verfügbar|auf lager|vorrätig), (?:non|no|pas) disponible,
        (?:pas|plus) en stock, agotado, sin (?:stock|existencias), esgotado, indisponível,
        esaurito, non disponibile, uitverkocht, niet (?:op voorraad|leverbaar|beschikbaar),
        niedostępn\w+, brak, нет в (?:наличии|продаже), немає в наявності, slut i lager, slutsåld,
        tillfälligt slut, (?:ej|inte) i lager, ikke på lager, utsolgt, udsolgt, loppu\w*,
        ei (?:saatavilla|varastossa), vyprodáno, není skladem,
        在庫(?:なし|切れ|がありません), 品切""",
    "LimitedAvailability": r"low stock, limited (?:stock|availability), 在庫僅少, 残りわずか",
    "InStock": r"""in[ -]stock, available, only \d+ left, (?:ships|dispatched) (?:with)?in,
        ready to ship, lieferbar, auf lager, verfügbar, vorrätig, versandfertig, en stock,
        disponibles?, expédié sous, hay existencias, em stock, em estoque, disponível, disponibile,
        disp(?:onibilità|\.) immediata, op voorraad, leverbaar, dostępn[ay], w magazynie, wysyłka w,
        в наличии, на складе, в наявності, i lager, skickas inom, på lager, varastossa, saatavilla,
        skladem, raktáron, 在庫あり, 在庫有り?""",
}
_AVAILABILITY_PATTERNS = {term: any_of(phrases) for term, phrases in _AVAILABILITY.items()}
_SCHEMA_TERMS = {
    term.lower(): term
    for term in (
        *_AVAILABILITY,
        *("InStoreOnly", "MadeToOrder", "OnlineOnly", "PreSale", "Reserved", "SoldOut"),
    )
}

FORMAT = any_of(
    r"""(?:mass[ -]market |trade )?paper ?back, hard ?(?:cover|back), soft ?(?:cover|back),
    mass[ -]market(?: paperbound)?, board books?, (?:library|school) binding, spiral[ -]?bound,
    (?:leather|cloth)[ -]?bound, (?:imitation|bonded) leather, e-?book, e-?pub, kindle edition,
    audio ?book, (?:audio|mp3) cd, compact disc,
    taschenbuch, gebunden(?:es buch|e ausgabe)?, broschiert,
    kartoniert, broschur, hörbuch, broché, relié, (?:livre de )?poche, grand format, cartonné,
    tapa (?:blanda|dura), rústica, cartoné, bolsillo, capa (?:mole|dura), brochura, brossura,
    rilegato, cartonato, copertina (?:flessibile|rigida), gebonden, ingenaaid, luisterboek,
    (?:oprawa |okładka )?(?:miękka|twarda|broszurowa), (?:тв[её]рд|мягк)\w+(?: переплет| обложка)?,
    häftad, inbunden, pocket, kartonnage, heftet, innbundet, hæftet, indbundet, nidottu, sidottu,
    (?:kova|pehmeä)kantinen, pokkari, brožovaná, vázaná, 文庫, 単行本, 新書, ハードカバー,
    ペーパーバック, 電子書籍"""
)


@lru_cache(maxsize=1024)
def to_availability(text: str) -> str | None:
    """The schema.org term for a shop's words, or for the term's own URL."""
    if term := _SCHEMA_TERMS.get(re.sub(r"^.*[/:]|[_-]", "", text).lower()):
        return term
    # The first sentence that tells counts: "In stock. Pre-order the sequel".
    for sentence in re.split(r"[.!] (?![a-z])", text):
        for term, pattern in _AVAILABILITY_PATTERNS.items():
            if pattern.search(sentence):
                return term
    return None
