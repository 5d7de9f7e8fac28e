"""Each learner as a function from a task's samples to a function that reads one saved page."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from w3lib.encoding import html_to_unicode

from benchmarks.extraction_sites import Task
from crawler.commands.learn import read_sample_table
from crawler.extraction.induction.learner import induce
from crawler.io.inputs.pages import SavedPage

Reader = Callable[[bytes], Mapping[str, object]]


def wrapsmith(task: Task, method: str = "default") -> Reader:
    with task.table() as table:
        wrapper = induce(read_sample_table(table), method=method).wrapper
    return lambda body: wrapper.extract(SavedPage("page.html", body).load())


def autoscraper(task: Task) -> Reader:
    """Keeps the rules from all the samples, and answers with the first result."""
    import bs4
    from autoscraper import AutoScraper

    if not bs4.__version__.startswith("4.12."):  # With a later one, it finds nothing.
        sys.exit("autoscraper needs the beautifulsoup4 of benchmarks/requirements.txt.")
    scraper = AutoScraper()
    for path, values in task.samples:
        wanted = {name: [value] for name, value in values.items()}
        with suppress(ValueError):
            scraper.build(html=_text(path.read_bytes()), wanted_dict=wanted, update=True)

    def read(body: bytes) -> dict[str, object]:
        found = {}
        with suppress(ValueError):  # Its parser fails on an attribute name that starts with "{".
            found = scraper.get_result_exact(html=_text(body), group_by_alias=True)
        return {name: next(filter(None, values), None) for name, values in found.items()}

    return read


def scrapling(task: Task) -> Reader:
    """Finds each field's element by its text on one sample, and relocates it on other pages."""
    from scrapling.parser import Selector

    elements: dict[str, Any] = {}
    for path, values in task.samples:
        page = Selector(_text(path.read_bytes()))
        for name in values.keys() - elements.keys():
            exact = page.find_by_text(values[name], first_match=False)
            if found := exact or page.find_by_text(values[name], first_match=False, partial=True):
                elements[name] = found[0]

    def read(body: bytes) -> dict[str, object]:
        page = Selector(_text(body))
        found = {name: page.relocate(one, selector_type=True) for name, one in elements.items()}
        return {name: places[0].text.clean() for name, places in found.items() if places}

    return read


def _text(body: bytes) -> str:
    return html_to_unicode(None, body)[1]


LEARNERS: dict[str, Callable[[Task], Reader]] = {
    "wrapsmith": wrapsmith,
    "paper": partial(wrapsmith, method="paper"),
    "autoscraper": autoscraper,
    "scrapling": scrapling,
}
