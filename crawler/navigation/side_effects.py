"""Recognises links that could change a basket, a wish list or an account, or log out."""

import re
from functools import lru_cache
from urllib.parse import unquote


def _one_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(words.split()))


# The patterns match a whole name: a path segment or a parameter, in lower case and without its
# hyphens, underscores and extension. So `golf-cart` and `checkout-19` are other names.
_LISTS = """cart basket bag trolley wishlists? watchlist shoppinglist favou?rites? compare
    comparison warenkorb einkaufswagen merkzettel merkliste wunschliste wunschzettel panier carrito
    cesta carrello carrinho winkelwagen winkelmandj?e? verlanglijst(?:je)? koszyka? varukorg
    kundvagn handlekurv kurv ostoskori ko[sš][ií]k kos[aá]r sepet(?:im)? korzina корзина"""
_LIST = f"(?:{_one_of(_LISTS).pattern})"
_VERB = "(?:add|remove|delete|update|clear|empty|change|ajout(?:er)?|toggle)"
# Orders: nothing is sold under such a name.
_ORDER = _one_of(
    rf"""(?:ajax|quick)?{_VERB}(?:items?|products?|prod)?(?:to|2|from|au)?(?:my|shopping)?{_LIST}
    {_LIST}{_VERB}\w* (?:add|added|remove|removed|undo|delete|update)(?:item|product|lineitem)
    buynow tobasket indenwarenkorb add2basket notifyremove placehold
    (?:my|user|customer|account|do)?(?:log|sign)(?:out|off) abmelden ausloggen d[ée]connexion
    cerrarsesi[oó]n uitloggen wyloguj loggaut unsubscribe deleteaccount"""
)
# Pages of the visitor's own, wherever the shop keeps them.
_PRIVATE = _one_of(
    rf"""(?:my|view|show|shopping|shop|mini|mon|mein|mi){_LIST} (?:cart|wishlists?)(?:show|view|\d)?
    myacct
    warenkorb merkzettel wunschzettel winkelwagen carrello carrinho carrito koszyk varukorg
    (?:one(?:page|step))?checkouts?(?:shipping|payment|confirmation|success|process|begin)?
    finalizarcompra (?:my|mein|mon|mi|mijn|moje|minha|ilmio)(?:account|konto|compte|cuenta|conta)
    (?:create|edit|customer)account account(?:edit|history|password|show) addressbook
    (?:wp|user|customer)?log[io]n(?:show)? wpadmin sign(?:in|up) iniciarsesi[oó]n inloggen logowanie
    (?:lost|forgot(?:ten)?|reset|change|recover)password password(?:forgotten|reset|recovery)
    passwortvergessen motdepasseoubli[ée] r[ée]cup[ée]rationmotdepasse productcompare
    opac(?:reserve|user|basket|addbybiblionumber|renew)"""
)
# These also name goods and subjects, so they count only where a site names its own pages.
_PERHAPS_PRIVATE = _one_of(
    f"""{_LIST} accounts? konto compte cuenta conta register registration authentication connexion
    anmelden kasse kassa commande afrekenen"""
)
# What may stand before a site's own pages: a language, a mount point, a script.
_PREFIX = _one_of(
    r"""[a-z]{2}(?:[-_][a-z]{2})? shop store boutique tienda sklep webshop catalog(?:ue)? \w+\.php
    cgi-bin customers? users? secure ajax api module"""
)
# What follows one of these is the name of an article, a product or a category.
_CONTENT = _one_of(
    """wiki p dp c products? produkte? produits? productos? prodott[oi] items? books? titles?
    (?:product)?(?:tags?|categor(?:y|ies|ie|ia)) kategorie collections? topics? search blogs? news
    articles? docs? help dictionary"""
)
# Parameters whose value names the page or the action of a single script.
_ROUTERS = _one_of(
    """action act a do cmd op task mode func fnc event mainpage page p route rt r controller cl
    dispatch view module mod target wcajax"""
)
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp)$")
_EXTENSION = re.compile(r"\.(?:php\d?|aspx?|jspa?|html?|s?cgi|pl|cfm|do|action|js(?:on)?)$")


@lru_cache(maxsize=16384)  # A site's menu repeats on every page.
def has_side_effects(url: str) -> bool:
    """Return whether following the link could change a basket, a list or an account, or log out.

    The pages that lead there, such as the basket itself and the login, count too.
    """
    address, _, fragment = url.partition("#")
    path, _, query = address.partition("?")
    if _is_private_path(path.split("/")[3:]):
        return True
    if fragment.startswith(("/", "!")) and _is_private_path(fragment.partition("?")[0].split("/")):
        return True
    for parameter in filter(None, re.split("[&;]", query)):
        key, _, value = parameter.partition("=")
        name = _name(key.removeprefix("submit."))
        if _ORDER.fullmatch(name) or name == "wpnonce":
            return True
        if _ROUTERS.fullmatch(name) and _is_private_path(re.split("[/.]", unquote(value))):
            return True
        if name in ("action", "act", "do") and re.fullmatch(f"{_VERB}|buy", value.lower()):
            return True
    return False


def _is_private_path(segments: list[str]) -> bool:
    previous, at_front = "", True
    for segment in segments:
        if not (name := _name(segment)):
            continue
        if _ORDER.fullmatch(name):
            return previous != "wiki"
        if re.fullmatch(_VERB, name) and re.fullmatch(_LIST, previous):
            return True
        is_own = at_front or previous == "customer" or _SCRIPT.search(segment)
        is_private = _PRIVATE.fullmatch(name) or (is_own and _PERHAPS_PRIVATE.fullmatch(name))
        if is_private and not _CONTENT.fullmatch(previous):
            return True
        previous, at_front = name, at_front and bool(_PREFIX.fullmatch(segment.lower()))
    return False


def _name(segment: str) -> str:
    plain = _EXTENSION.sub("", unquote(segment).lower().partition(";")[0])
    return plain.replace("-", "").replace("_", "").lstrip("!")
