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
# A bare "Time", "Today at" or "Now at" is that of an event.
_CLOCK_LABEL = r"""(?:
      (?:generated|rendered|served|loaded|retrieved|printed|updated)(?:\ (?:at|on))?
    | (?:current|local|server|page|system|your)\ (?:date|time)(?:\ is)?
    | time(?:\ (?:is|now))+ | (?:^|it\ is\ )now(?:\ is)? )"""
# After one of these, even a time with seconds stands still. "Ends in" is a countdown.
_EVENT_LABEL = re.compile(
    r"\b(?:(?:start|end|begin|open|close|depart|arrive)s?|arrival|departure|doors|kick-?off"
    r"|deadline|duration|length|(?:run(?:ning)?|finish|lap|best) ?time)"
    r"(?: (?:time|date|at|on))*:? (?=\d)"
)
_TICKING = re.compile(
    rf"""\b(?:
        (?:{_DATE}(?:t|,?\ (?:at\ )?))? (?=\d\d?:\d\d:\d\d){_TIME} (?:\ 20\d\d\b)?
      | {_CLOCK_LABEL}:?\ (?:{_DATE}(?:(?:t|,?\ (?:at\ )?){_TIME})? | {_TIME})
      | today(?:\ is)?:?\ {_DATE}(?:,?\ {_TIME})?
      | (?:time|{_CLOCK_LABEL}):?\ \d{{10}}[\d.]*
      | (?:generated|rendered|served|loaded|took)(?:\ in)?:?\ [\d.,]+
      | \d+\ ?(?:second|sec|minute|min|hour|day|[smhd])s?\ ago
      | \d[\d.,]{{0,12}}k?\ (?:(?:page\ ?)?views|visits|visitors|hits|likes|shares
          | (?:people|users|guests|readers)\ (?:are\ )?(?:online|viewing|looking|reading))\b
      | (?:views|viewed|visits?|visitors?|hits|counter|online)(?:\ number|\ no\.|\ count)?
        [:\ \#]+(?!\d+[.,]\d\d\b)\d[\d.,]*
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
    if not _MAY_TICK.search(lowered) or _EVENT_LABEL.match(lowered):
        return line
    blanked, count = _TICKING.subn("#", lowered)
    return blanked if count else line
