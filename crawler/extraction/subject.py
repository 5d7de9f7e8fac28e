"""What a look-up knows about the kind of thing that it looks for."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypedDict

from crawler.documents.page import Page
from crawler.extraction.teacher import Contradictions, Example, Readings, Values
from crawler.outcomes import Outcome
from crawler.text.keys import as_key

if TYPE_CHECKING:
    from crawler.extraction.correction.values import FieldValues
    from crawler.extraction.induction.learner import Induction
    from crawler.extraction.wrapper import Field, Wrapper

BOOKS = "books"
PRODUCTS = "products"
# The names of a list's subject start with this, and end in ROWS if its rows are the records.
LISTED, ROWS = "listed", "-rows"
TITLE = "title"  # The spelling of last resort: a search for the title that the seed file gives.

OWN_CODE = "code"  # The spelling of a SKU or a part number.
_BY_TITLE = "title:"
# A look-up's work queue and a refresh's. A catalogue's is named by its start address.
KEYS, VISITS = "keys", "visits"


@dataclass(frozen=True, slots=True)
class Seed:
    """One row of the user's list or samples."""

    line: int
    query: str  # as typed
    key: str | None  # what to look up; None when the row is invalid
    note: str = ""  # why the row is invalid, or how it was repaired
    facts: Mapping[str, str] = field(default_factory=dict)  # values that may serve as a sample
    columns: Mapping[str, str] = field(default_factory=dict)  # passed through as input_<name>
    cells: Sequence[str] = ()  # as typed, one for each column of the list
    # What the row says of its item, under the names of a product's fields. It is never a sample.
    item: Mapping[str, str] = field(default_factory=dict)
    pinned: Sequence[str] = ()  # the addresses of the item's pages at the shops

    @property
    def addresses(self) -> Sequence[str]:
        """All the pages that a valid row names."""
        if not self.key:
            return ()
        return (
            tuple(dict.fromkeys((self.key, *self.pinned))) if is_address(self.key) else self.pinned
        )


class Pairing(TypedDict):
    """Why a page is taken for a list's item, where no code on it says so."""

    key: str  # the item's
    variant: str | None  # which of the page's
    status: str  # matched or review
    confidence: float | None
    reason: str
    alternatives: list[dict[str, Any]]
    decision: str | None


@dataclass(frozen=True, slots=True)
class Task:
    """What a crawl wants of one item on one site. Held pages store it by its fields' names."""

    key: str  # a code, a `title_key` or an address; empty for a page that was reached without one
    query: str  # as typed
    facts: Values = field(default_factory=dict)  # what the user knows of the item
    columns: Mapping[str, str] = field(default_factory=dict)
    stored: Mapping[str, Any] | None = None  # the site's record from an earlier visit
    asked: bool = True  # False for a mere sample, whose record is not exported
    # Further lines of the list with this key: the query and the columns of each.
    repeats: Sequence[tuple[str, Mapping[str, str]]] = ()
    match: float | None = None  # how well its page matched, if it was found by its title
    listing: str | None = None  # the id of the listing that `stored` is the record of
    # The work item that waits for the result: its queue, and its key if that is not `key`.
    queue: str = KEYS
    work: str | None = None
    item: Mapping[str, str] = field(default_factory=dict)  # See Seed.
    pinned: str = ""  # the address that the user has given for the item at this shop
    # The records that the user has said are not the item.
    rejected: Sequence[Mapping[str, Any]] = field(default_factory=list)
    pairing: Pairing | None = None  # with `stored`, or with the page that it is sent with
    is_extra: bool = False  # a further copy of the item, which is stored and not exported

    @property
    def by_title(self) -> bool:
        return is_title_key(self.key)

    @property
    def is_described(self) -> bool:
        """Whether a page that shows none of its codes may still be matched with it."""
        return TITLE in self.item and not self.by_address

    @property
    def asked_key(self) -> str:
        """The key of the list that has led to its page, if one has."""
        if self.queue != KEYS:
            return ""
        return self.pairing["key"] if self.pairing else self.key

    @property
    def is_doubtful(self) -> bool:
        """Whether the page that it is sent with only may be the item."""
        return self.pairing is not None and self.pairing["status"] == Outcome.REVIEW

    @property
    def address(self) -> str:
        """The page that the user has named for it, if any."""
        return self.pinned or (self.key if self.by_address else "")

    @property
    def by_address(self) -> bool:
        return is_address(self.key)

    @property
    def code(self) -> str | None:
        """The key, if the item's page must show it."""
        return None if self.by_title or self.by_address else self.key or None

    @property
    def name(self) -> str:
        """The key of its work item."""
        return self.work or self.key

    @property
    def is_of_catalogue(self) -> bool:
        return self.queue not in (KEYS, VISITS)

    def example(self, page: Page) -> Example:
        return Example(page, self.code, self.facts, self.stored)

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


def is_address(key: str) -> bool:
    return key.startswith(("http://", "https://"))


def is_listed(subject: str) -> bool:
    """Return whether the subject of this name is the records of one list."""
    return subject.startswith(LISTED)


def reads_rows(subject: str) -> bool:
    """Return whether its records come from a list's rows, and have no page to be read from."""
    return is_listed(subject) and subject.endswith(ROWS)


def is_title_key(key: str) -> bool:
    return key.startswith(_BY_TITLE)


def title_key(title: str, author: str) -> str:
    return f"{_BY_TITLE}{as_key(title)}:{as_key(author)}"


def described_key(item: Mapping[str, str]) -> str:
    """Return the key of a row that has a title, and no code that holds in every shop."""
    parts = (item.get(name, "") for name in ("title", "variant", "brand", "mpn", "sku"))
    return _BY_TITLE + ":".join(map(as_key, parts))


class Subject(Protocol):
    """A kind of record: the key that finds it, and how its wrappers are learned and checked."""

    name: str  # of its listings and rules in the store
    label: str  # at the start of its files' names
    key_field: str
    # Whether a page can teach a wrapper with no sample values.
    self_teaching: bool
    # The fields on which a page can contradict a wrapper.
    audited_fields: Sequence[str]
    # Words by which a search form may name the key.
    hints: Sequence[str]
    # The fields that `described` gives which are keys too, the best first.
    code_fields: Sequence[str]
    # The fields that the user cannot correct: they name the record, or follow from others.
    fixed_fields: Sequence[str]

    def spellings(self, task: Task) -> dict[str, str]:
        """Return the ways to write the key in a search, by name, the likeliest first."""

    def key_in(self, readings: Readings, wanted: str | None = None) -> str | None:
        """The key that a wrapper has read. Of several codes, the `wanted` one comes first."""

    def described(self, page: Page) -> tuple[str | None, Mapping[str, Any]] | None:
        """The key and the fields of the page's own item, if it has one, read with no wrapper."""

    def shows(self, page: Page, task: Task) -> bool:
        """Return whether the page is about the task's item, judged without a wrapper."""

    def columns(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fields of a record that this subject's feed shows, in the feed's order."""

    def field_values(self, name: str, old: Field | None, typed: str) -> FieldValues:
        """Return what judges the values of a field that the user corrects to `typed`."""

    def learn(self, examples: Sequence[Example]) -> Induction: ...

    def record(
        self, page: Page, readings: Readings, key: str | None, variant: str | None = None
    ) -> tuple[dict[str, Any], list[str]]:
        """Return the item's fields, and the names of those that failed their check and are blank.

        On a page with variants, the record is of the one with this `key`, or else of this name.
        """

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        """Return the fields that should read the same on every visit."""

    def evident_fields(self, page: Page) -> Collection[str]:
        """Return the fields whose values the page gives away with no samples."""

    def contradicted(self, page: Page, readings: Readings) -> Contradictions:
        """The fields for which the page plainly gives another value than the wrapper read."""

    def layout_signature(self, page: Page, readings: Readings) -> Hashable:
        """A cheap sign that stays the same while the audited fields' rules read the same things."""


def is_page_of(
    subject: Subject, task: Task, page: Page, readings: Readings, *, strictly: bool = False
) -> bool:
    """Return whether the page is about the task's item, by the key that a wrapper has read.

    A blank key may mean a redesign, so the page is then judged without the wrapper. Once the
    wrapper has been checked, `strictly` allows that only where the subject knows its keys.
    """
    if (key := subject.key_in(readings, task.key)) is not None:
        # A rule reads one key, and the page may have one for each of its variants.
        return key == task.key or (subject.self_teaching and subject.shows(page, task))
    if strictly and subject.key_field in readings and not subject.self_teaching:
        return False
    return subject.shows(page, task)
