"""Blanks what changes by itself on a page: clocks, counters and tokens.

To miss a real change is worse than to report a clock, so a value needs words that call it one.
"""

import re

from crawler.text.phrases import Phrases, word_pattern

_LONGEST_STATUS_LINE = 240
_DIGIT = re.compile(r"\d")
_DATE = r"""(?:@weekday\.?,?\ )?
    (?: \d{1,4}[-./]\d\d?[-./]\d{1,4} | \d\d?\.?\ @month\.?,?\ \d{4}
      | @month\.?\ \d\d?(?:,?\ \d{4})? )"""
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\ ?[ap]m)?"
_THEN = r"(?:t|,?\ (?:@at\ )?)"
_MOMENT = rf"(?:{_DATE}(?:{_THEN}{_TIME})? | {_TIME})"
_COUNT = r"\d[\d.,]{0,12}(?<![.,])k?"
# A count that other words follow is a fact, such as "20 visitors a day" or "Online: 40 EUR".
_COUNT_ENDS = r"(?=\ @so_far\b | \ ?(?:$|[|·•;!()–—-]) | [.,](?!\d) | \ \d)"

# Each of these opens a clause. "Lunch is served at 12:30" and "Home visit: 40" are facts.
_LABELLED = word_pattern(
    "clocks",
    rf"""(?P<kept> (?:^|[|·•;,.!(–—-]\ ?) (?:@filler\ ){{0,5}}? )
    (?: (?:@clock|@made)(?:\ @at)?:?\ {_MOMENT}
      | @today:?\ {_DATE}(?:,?\ {_TIME})?
      | (?:@clock|@made|@time)(?:\ @at)?:?\ \d{{10}}[\d.]*
      | @made(?:\ @within)?:?\ [\d.,]+(?=\ ?@seconds\b|$)
      | {_COUNT}\ @visitors{_COUNT_ENDS}
      | @counter(?:\ @number)?[:\ \#]+(?!\d+[.,]\d\d\b){_COUNT}(?=\ @times\b|{_COUNT_ENDS})
    )""",
    re.VERBOSE,
)
_ANYWHERE = word_pattern(
    "clocks",
    rf"""\b(?: (?P<kept>@limit:?\ {_COUNT})
      | @updated(?:\ @at)?:?\ {_MOMENT}
      | @countdown:?\ (?:{_TIME} | (?:\d+\ ?@unit\b[,\ ]*)+)
      | \d+\ ?@unit\ @ago | @before\ \d+\ @unit\b
      | {_COUNT}\ (?:@views{_COUNT_ENDS} | @viewers\b)
      | @token(?: [\ _-]?id[:=\ \#]+ | [:=\ \#]+(?=[\w-]{{6}})(?=[\d-]*[a-z])(?!\d+-?@month) )
        (?=[\w-]*\d)[\w-]+
      | (?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{{24,}}
    )""",
    re.VERBOSE,
)
# Far cheaper than the pattern above, and true of few lines.
_MAY_CHANGE = word_pattern(
    "clocks", r"\b(?:@updated|@countdown|@ago|@before \d|@views|@viewers|@token|\w{24})", re.NOFLAG
)
_HAS_SECONDS = re.compile(r"\d:\d\d:\d\d")
# A time such as 19:30:00 is an event's. A clock shows one for a second in every five minutes.
_TIME_STAMP = word_pattern(
    "clocks",
    rf"""\b(?:{_DATE}{_THEN})? (?<![\d:])(?=\d\d?:\d\d:\d\d)(?!\d\d?:\d[05]:00){_TIME}
    (?:\ 20\d\d\b)?""",
    re.VERBOSE,
)
_EVENT = Phrases("clocks", "event")


def steady(line: str) -> str:
    """Return the line with any clock, counter or token blanked. Prices and other numbers stay."""
    if len(line) > _LONGEST_STATUS_LINE or not _DIGIT.search(line):
        return line
    lowered = line.lower()
    text = _LABELLED().sub(r"\g<kept>#", lowered)
    if _MAY_CHANGE().search(text):
        text = _ANYWHERE().sub(lambda found: found["kept"] or "#", text)
    if _HAS_SECONDS.search(text) and not _EVENT.search(text):
        text = _TIME_STAMP().sub("#", text)
    return line if text == lowered else text
