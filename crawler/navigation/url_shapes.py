"""Tells by a URL's form which pages are of one kind, and which may go on for ever."""

import re

from crawler.navigation.side_effects import has_side_effects

# A shape that starts with this belongs to a calendar or to a combination of filters.
ENDLESS = "~"

_MAX_LENGTH = 2083
_CALENDAR = re.compile(
    r"""(?:19|20|21)\d\d[-/_]\d\d?(?:[-/_]\d\d?)?(?:/|\.\w+)?(?:$|[?&])
      | [?&][\w-]*(?:date|day|week|month|year)=
      | /(?:calendars?|kalender|calendario|calendrier)(?:\.\w+)?[/?].*\d""",
    re.IGNORECASE | re.VERBOSE,
)
_FILTER = re.compile(r"[?&/](?:sort|order|filter|facet|fq)[\w%-]{0,30}[=/]|&.*&", re.IGNORECASE)
_FILE_TYPES = """7z apk atom avi bin bmp bz2 css csv db dmg doc docx epub exe flac gif gz ico iso
    jpeg jpg json mkv mov mp3 mp4 mpg msi odt ogg pdf png ppt pptx rar rss sqlite svg tar tgz tif
    tiff tsv ttf wav webm webp woff woff2 xls xlsx xz zip"""
_NOT_PAGES = frozenset(_FILE_TYPES.split())


def shape_of(url: str) -> str:
    """Return one shape for URLs that one template made, as in `shop.example/books/*`."""
    address, _, query = url.partition("?")
    host, *steps = address.partition("://")[2].rstrip("/").split("/")
    shape = [step if step.isalpha() else "*" for step in steps]
    # The last step names the item, unless an earlier one or the query does.
    if steps and query and not any(map(str.isdigit, steps[-1])):
        shape[-1] = steps[-1]
    elif steps and "*" not in shape[:-1]:
        shape[-1] = "*"
    asked = query and ("?&" if "&" in query else "?" + query.partition("=")[0] * ("=" in query))
    endless = _CALENDAR.search(url) or _FILTER.search(url)
    return f"{ENDLESS if endless else ''}{'/'.join([host, *shape])}{asked}"


def is_worth_a_request(url: str) -> bool:
    """Return False for a file, a link with side effects, and a path that grows in circles."""
    if len(url) > _MAX_LENGTH or has_side_effects(url):
        return False
    steps = url.partition("?")[0].split("/")[3:]
    _, dot, extension = (steps or [""])[-1].rpartition(".")
    if dot and extension.lower() in _NOT_PAGES:
        return False
    return len(steps) < 4 or max(map(steps.count, steps)) < 4
