"""Words that forms and links are known by, in the main European languages and Japanese.

The patterns are written for the output of `words_in`: lower case, with identifiers split.
"""

import re
from functools import lru_cache
from urllib.parse import unquote

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)")
# Names and captions are short, and the same on each page of a site, so they are worth caching.
_MAX_LENGTH = 1000


def words_in(*texts: str | None) -> str:
    """`ctl00$txtSearch` as `ctl 00 txt search`."""
    return _words(" ".join(filter(None, texts))[:_MAX_LENGTH])


@lru_cache(maxsize=8192)
def _words(text: str) -> str:
    return _WORD_BREAK.sub(" ", unquote(text)).lower().strip()


def any_of(*, whole: str = "", starts: str = "", within: str = "") -> re.Pattern[str]:
    """A pattern for whole words, beginnings of words and parts of words.

    Each argument lists expressions apart by white space, with `~` for a space within one.
    """
    forms = ((r"\b(?:{})\b", whole), (r"\b(?:{})", starts), ("{}", within))
    parts = [form.format("|".join(listed.split())) for form, listed in forms if listed]
    return re.compile("|".join(parts).replace("~", " "))


SEARCH = any_of(
    whole="find finder look~?up ara arama haku hae etsi sok soek sog leit rech otsi cari",
    starts="""such(?:e|en|b|f|w|t)  busc busq búsq cerca cerc[ao] ricerc pesquis procur sök søk søg
        hled hľad hlad keres caut căut traži pretra iskan išči ieško paieš meklē poisk""",
    within="""(?<!\\bre)search srch suche recherch cherch zoek szuk vyhled vyhľad поиск найти искать
        пошук знайти шукати търс αναζήτ 検索 さがす 探す 搜索 搜尋 查询 검색 بحث جستجو חיפוש""",
)

# What a query parameter is commonly called.
QUERY_NAME = any_of(
    whole="""^q$ ^s$ ^k$ qs qt kw wd qry terms? words? ^key$ phrase lookfor text$ needle
        isbn ean""",
    within="query keyword stichwort begriff mots?~?cl palabra trefwoord キーワード",
)

# Whatever is called so changes something on the site, whichever method sends it.
CHANGE = any_of(
    whole="""add buy order~now pay save send post~comment publish create delete remove update edit
        vote join alerts? register reserve renew cancel redeem donate upload report reset~password
        log~?(?:in|out|on|off) sign~?(?:in|up|out|on|off) run~sql execute
        kaufen bestellen speichern löschen anmelden abmelden einloggen registrieren
        acheter ajouter commander supprimer enregistrer connexion déconnexion
        comprar añadir agregar eliminar guardar adicionar aggiungi acquista elimina accedi
        kopen toevoegen inloggen uitloggen kup dodaj zaloguj wyloguj köp купить войти выйти
        удалить""",
    starts="subscri unsubscri abonn suscri iscriv inscri inschrijv prenumer подпис",
    within="addtocart add2cart ログイン ログアウト 購入 登録 削除 カートに",
)

# Parts of a site where a form is not a search, unless it says so itself.
PERSONAL = any_of(
    whole="""cart basket bag checkout account contact kontakt contacto comments? reviews? sql
        coupon voucher promo~code discount~code feedback poll panier carrito cesta
        carrello carrinho koszyk varukorg konto compte cuenta admin register registration""",
    starts="wish~?list warenkorb merkzettel winkelwagen winkelmand корзин",
    within="newsletter passw mailing guestbook カート",
)

DOWNLOAD = re.compile(
    r"\.(?:pdf|zip|gz|tar|rar|7z|exe|dmg|apk|epub|mobi|docx?|xlsx?|pptx?|csv|tsv|json|xml|rss|atom"
    r"|ris|bib|db|sqlite3?|jpe?g|png|gif|webp|svg|mp[34]|avi|css|js|txt)$",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def is_query_name(name: str) -> bool:
    """Return whether a URL's parameter of this name holds what was searched for."""
    words = words_in(name)
    return bool(SEARCH.search(words) or QUERY_NAME.search(words)) and words not in ("isbn", "ean")


def run_together(text: str) -> str:
    """One spelling for a key in a URL and in text. Other signs stay, and keep fields apart."""
    return "".join(text.casefold().replace("-", "").replace("_", "").split())
