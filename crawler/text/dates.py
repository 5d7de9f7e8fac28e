"""Dates inside a text, in the main European languages and Japanese."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

# The English name, then the beginnings of the month's names and abbreviations elsewhere.
_MONTHS = [
    "January jan jän ene gen sty",
    "February feb fév fev lut",
    "March mar mär maa mrt",
    "April apr avr abr kwi",
    "May may mai mag mei maj",
    "June jun juin giu cze",
    "July jul juil lug lip",
    "August aug aoû ago sie",
    "September sep set wrz",
    "October oct okt ott out paź",
    "November nov lis",
    "December dec déc dez dic gru",
]
_MONTH_OF = {
    start: number for number, names in enumerate(_MONTHS, 1) for start in names.split()[1:]
}
_NAME = rf"(?:{'|'.join(_MONTH_OF)})[^\W\d]{{0,9}}"
_DATE = re.compile(
    r"(?<!\d)(?:(?P<y1>\d{4}) ?[-/.年] ?(?P<m1>\d\d?) ?[-/.月] ?(?P<d1>\d\d?)日?"
    r"|(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<y2>\d{4}|\d\d)"
    rf"|(?P<d3>\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:de |of )?(?P<m3>{_NAME})\.?,?[ -](?:de )?"
    r"(?P<y3>\d{4})"
    rf"|\b(?P<m4>{_NAME})\.?[ -](?P<d4>\d\d?)(?:st|nd|rd|th)?,?[ -](?P<y4>\d{{4}}))(?!\d)",
    re.IGNORECASE,
)
YEAR = re.compile(r"(?<!\d)(?:1[4-9]|20)\d\d(?!\d)")
_MONTH_OF_YEAR = re.compile(
    rf"\b(?P<name>{_NAME})\.?,? (?:de )?(?P<year>\d{{4}})(?!\d)"
    r"|^(?P<iso>\d{4}-(?:0[1-9]|1[0-2]))$",
    re.IGNORECASE,
)
# A date at a text's end, with the sign or the label that sets it apart.
_CLOSING = re.compile(
    rf"(?: ?[(\[,;|·•]| [-–—]| [^\W\d]+:) ?(?P<date>{_DATE.pattern}|{_NAME}\.? \d{{4}})[)\]]?$",
    re.IGNORECASE,
)
_YEAR_OF_DATE = re.compile(r"(?<!\d)(1\d{3}|20\d{2})(?:[01]\d[0-3]\d)?(?!\d)")
# Six digits are a year and a month only where they stand alone, as catalogues write them.
_BARE_YEAR = re.compile(r"-?[1-9]\d{2,3}$|(?:19|20)\d\d(?=(?:0[1-9]|1[0-2])$)")
_YEARS_AHEAD = 5
_FORMS = [
    *("YYYY-MM-DD", "YYYY/MM/DD", "MM/DD/YYYY", "DD/MM/YYYY", "M/D/YYYY", "D/M/YYYY"),
    *("MM-DD-YYYY", "DD-MM-YYYY", "DD.MM.YYYY", "D.M.YYYY", "YYYY年M月D日"),
    *("MMMM D, YYYY", "MMM D, YYYY", "D MMMM YYYY", "D MMM YYYY"),
]


class Dated(NamedTuple):
    day: date
    shown: str

    def written(self, form: str) -> str:
        """As the page has it, if that is the form but for leading zeros."""
        text = _write(self.day, form) if form else self.shown
        is_same = re.sub(r"\b0", "", text) == re.sub(r"\b0", "", self.shown)
        return self.shown if is_same and not form.startswith("Y") else text


def is_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None and bool(dates(text))


def dates(text: str, *, day_first: bool = False) -> list[Dated]:
    """Every whole date in the text. `day_first` settles 01/02/2010."""
    found = []
    for match in _DATE.finditer(text):
        year = int(match["y1"] or match["y2"] or match["y3"] or match["y4"])
        if year < 100:
            year += 2000 if year < 70 else 1900
        try:
            found.append(Dated(date(year, *_month_and_day(match, day_first)), match[0]))
        except ValueError:
            continue
    return found


def iso_dates(text: str, *, day_first: bool | None) -> list[str]:
    """Return the text's dates as 2010-06-01, or else its months as 2010-06.

    Where `day_first` is None, a date that may be read in two ways is "".
    """
    found = [one.day.isoformat() for one in dates(text, day_first=bool(day_first))]
    if day_first is None:
        others = [one.day.isoformat() for one in dates(text, day_first=True)]
        found = [one if one in others else "" for one in found]
    if found or _DATE.search(text):
        return found
    return [
        month["iso"] or f"{month['year']}-{number:02}"
        for month in _MONTH_OF_YEAR.finditer(text)
        if (number := _month_named(month["name"] or "")) or month["iso"]
    ]


def without_dates(text: str) -> str:
    """Return the text with a space for each date, and for each month with its year."""
    return _MONTH_OF_YEAR.sub(
        lambda month: " " if iso_dates(month[0], day_first=None) else month[0], _DATE.sub(" ", text)
    )


def without_closing_date(text: str) -> str:
    """Return "Plover House" for "Plover House (1 June 2010)"."""
    closing = _CLOSING.search(text, max(len(text) - 60, 1))
    is_dated = closing and iso_dates(closing["date"], day_first=True)
    return text[: closing.start()] if closing and is_dated else text


def is_day_first(texts: Iterable[str]) -> bool | None:
    """Return whether these texts write 01/02/2010 for 1 February, or None if they do not tell."""
    orders = {
        int(match["first"]) > 12
        for text in texts
        for match in _DATE.finditer(text)
        if match["first"] and (int(match["first"]) > 12) != (int(match["second"]) > 12)
    }
    return orders.pop() if len(orders) == 1 else None


def _month_named(word: str) -> int:
    """Return the month's number, or 0. With no day beside it, "Marketing 2010" is no date."""
    return _month_names().get(word.lower(), 0)


@cache
def _month_names() -> dict[str, int]:
    from babel.dates import get_month_names

    return {"sept": 9} | {
        name.lower().rstrip("."): number
        for language in ("pl", "sv", "nl", "pt", "it", "es", "fr", "de", "en")
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, "stand-alone", language).items()
    }


def year_in(text: str) -> int | None:
    """The year of a text that is meant as a date, unless it is too far ahead to be announced."""
    text = unicodedata.normalize("NFKC", text)
    years = [bare[0]] if (bare := _BARE_YEAR.match(text)) else _YEAR_OF_DATE.findall(text)
    return int(years[0]) if years and int(years[0]) <= date.today().year + _YEARS_AHEAD else None


def date_form(samples: Sequence[str]) -> str:
    """The pattern that most samples follow, or "" if it is none that can be written."""

    def followers(form: str) -> int:
        return sum(
            _write(found.day, form) == sample
            for sample in samples
            for found in dates(sample, day_first=form.startswith("D"))
        )

    best = max(_FORMS, key=followers)
    return best if followers(best) > 0.7 * len(samples) else ""


def _write(day: date, form: str) -> str:
    name = _MONTHS[day.month - 1].split()[0]
    parts = {"YYYY": str(day.year), "MMMM": name, "MMM": name[:3]}
    parts |= {"MM": f"{day.month:02}", "M": str(day.month)}
    parts |= {"DD": f"{day.day:02}", "D": str(day.day)}
    return re.sub("|".join(parts), lambda match: parts[match[0]], form)


def _month_and_day(match: re.Match[str], day_first: bool) -> tuple[int, int]:
    if match["m1"]:
        return int(match["m1"]), int(match["d1"])
    if name := (match["m3"] or match["m4"] or "").lower():
        month = _MONTH_OF.get(name[:4]) or _MONTH_OF.get(name[:3], 0)
        return month, int(match["d3"] or match["d4"])
    first, second = int(match["first"]), int(match["second"])
    if first > 12 or (second <= 12 and (day_first or match["mark"] == ".")):
        return second, first
    return first, second
