"""Says which links no crawl follows: those that change something, and those that are no pages."""

import re
from collections import Counter, defaultdict
from functools import lru_cache, partial
from itertools import islice, takewhile
from urllib.parse import unquote

from crawler.documents.page import Element, Page
from crawler.documents.urls import (
    has_way_back,
    is_file,
    is_home_page,
    is_route,
    looks_like_item,
    path_steps,
    split_address,
    steps_of,
)
from crawler.navigation.links import CHANGE
from crawler.navigation.results.cards import shows_price
from crawler.text.currencies import CODES
from crawler.text.keys import words_in
from crawler.text.phrases import word_pattern

# The patterns match a whole name: a path segment or a parameter, in lower case and without its
# hyphens, underscores and extension. So `golf-cart` and `checkout-19` are other names.
_names = partial(word_pattern, "addresses", flags=re.VERBOSE)
_LIST = _names("@list")
_VERB = _names("@verb")
_ACTION = _names("@verb | @buy")
# Orders: nothing is sold under such a name.
_ORDER = _names(r"(?:ajax|quick)? @verb @thing? @to? @own_list? @list | @list @verb \w* | @order")
_PRIVATE = _names("@before_own_list @list | @private")
_PERHAPS_PRIVATE = _names("@list | @perhaps_private")
_GOODS = _names("@goods")
# What may stand before a site's own pages: a language, a script, a mount point.
_PREFIX = _names(r"[a-z]{2}(?:[-_][a-z]{2})? | \w+\.php | cgi-bin | ajax | api | module | @shop")
_CONTENT = _names("wiki | p | dp | c | @content")
# Parameters whose value names the page or the action of a single script.
_ROUTERS = re.compile(
    "action|act|a|do|cmd|op|task|mode|func|fnc|event|mainpage|page|p|route|rt|r|controller|cl"
    "|dispatch|view|module|mod|target|wcajax"
)
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp)$")
_EXTENSION = re.compile(r"\.(?:php\d?|aspx?|jspa?|html?|s?cgi|pl|cfm|do|action|js(?:on)?)$")

# A visitor's settings, which a cookie then keeps for all later pages.
_SETTING = "(?:@currency|@language|country)"
_SET = "(?:set|change|switch(?:er|to)?|select|choose|save|submit|update)"
_SWITCH = _names(f"{_SET}(?:{_SETTING}|region|market|store)(?:code|id)? | {_SETTING}{_SET}")
_CURRENCY_OR_LANGUAGE = _names("@currency | @language")
# The end of a switch's path, as in `/currency/switch`, `/currency/eur` or `/lang/fr`.
_SWITCH_ENDING = _names(
    rf"""(?:^|/)(?: (?:{_SETTING}|stores/store)/(?:{_SET}|redirect)(?:/.*)?
        | @currency/(?:currency|(?P<code>[a-z]{{3}})) | @language/(?:language|[a-z]{{2}}) )$"""
)
_CODE_PARAMETER = re.compile(r"(?:code|iso|to|set|value)=.+|\w+=[A-Z]{2,3}|[cl]=[a-z]{2,3}")
# Parameters that a switch sets, but that all of a site's links may carry as well.
_CURRENCY_PARAMETER = word_pattern(
    "addresses", r"(?:\w*[-_])?@currency(?:[-_]?(?:code|id))?=.+|curr?=[a-z]{3}|___store=.+"
)
_LANGUAGE_PARAMETER = word_pattern(
    "addresses", r"(?:id_)?(?:@language|lng|hl)(?:[-_]?(?:code|id))?=.+"
)
_COUNTRY_PARAMETER = re.compile(r"(?:country|market|store)(?:[-_]?code)?=.+", re.I)

_MAX_LENGTH = 2083


def is_worth_a_request(url: str, page: Page | None = None, *, in_sitemap: bool = False) -> bool:
    """Return False for a file, a link with side effects, and a path that grows in circles."""
    if len(url) > _MAX_LENGTH or is_file(url, or_text=False):
        return False
    if has_side_effects(url, page) and not (in_sitemap and _may_be_goods(url)):
        return False
    steps = path_steps(url)
    return len(steps) < 4 or max(map(steps.count, steps)) < 4


def has_side_effects(url: str, page: Page | None = None) -> bool:
    """Return whether following the link could change what the site keeps for its visitor.

    That is a basket, a list, an account, a login, and the currency, country or language. The pages
    that lead there, such as the basket itself, count too. `page` is where the link stands: it
    tells a product's card from a link to the basket, and a switch from what all links carry.
    """
    if _is_private(url):
        return not (page and _may_be_goods(url) and url in _goods_on(page))
    return switches_market(url, page)


def switches_market(url: str, page: Page | None = None) -> bool:
    """Return whether the link changes the visitor's currency, country or language."""
    if _is_switch(url):
        return True
    return any(_changes_setting(url, setting, page) for setting in _settings_in(url))


@lru_cache(maxsize=16384)  # A site's menu repeats on every page.
def _is_private(url: str) -> bool:
    address, _, fragment = url.partition("#")
    if _is_private_path(path_steps(address)):
        return True
    if is_route(fragment) and _is_private_path(fragment.partition("?")[0].split("/")):
        return True
    for parameter in _parameters(address):
        key, _, value = parameter.partition("=")
        name = _name(key.removeprefix("submit."))
        if _ORDER().fullmatch(name) or name == "wpnonce":
            return True
        if _ROUTERS.fullmatch(name) and _is_private_path(re.split("[/.]", unquote(value))):
            return True
        if name in ("action", "act", "do") and _ACTION().fullmatch(value.lower()):
            return True
    return False


def _parameters(url: str) -> list[str]:
    """Return each `name=value` as it is written. Some sites part them with semicolons."""
    return list(filter(None, re.split("[&;]", split_address(url)[1])))


def _is_private_path(segments: list[str]) -> bool:
    previous, at_front = "", True
    for segment in segments:
        if not (name := _name(segment)):
            continue
        if _ORDER().fullmatch(name):
            return previous != "wiki"
        if _VERB().fullmatch(name) and _LIST().fullmatch(previous):
            return True
        is_own = at_front or previous == "customer" or _SCRIPT.search(segment)
        is_private = _PRIVATE().fullmatch(name) or (is_own and _PERHAPS_PRIVATE().fullmatch(name))
        if is_private and not _CONTENT().fullmatch(previous):
            return True
        previous, at_front = name, at_front and bool(_PREFIX().fullmatch(segment.lower()))
    return False


def _may_be_goods(url: str) -> bool:
    """Return whether only its last step, such as `trolley`, makes the address look private."""
    *folders, last = path_steps(url) or [""]
    name = _name(last)
    is_goods = _GOODS().fullmatch(name) or (name == "cart" and last.endswith(".html"))
    is_plain = not (_parameters(url) or _SCRIPT.search(last) or _is_private_path(folders))
    return bool(is_goods) and is_plain


@lru_cache(maxsize=2)
def _goods_on(page: Page) -> set[str]:
    """Return the addresses that look like a basket's, but are linked from a product's card."""
    return {
        link.url
        for link in page.links
        if _is_private(link.url)
        and _may_be_goods(link.url)
        and not CHANGE.search(words_in(link.text))
        and any(map(_is_one_of_priced_cards, islice(link.element.iterancestors(), 4)))
    }


def _is_one_of_priced_cards(element: Element) -> bool:
    neighbours = (
        *islice(element.itersiblings(str(element.tag)), 1),
        *islice(element.itersiblings(str(element.tag), preceding=True), 1),
    )
    # A row's later classes tell of its own product.
    kind = element.get("class", "").split()[:1]
    alike = [one for one in neighbours if one.get("class", "").split()[:1] == kind]
    is_card = element.tag in ("li", "tr", "article") or bool(kind)
    return is_card and any(map(shows_price, alike)) and shows_price(element)


@lru_cache(maxsize=16384)
def _is_switch(url: str) -> bool:
    """Return whether the address itself says that it switches, as `/setlang/fr` does."""
    parameters = _parameters(url)
    has_code = any(map(_CODE_PARAMETER.fullmatch, parameters))
    if _is_switch_path(steps_of(url), has_code=has_code):
        return True
    for parameter in parameters:
        key, _, value = parameter.partition("=")
        if _SWITCH().fullmatch(name := _name(key)):
            return True
        steps = re.split("[/.]", unquote(value))
        if _ROUTERS.fullmatch(name) and _is_switch_path(steps, has_code=has_code):
            return True
    return False


def _is_switch_path(steps: list[str], *, has_code: bool) -> bool:
    names = list(takewhile(lambda name: not _CONTENT().fullmatch(name), map(_name, steps)))
    if any(map(_SWITCH().fullmatch, names)) or names in (["localization"], ["localisation"]):
        return True
    if has_code and names and _CURRENCY_OR_LANGUAGE().fullmatch(names[-1]):
        return True
    ending = _SWITCH_ENDING().search("/".join(names))
    return ending is not None and (not ending["code"] or ending["code"].upper() in CODES)


@lru_cache(maxsize=16384)
def _settings_in(url: str) -> tuple[str, ...]:
    """Return the parameters that state a currency, a language or a country."""
    kinds = (_CURRENCY_PARAMETER(), _LANGUAGE_PARAMETER(), _COUNTRY_PARAMETER)
    return tuple(one for one in _parameters(url) if any(kind.fullmatch(one) for kind in kinds))


def _changes_setting(url: str, setting: str, page: Page | None) -> bool:
    """Return whether a parameter such as `currency=EUR` differs from what the page is in."""
    is_currency = bool(_CURRENCY_PARAMETER().fullmatch(setting))
    leads_back = is_home_page(url) or has_way_back(url)
    if page is None:
        return is_currency or leads_back
    own, is_one_of_several = _setting_of(page, setting.partition("=")[0])
    if setting.lower() == own:
        return False
    if leads_back or _without_settings(url) == _without_settings(page.url):
        return True
    # A link to another page may only say what it is about: a wine's country, a book's language.
    if is_currency:
        return is_one_of_several or not looks_like_item(url)
    is_language = bool(_LANGUAGE_PARAMETER().fullmatch(setting))
    return is_language and is_one_of_several and not looks_like_item(url)


@lru_cache(maxsize=8)
def _setting_of(page: Page, name: str) -> tuple[str | None, bool]:
    """Return the page's own `name=value`, if it has one, and whether a link may differ from it.

    It is in the page's address, or else on more of its links to other pages than any other value.
    """
    for setting in _settings_in(page.url):
        if setting.startswith(f"{name}="):
            return setting.lower(), True
    here = _without_settings(page.url)
    targets: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for link in page.links:
        for setting in _settings_in(link.url):
            if setting.startswith(f"{name}="):
                targets[setting.lower()].add(_without_settings(link.url))
    counts = Counter({setting: len(pages - {here}) for setting, pages in targets.items()})
    (usual, most), (_, second) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
    if most > max(second, 1):
        return usual, True
    return None, len(counts) > 1


def _without_settings(url: str) -> tuple[str, ...]:
    others = sorted(set(_parameters(url)).difference(_settings_in(url)))
    return (*path_steps(url), *others)


def _name(segment: str) -> str:
    plain = _EXTENSION.sub("", unquote(segment).lower().partition(";")[0])
    return plain.replace("-", "").replace("_", "").lstrip("!")
