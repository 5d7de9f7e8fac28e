"""Says which URLs name the same page. The URL that is requested stays as it was written."""

import re
from functools import lru_cache
from string import ascii_letters, digits
from urllib.parse import urlsplit

from ada_url import normalize_url

# Only names that mean the same on every site. `ref` or `source` may choose the page, so what
# they do is left to the learned rules.
_HOME_PATH = re.compile(r"/?(?:[a-z]{2}(?:[-_][a-z]{2})?/?)?(?:(?:index|home)(?:\.\w+)?)?", re.I)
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
    """Escapes in capitals, and none for a character that needs none. `%2F` is not `/`."""
    text = match[0]
    if len(text) == 1:
        return f"%{ord(text):02X}"
    character = chr(int(text[1:], 16))
    return character if character in _UNRESERVED else text.upper()


def leads_home(asked_url: str, final_url: str) -> bool:
    return _is_home(final_url) and not _is_home(asked_url)


def _is_home(url: str) -> bool:
    address = urlsplit(url)
    return not (address.query or address.fragment.lstrip("!/")) and bool(
        _HOME_PATH.fullmatch(address.path)
    )
