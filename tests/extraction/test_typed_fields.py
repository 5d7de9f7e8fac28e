"""Typed values: what fits a field, and how it is written."""

import random
from datetime import date, timedelta

import pytest

from crawler.documents.page import Page
from crawler.extraction.correction.learning import Pointer, StoredItem, learn_field
from crawler.extraction.listed import ListedItems
from crawler.extraction.teacher import Example
from crawler.extraction.wrapper import Wrapper
from crawler.text.dates import is_day_first, iso_dates
from tests.extraction.made_sites import job, job_page, learned, record

SALARY = {"kind": "price", "words": ["year"]}


def read(text, **field):
    wrapper = Wrapper.from_json({"fields": {"x": {"xpath": "//p", "typed": True, **field}}})
    return wrapper.extract(Page("https://a.example/", f"<p>{text}</p>"))["x"]


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("£32,000 per year", SALARY, 32000),
        ("£32,000 p.a. plus £500 bonus", SALARY, 32000),
        ("£32,000", SALARY, 32000),
        ("Competitive, plus £500 joining bonus", SALARY, None),
        ("£500 joining bonus", SALARY, None),
        ("£12.50 per hour", SALARY, None),
        ("£45k", SALARY, None),
        ("£30,000 - £35,000 per year", SALARY, None),
        ("Up to £40,000", SALARY, None),
        ("<b>$120</b><b>10%</b>", {"kind": "price", "words": ["%"]}, None),
        ("Grade 5", SALARY, None),
        ("1.299,00 €", {"kind": "price", "form": "1234,5"}, 1299.0),
        ("1,250", {"kind": "number", "form": "1234,5"}, 1.25),
        ("1 page", {"kind": "number", "words": ["page"]}, 1),
        ("-12", {"kind": "number"}, -12),
        ("9" * 400, {"kind": "number"}, None),
        ("$5", {"kind": "currency", "form": "CAD"}, "CAD"),
        ("€5", {"kind": "currency", "form": "CAD"}, "EUR"),
        ("Posted Friday, 4 June 2010", {"kind": "date"}, "2010-06-04"),
        ("June 2010", {"kind": "date"}, "2010-06"),
        ("Marketing 2010", {"kind": "date"}, None),
        ("04/06/2010", {"kind": "date", "form": "DD/MM/YYYY"}, "2010-06-04"),
        ("04/06/2010", {"kind": "date", "form": "MM/DD/YYYY"}, "2010-04-06"),
        ("04/06/2010", {"kind": "date"}, None),
        ("Tel. 0113 496 0480", {"kind": "phone"}, "0113 496 0480"),
        ("Milton Keynes", {"kind": "phone"}, None),
        ("Leeds", {"kind": "identifier"}, None),
        ("00123", {"kind": "identifier"}, "00123"),
        ("Heron Press (1 May 2010)", {"form": "undated"}, "Heron Press"),
        ("Heron Press, May 2010", {"form": "undated"}, "Heron Press"),
        ("N/A", {}, None),
    ],
)
def test_a_value_fits_or_is_blank(text, field, value):
    assert repr(read(text, **field)) == repr(value)


def test_a_field_that_is_not_typed_reads_as_it_always_did():
    assert read("Competitive, plus £500", kind="price", typed=False) == "500"


@pytest.mark.parametrize("pattern", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y"])
def test_a_sites_dates_come_back_in_iso_form(pattern):
    chance = random.Random(pattern)
    days = [date(1990, 1, 1) + timedelta(chance.randrange(15_000)) for _ in range(60)]
    texts = [day.strftime(pattern) for day in days]
    day_first = is_day_first(texts)
    assert [iso_dates(text, day_first=day_first) for text in texts] == [[str(one)] for one in days]


def taught(columns, page=job_page):
    samples = [{name: str(value(job(at))) for name, value in columns.items()} for at in range(3)]
    examples = [Example(page(at), None, samples[at] if at < 3 else {}) for at in range(3)]
    subject = ListedItems(list(columns))
    wrapper = subject.learn(examples).wrapper
    return lambda page: subject.record(page, wrapper.read(page), None)


def test_samples_give_exactly_their_columns_with_types():
    columns = {name: lambda one, name=name: one[name] for name in job(0)}
    assert taught(columns)(job_page(40)) == (job(40), [])


def test_what_does_not_fit_is_blank_and_named():
    columns = {"pay": lambda one: one["salary"], "tel": lambda one: one["phone"]}
    reader = taught(columns | {"currency": lambda one: "GBP", "lift": lambda one: ""})
    assert reader(job_page(40))[0] == {
        "pay": 51100,
        "tel": "0113 496 0480",
        "currency": "GBP",
        "lift": None,
    }
    fields, unfit = reader(job_page(40, salary="Competitive, plus £500 bonus", phone="Leeds"))
    assert not any(fields.values())
    assert {"pay", "tel"} <= set(unfit)


def test_a_name_that_runs_on_into_a_date_is_cut():
    reader = taught({"employer": lambda one: one["employer"]})
    assert reader(job_page(4, employer="Elm Ltd (1 May 2010)"))[0] == {"employer": "Elm Ltd"}


@pytest.mark.parametrize("name", ["salary", "closes", "phone"])
def test_a_corrected_field_stays_typed(name):
    pages = list(map(job_page, range(6)))
    wrapper = learned(pages)
    first, *others = (StoredItem(page, record(wrapper, page)) for page in pages)
    pointer = Pointer(first, str(job(0)[name]))
    field = learn_field(ListedItems(), wrapper, name, pointer, others).field
    assert Wrapper({name: field}).extract(job_page(40)) == {name: job(40)[name]}
