"""The bundled shop's events: a list of things that are not products, for `collect` to read."""

from dataclasses import dataclass
from datetime import date, timedelta

from crawler.demo.catalogue import books

EVENTS_PATH = "/events"

_FIRST_DAY = date(2031, 3, 4)
_KINDS = ("Reading from", "Workshop on", "Talk about")
_VENUES = ("The shop", "Town library", "Corn Exchange", "Harbour Hall", "Old Chapel")


@dataclass(frozen=True, slots=True)
class Event:
    path: str
    title: str
    speaker: str
    day: date
    venue: str
    seats: int


EVENTS = tuple(
    Event(
        path=f"{EVENTS_PATH}/{index + 1}",
        title=f"{_KINDS[index % len(_KINDS)]} {book.title}",
        speaker=book.authors[0],
        day=_FIRST_DAY + timedelta(days=9 * index),
        venue=_VENUES[index % len(_VENUES)],
        seats=20 + book.number % 60,
    )
    for index, book in enumerate(books()[::3])
)
