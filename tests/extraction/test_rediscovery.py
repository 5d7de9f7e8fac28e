"""Repairing a list's wrapper: its columns keep their names, whatever the new design calls them."""

from functools import cache, partial

import pytest

from crawler.extraction.listed import ListedItems
from crawler.extraction.redesign import repair_wrapper, suspect_fields
from crawler.extraction.sampled import SampledItems
from crawler.extraction.teacher import Example
from crawler.extraction.templates import is_of_kind
from tests.collect.board import JOB_FIELDS, Board, values
from tests.collect.board import job as listed_job
from tests.extraction.made_sites import (
    job,
    job_page,
    labelled,
    learned,
    news_page,
    record,
    relabelled,
    unlabelled,
)
from tests.listings.user import User

RENAMED = partial(labelled, labels=("Employer", "Place", "Pay", "Phone", "Reference", "Closes"))
NO_PHONE = partial(labelled, labels=("Employer", "Location", "Salary", "", "Reference", "Closes"))


@cache
def wrapper():
    return learned([job_page(number) for number in range(12)])


def repaired(design, *, stored, has_worked=False, **changes):
    examples = [
        Example(
            job_page(number, design, **changes),
            stored=record(wrapper(), job_page(number)) if stored else None,
        )
        for number in range(30, 35)
    ]
    return repair_wrapper(ListedItems(), wrapper(), examples, has_worked=has_worked)


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize(
    ("design", "lost"),
    [
        (relabelled, []),
        (unlabelled, []),
        (RENAMED, []),
        (NO_PHONE, ["phone"]),
        (partial(relabelled, without="employer"), ["employer"]),
    ],
)
def test_the_columns_go_on_and_a_dropped_one_is_blank(design, lost, stored):
    repair = repaired(design, stored=stored)
    before, page = record(wrapper(), job_page(50)), job_page(50, design)
    assert list(repair.lost) == lost
    assert list(record(repair.wrapper, page).items()) == [*(before | dict.fromkeys(lost)).items()]
    assert record(repair.wrapper, job_page(50)) == before
    assert is_of_kind(repair.wrapper, page)
    assert not suspect_fields(ListedItems(), repair.wrapper, Example(page, stored=before))


def test_news_pages_are_no_redesign():
    examples = [Example(news_page(number)) for number in range(5)]
    repair = repair_wrapper(ListedItems(), wrapper(), examples)
    assert (repair.wrapper, repair.lost) == (wrapper(), ())


def test_pages_that_lack_a_field_do_not_lend_it_another():
    bonus = partial(
        labelled, labels=("Employer", "Location", "Bonus", "Phone", "Reference", "Closes")
    )
    assert repaired(bonus, stored=False, has_worked=True).wrapper == wrapper()


def test_values_that_the_site_has_changed_are_no_redesign():
    repair = repaired(labelled, stored=True, location="Remote")
    assert (repair.wrapper, list(repair.lost)) == (wrapper(), [])


@pytest.mark.parametrize("stored", [0, 1])
def test_a_keyed_wrapper_is_repaired_with_hardly_a_stored_record(stored):
    subject, names = SampledItems("reference"), ("reference", "title", "salary")
    known = [{name: str(job(number)[name]) for name in names} for number in range(3)]
    old = subject.learn([Example(job_page(at), None, one) for at, one in enumerate(known)]).wrapper
    examples = [Example(job_page(number, relabelled)) for number in range(30, 35)]
    examples[:stored] = [
        one._replace(stored=old.extract(job_page(30))) for one in examples[:stored]
    ]
    new = repair_wrapper(subject, old, examples, has_worked=False).wrapper
    assert new.extract(job_page(50, relabelled)) == {name: str(job(50)[name]) for name in names}


@pytest.mark.parametrize("keeps_jobs", [True, False])
def test_a_crawl_goes_on_after_a_redesign_that_drops_a_field(wrapsmith, serve, keeps_jobs):
    user, site = User(wrapsmith, serve), serve(board := Board(size=14))
    user.crawl("collect", site=f"{site.url}/jobs")
    if not keeps_jobs:
        board.jobs = {number: listed_job(number) for number in range(20, 34)}
    board.redesigned = True
    for number in board.jobs:
        page = board.job_page(number).replace("<b>Employer</b>", "<b>Firm</b>")
        before, _, rest = page.partition('<li class="reference">')
        board.answers[f"/job/{number}"] = before + rest.partition("</li>")[2]
    result = user.crawl("collect", site=f"{site.url}/jobs")
    names = [name for name in JOB_FIELDS if name != "reference"]
    assert values(result.items, names) == board.truth(names)
    assert {item["reference"] for item in result.items} == {None}
    assert "no longer show reference" in result.stderr
    assert {change["field"] for change in user.rows("export", "changes")} <= {"page"}
