"""A page's own content, without the site's frame, and a digest that ignores what merely ticks."""

import re
from hashlib import blake2b
from weakref import WeakKeyDictionary

from crawler.documents.outline import OutlineLine, own_lines
from crawler.documents.page import Page

_LONGEST_STATUS_LINE = 240
_DIGIT = re.compile(r"\d")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (?: \d{{1,4}}[-./]\d\d?[-./]\d{{1,4}} | \d\d?\ {_MONTH},?\ \d{{4}}
      | {_MONTH}\ \d\d?(?:,?\ \d{{4}})? )"""
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\ ?[ap]m)?"
_TICKING = re.compile(
    rf"""\b(?:
        (?:{_DATE}(?:t|,?\ (?:at\ )?))? (?=\d\d?:\d\d:\d\d){_TIME} (?:\ 20\d\d\b)?
      | (?:generated|rendered|served|loaded|retrieved|printed|updated|today|now|time)
        (?:\ (?:is|at|on))*:?\ (?:{_DATE}(?:(?:t|,?\ (?:at\ )?){_TIME})? | {_TIME} | \d{{10}}[\d.]*)
      | (?:generated|rendered|served|loaded|took)(?:\ in)?:?\ [\d.,]+
      | \d+\ ?(?:second|sec|minute|min|hour|day|[smhd])s?\ ago
      | \d[\d.,]{{0,12}}k?\ (?:(?:page\ ?)?views|visits|visitors|hits|likes|shares
          | (?:people|users|guests|readers)\ (?:are\ )?(?:online|viewing|looking|reading))\b
      | (?:views|viewed|visits?|visitors?|hits|counter|online)(?:\ number|\ no\.|\ count)?
        [:\ \#]+\d[\d.,]*
      | (?:token|nonce|csrf|session|request|trace|ray)
        (?:[\ _-]?id[:=\ \#]+ | [:=\ \#]+(?=[\w-]{{6}})) (?=[\w-]*\d)[\w-]+
      | (?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{{24,}}
    )""",
    re.VERBOSE,
)
# Far cheaper than the pattern above, and true of few lines.
_MAY_TICK = re.compile(
    r":\d\d|ed\b|today|now|time|took|ago|view|visit|hits|like|share|online|ing\b|counter"
    r"|token|nonce|csrf|session|request|trace|ray|\w{24}"
)

_digests: WeakKeyDictionary[Page, str] = WeakKeyDictionary()


def own_text(page: Page) -> str:
    """The visible text without menus, sidebars, footers and adverts. A page is read only once."""
    return " ".join([line.text for line in own_lines(page)])


def content_digest(page: Page) -> str:
    """The same for as long as only the frame, clocks, counters and tokens change."""
    if page not in _digests:
        lines = [line.text if _is_datum(line) else steady(line.text) for line in own_lines(page)]
        text = "\n".join([steady(page.title), *lines])
        _digests[page] = blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()
    return _digests[page]


def _is_datum(line: OutlineLine) -> bool:
    """A time that has a table's cell to itself is a result or a departure, not a clock."""
    return len(line.text) <= len("00:00:00.000") and line.holder.tag == "td"


def steady(line: str) -> str:
    """The line with any clock, counter or token blanked. Prices and other numbers stay."""
    if len(line) > _LONGEST_STATUS_LINE or not _DIGIT.search(line):
        return line
    lowered = line.lower()
    if not _MAY_TICK.search(lowered):
        return line
    blanked, count = _TICKING.subn("#", lowered)
    return blanked if count else line
