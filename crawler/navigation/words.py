"""Words that forms and links are known by, in the main European languages and Japanese.

The patterns are written for the output of `words_in`: lower case, with identifiers split.
"""

import re
from functools import lru_cache
from urllib.parse import unquote

from crawler.text.phrases import Phrases

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)")
# Names and captions are short, and the same on each page of a site, so they are worth caching.
_MAX_LENGTH = 1000


def words_in(*texts: str | None) -> str:
    """`ctl00$txtSearch` as `ctl 00 txt search`."""
    return _words(" ".join(filter(None, texts))[:_MAX_LENGTH])


@lru_cache(maxsize=8192)
def _words(text: str) -> str:
    return _WORD_BREAK.sub(" ", unquote(text)).lower().strip()


SEARCH = Phrases("forms", "search")

QUERY_NAME = Phrases("forms", "query_name")

CHANGE = Phrases("forms", "change")

PERSONAL = Phrases("forms", "personal")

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
