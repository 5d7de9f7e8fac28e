"""What an address says: its site and market, which page it names, and what made that page.

These functions return keys to compare. The URL that is requested stays as it was written.
"""

import re
from functools import cache, lru_cache
from string import ascii_letters, digits
from urllib.parse import parse_qsl

from ada_url import URL, normalize_url
from babel.core import get_global

# Only names that mean the same on every site. `ref` or `source` may choose the page, so what
# they do is left to the learned rules.
_NOISE = re.compile(
    r"""(?: utm_\w+ | (?:pk|mtm|piwik)_(?:campaign|kwd|keyword|source|medium|content)
          | gclid | gclsrc | gad_source | gbraid | wbraid | dclid | srsltid | _ga | _gl
          | fbclid | igshid | msclkid | yclid | ttclid | twclid | li_fat_id
          | mc_cid | mc_eid | mkt_tok | _hsenc | _hsmi | __hs(?:tc|sc|fp) | _openstat
          | jsessionid | phpsessid | aspsessionid\w* | asp\.net_sessionid
          | cfid | cftoken | oscsid | zenid
        )(?:=.*)?
        # These also number a conference's sessions or a paper's stories: the value must be a token.
      | sess(?:ion)?[_-]?id=(?=.*\d)(?=.*[a-z])[\w-]{16,}
      | sid=(?=.*\d)(?=.*[a-z])(?:[\da-f]{32}|[\da-v]{26})
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*|/\(S\([a-z\d]{24}\)\)(?=/)", re.I)
_ESCAPE = re.compile(r"%[\da-fA-F]{2}|[%\[\]^`{|}]")
_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
_ESCAPED_MARK = re.compile("%(?:2[1789AC]|3A|40)")  # ! ' ( ) * , : @

_PRODUCT_ID = re.compile(r"(?:products?|prod|item|article)_?id|id_product|pid|anid", re.I)
# Parameters whose value names the page of a shop that has a single script.
_ROUTER = re.compile(r"main_page|route|controller|dispatch|cl|rt|action|view", re.I)
_ITEM = re.compile(
    r"""(?:^|[/?&_-])(?:
        products?|produkte?|produits?|productos?|items?|books?|buch|livres?|libros?|titles?|records?
        |details?|artikel|dp|p|isbn|ean|sku
    )(?:_?id)?[/=.-]|\d{9}""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_COLLECTION = re.compile(r"/collections/[^/]+(?=/products/)")
_EXTENSION = re.compile(r"\.[a-z]{3,5}$")

_FILE = re.compile(
    r"""\.(?:7z|apk|atom|avi|bib|bin|bmp|bz2|css|[ct]sv|db|dmg|docx?|epub|exe|flac|gif|t?gz|ico|iso
    |jpe?g|json|mkv|mobi|mov|mp[34g]|msi|odt|ogg|pdf|png|pptx?|rar|ris|rss|sqlite3?|svg|tar|tiff?
    |ttf|wav|web[mp]|woff2?|xlsx?|xz|zip|(?P<text>js|txt|xml))$""",
    re.IGNORECASE | re.VERBOSE,
)

_HOME_FILE = re.compile(r"(?:(?:index|default|home)(?:\.\w+)?)?", re.I)
_HOME_ROUTES = ("index", "index/home", "common/home", "home", "start")
# Parameters that change how the home page is shown, and never lead to another page.
_HOME_OPTION = re.compile(
    r"lang(?:uage)?|locale|currency|country|_*(?:from_)?store|ref|(?:sort|order)\w*|dir|limit", re.I
)

_WAY_BACK = re.compile(r"[?&](?:return|redirect|back|next|continue|to)\w*=(?:/|%2F|http)", re.I)

_MARKET = re.compile(r"([a-z]{2})(?:[-_]([a-z]{2,4}|\d{3}))?")
# Shops offer these languages in any country, and not only where they are spoken.
_WORLD_LANGUAGES = ("ar", "de", "en", "es", "fr", "it", "nl", "pt", "ru", "zh")
# What shops write after a language, beside the codes of countries.
_OTHER_REGIONS = ("uk", "eu", "en", "int", "intl", "row", "ww", "001", "150", "419", "hans", "hant")
# Codes of a country or a language that more often stand for goods, a brand or a script.
_NO_MARKETS = ("cd", "gp", "ps", "sd")

# A shape that starts with this belongs to a calendar or to a combination of filters.
ENDLESS = "~"

_CALENDAR = re.compile(
    r"""(?:19|20|21)\d\d[-/_]\d\d?(?:[-/_]\d\d?)?(?:/|\.\w+)?(?:$|[?&])
      | [?&][\w-]*(?:date|day|week|month|year)=
      | /(?:calendars?|kalender|calendario|calendrier)(?:\.\w+)?[/?].*\d""",
    re.IGNORECASE | re.VERBOSE,
)
_FILTER = re.compile(r"[?&/](?:sort|order|filter|facet|fq)[\w%-]{0,30}[=/]|&.*&", re.IGNORECASE)


def site_of(url: str) -> str:
    """Return the host without `www.`, with any unusual port; empty for no URL."""
    return _site_of_origin(origin_of(url))


@lru_cache(maxsize=4096)
def _site_of_origin(origin: str) -> str:
    try:
        return URL(origin).host.removeprefix("www.")
    except ValueError:
        return ""


@lru_cache(maxsize=16384)  # A site's menu repeats on every page.
def canonical_url(url: str) -> str:
    """Return the key under which a URL counts as seen. Text that is no URL is its own key."""
    try:
        address, _, fragment = normalize_url(url).partition("#")
    except ValueError:
        return url
    address, _, query = address.partition("?")
    if address.startswith(("http://", "https://")):
        path_start = address.index("/", len("https://"))
        address = address[:path_start] + _canonical_path(address[path_start:])
    if query and (query := _canonical_query(query)):
        address += "?" + query
    return f"{address}#{_ESCAPE.sub(_respell, fragment)}" if is_route(fragment) else address


def is_route(fragment: str) -> bool:
    """Return whether a fragment names a page of a single-page site, as `/p/2` and `!/p/2` do."""
    return fragment.startswith(("!", "/")) and bool(fragment.strip("!/"))


def without_anchor(url: str) -> str:
    """Return the URL without a fragment that only names a place on the page. A route stays."""
    address, _, fragment = url.partition("#")
    return url if fragment and is_route(fragment) else address


def split_address(url: str) -> tuple[str, str]:
    """Return all before the query, and the query. A route counts as the rest of the path."""
    address, _, fragment = url.partition("#")
    path, _, query = address.partition("?")
    if fragment and is_route(fragment):
        route, _, own = fragment.lstrip("!/").partition("?")
        return f"{path.rstrip('/')}/{route}", "&".join(filter(None, (query, own)))
    return path, query


def address_key(url: str) -> str:
    """Return the key of an address that a user gives, in which `%28` is `(`.

    Programs differ in the marks that they escape. A site may tell the two apart, so a crawl does.
    """
    return _ESCAPED_MARK.sub(lambda mark: chr(int(mark[0][1:], 16)), canonical_url(url))


def _canonical_path(path: str) -> str:
    path = _ESCAPE.sub(_respell, path)
    return _PATH_SESSION.sub("", path) if ";" in path or "(" in path else path


def _canonical_query(query: str) -> str:
    pairs = _ESCAPE.sub(_respell, query).replace("%20", "+").split("&")
    kept = [pair for pair in pairs if pair and not _is_noise(pair)]
    # By name alone: the order of one name's values may matter.
    return "&".join(sorted(kept, key=lambda pair: pair.partition("=")[0]))


def _is_noise(pair: str) -> bool:
    # Some sites separate parameters with semicolons, so more may follow the value.
    return ";" not in pair and _NOISE.fullmatch(pair) is not None


def _respell(match: re.Match[str]) -> str:
    """Write an escape in capitals, or as its character if that needs none. `%2F` stays."""
    text = match[0]
    if len(text) == 1:
        return f"%{ord(text):02X}"
    character = chr(int(text[1:], 16))
    return character if character in _UNRESERVED else text.upper()


def origin_of(url: str) -> str:
    """Return the scheme and the host as they are written, as in `https://shop.example`."""
    return "/".join(url.split("/", 3)[:3])


def local_part(url: str) -> str:
    """Return all that follows the host and its slash."""
    return url[len(origin_of(url)) + 1 :]


def path_and_query(url: str) -> str:
    """Return the local part, with a route as the rest of the path and with no anchor."""
    path, query = split_address(url)
    return f"{local_part(path)}?{query}" if query else local_part(path)


def path_steps(url: str) -> list[str]:
    """Return the steps of the path, and of a route after it."""
    return list(filter(None, local_part(split_address(url)[0]).split("/")))


def steps_of(url: str) -> list[str]:
    """Return the steps of the path, without the market in front."""
    steps = path_steps(url)
    return steps[1:] if steps and _names_market(steps[0].lower()) else steps


def parameters_of(url: str) -> dict[str, str]:
    """Return the query's parameters, without those that only track the visitor."""
    return dict(parse_qsl(split_address(canonical_url(url))[1]))


def without_extension(step: str) -> str:
    return _EXTENSION.sub("", step)


def market_of(url: str) -> str:
    """Return the path's first step, in lower case, if it names a market or a language, or ""."""
    first = next(iter(path_steps(url)), "").lower()
    return first if _names_market(first) else ""


def shop_of(url: str) -> str:
    """Return the name of the shop at an address that the user gives: a site in one market."""
    market = market_of(url)
    return f"{site_of(url)}/{market}" if market else site_of(url)


def _names_market(step: str) -> bool:
    codes = _MARKET.fullmatch(step)
    if codes is None:
        return False
    first, second = codes.groups()
    if second is None:
        return first in _single_market_codes()
    return _is_locale(first, second) or _is_locale(second, first)


def _is_locale(language: str, region: str) -> bool:
    spoken = get_global("territory_languages").get(region.upper(), {})
    if language in _WORLD_LANGUAGES:
        return bool(spoken) or region in _OTHER_REGIONS
    return language in spoken


@cache
def _single_market_codes() -> frozenset[str]:
    """Return the official languages, and the countries with the euro or a currency of their own.

    That leaves out the small territories, whose codes (`tv`, `fm`, `io`) have other meanings.
    """
    codes = {"eu", "no"}
    for territory, languages in get_global("territory_languages").items():
        for language, facts in languages.items():
            if facts["official_status"] in ("official", "de_facto_official"):
                codes.add(language.partition("_")[0])
        for currency, _, ended, _ in get_global("territory_currencies").get(territory, ()):
            if not ended and currency.startswith((territory, "EUR")):
                codes.add(territory.lower())
    return frozenset(codes.difference(_NO_MARKETS))


def is_home_page(url: str) -> bool:
    """Return whether the address is that of a site's home page, in any of its markets."""
    if not _HOME_FILE.fullmatch("/".join(steps_of(url))):
        return False
    if "=" not in (query := split_address(canonical_url(url))[1]):
        return not query
    return all(
        _HOME_OPTION.fullmatch(name) or _routes_home(name, value)
        for name, value in parameters_of(url).items()
    )


def _routes_home(name: str, value: str) -> bool:
    return value in _HOME_ROUTES and (name == "page" or bool(_ROUTER.fullmatch(name)))


def has_way_back(url: str) -> bool:
    """Return whether a parameter names a page to return to, as on a switch or a question."""
    return bool(_WAY_BACK.search(url))


def leads_home(asked_url: str, final_url: str) -> bool:
    """Return whether the request for another page ended on the home page."""
    return is_home_page(final_url) and not is_home_page(asked_url)


@lru_cache(maxsize=4096)
def product_identity(url: str) -> str:
    """Return one text for a product's addresses, whichever list they come from. It is stored."""
    address, _, query = canonical_url(url).partition("?")
    pairs = parse_qsl(query)
    if any(_PRODUCT_ID.fullmatch(name) for name, _ in pairs):
        pairs = [one for one in pairs if _PRODUCT_ID.fullmatch(one[0]) or _ROUTER.fullmatch(one[0])]
        query = "&".join(map("=".join, pairs))
    path = _IN_COLLECTION.sub("", f"/{local_part(address)}").rstrip("/")
    return f"{site_of(url)}{path}?{query}" if query else f"{site_of(url)}{path}"


def is_file(url: str, *, or_text: bool = True) -> bool:
    """Return whether the address ends like a file that is no page. A topic crawl can read text."""
    ending = _FILE.search(local_part(split_address(url)[0]))
    return ending is not None and (or_text or not ending["text"])


@lru_cache(maxsize=1024)
def looks_like_item(url: str) -> bool:
    """Return whether the address has a word such as `product`, or a long code."""
    return bool(_ITEM.search(path_and_query(url)))


def url_template(url: str, *, names_folder: bool = True, all_parameters: bool = True) -> str:
    """Return what the addresses of one kind of page share, such as `products/*.html`.

    The links of one list differ in what they add, such as `?variant=2`. Without `all_parameters`,
    the query counts only after a lone step, which may be a script, and only by its first name.
    """
    steps = steps_of(url)
    template = ["*"] * len(steps)
    if names_folder and len(steps) > 1 and not any(map(str.isdigit, steps[0])):
        template[0] = steps[0]
    if steps and (extension := _EXTENSION.search(steps[-1])):
        template[-1] += extension[0]
    if all_parameters:
        asked = list(parameters_of(url).items())
    elif len(steps) < 2 and (asked := parse_qsl(split_address(url)[1])[:1]):
        template = steps
    else:
        asked = []
    names = [f"{name}={value}" if _ROUTER.fullmatch(name) else name for name, value in asked]
    return "?".join(["/".join(template), *names])


def shape_of(url: str) -> str:
    """Return the template that a topic crawl learns and stores, as in `a.example/de/news/*`.

    Unlike `url_template`, it keeps the host and every folder: a topic may be in just one of them.
    """
    address, _, query = url.partition("?")
    host, *steps = address.partition("://")[2].rstrip("/").split("/")
    shape = [step if step.isalpha() else "*" for step in steps]
    # The last step names the item, unless an earlier one or the query does.
    if steps and query and not any(map(str.isdigit, steps[-1])):
        shape[-1] = steps[-1]
    elif steps and "*" not in shape[:-1]:
        shape[-1] = "*"
    mark = ENDLESS if may_be_endless(url) else ""
    return f"{mark}{'/'.join([host, *shape])}{_shape_of_query(query)}"


def _shape_of_query(query: str) -> str:
    if "&" in query:
        return "?&"
    if "=" in query:
        return f"?{query.partition('=')[0]}"
    return "?" if query else ""


def may_be_endless(url: str) -> bool:
    """Return whether the address belongs to a calendar or to a combination of filters."""
    return bool(_CALENDAR.search(url) or _FILTER.search(url))
