"""The list of runs; each run's progress, outcomes and results; stopping and continuing it."""

from __future__ import annotations

import shlex
from contextlib import suppress

from flask import Blueprint, abort, render_template
from werkzeug import Response

from crawler.engine.child_process import crawl_command
from crawler.engine.job_settings import load_job_settings
from crawler.errors import InputError, WrapsmithError
from crawler.exports import LOOKUP_SPIDERS
from crawler.outcomes import Outcome
from crawler.store.database import AnyRow
from crawler.store.runs import ask_to_stop, find_run, is_running
from crawler.web.charts import harvest_chart
from crawler.web.launcher import launcher
from crawler.web.queries.overview import change_list
from crawler.web.queries.runs import ON_TOPIC, Outcomes, run_items, run_list
from crawler.web.uploads import upload_at
from crawler.web.visit import argument, folder, go_back, go_to, page_number, store

pages = Blueprint("runs", __name__)

_RUN = "/runs/<int(max=2147483647):number>"
# By spider: what its results are, and what its harvest curve counts.
_RESULTS = {
    "focused": ("pages", f"pages scored {ON_TOPIC} or more, counted as they were fetched"),
    "deepweb": ("forms", "pages gave a search form, counted as they were fetched"),
    "refresh": ("changes", "pages had changed, counted from the most urgent"),
}
_LOOKUP_RESULTS = ("records", "look-ups found their item, counted down the list")


def run_numbered(number: int) -> AnyRow:
    try:
        return find_run(store(), number) or abort(404)
    except InputError:
        abort(404)


def list_argument(run: AnyRow) -> str | None:
    """Return the list argument of a look-up of books or products, or None for another run."""
    names = ("isbns", "codes", "urls") if run.spider in LOOKUP_SPIDERS else ()
    return next(filter(None, map(run.arguments.get, names)), None)


def run_state(run: AnyRow) -> str:
    if is_running(store(), run):
        return "stopping" if run.stop_asked_at else "running"
    if run.state == "unfinished":
        return "interrupted" if run.ended_at is None else "stopped"
    if run.state == "finished":
        return "with problems" if run.exit_status else "finished"
    return "abandoned"


def _arguments_to_continue(run: AnyRow) -> dict[str, str]:
    """Return the arguments that continue the run. With `fresh` it would start over."""
    return {name: value for name, value in run.arguments.items() if name != "fresh"}


def _command_of(run: AnyRow) -> str:
    """Return the command line that continues the run, with its saved settings and feeds."""
    options = []
    with suppress(WrapsmithError):  # Continue says why they cannot be read.
        options = load_job_settings(folder(), run.job).as_options()
    return shlex.join([*crawl_command(run.spider, _arguments_to_continue(run)), *options])


def _first_tab(run: AnyRow, outcomes: Outcomes) -> str:
    """Until a look-up has finished with some records, its outcomes say more than its results."""
    has_records = run.state == "finished" and outcomes.totals[Outcome.FOUND] > 0
    shows_records = has_records and run.spider in LOOKUP_SPIDERS
    return "outcomes" if outcomes.is_lookup and outcomes.totals and not shows_records else "results"


@pages.get("/runs")
def listing() -> str:
    return render_template("runs.html", found=run_list(store(), page_number()))


@pages.get(_RUN)
def one(number: int) -> str:
    run = run_numbered(number)
    state = run_state(run)  # Read first, so that the page reloads if the run ends meanwhile.
    outcomes = Outcomes(store(), run)
    is_lookup = outcomes.is_lookup
    kind, meaning = _RESULTS.get(run.spider, _LOOKUP_RESULTS)
    outcome, site = argument("outcome"), argument("site")
    tab = argument("tab") or ("outcomes" if outcome or site else _first_tab(run, outcomes))
    if tab == "outcomes":
        found = outcomes.listed(outcome, site, page_number())
    elif tab == "changes" or kind == "changes":
        tab, found = "changes", change_list(store(), run.id, page_number())
    else:
        tab, found = kind, run_items(store(), run.id, page_number())
    listed = list_argument(run)
    return render_template(
        "run.html",
        run=run,
        state=state,
        kind=kind,
        outcomes=outcomes,
        tab=tab,
        found=found,
        titles=outcomes.titles(found.rows) if tab == "outcomes" and is_lookup else {},
        hits=sum(hits for _, hits in outcomes.harvest),
        tries=sum(tries for tries, _ in outcomes.harvest),
        harvest=outcomes.harvest and harvest_chart(outcomes.harvest),
        meaning=_LOOKUP_RESULTS[1] if is_lookup else meaning,
        is_lookup=is_lookup,
        command_line=_command_of(run),
        listed=listed,
        upload=listed and upload_at(listed),
    )


@pages.post(f"{_RUN}/stop")
def stop(number: int) -> Response:
    ask_to_stop(store(), run_numbered(number).id)
    return go_back()


@pages.post(f"{_RUN}/continue")
def continue_run(number: int) -> Response:
    """Continue the run or, if it has finished, do its job again."""
    run = run_numbered(number)
    if is_running(store(), run):
        return go_back()
    launcher().wait_for_exit(run.scrapyd_job)
    earlier = load_job_settings(folder(), run.job)
    return go_to(f"/starting/{launcher().crawl(run.spider, _arguments_to_continue(run), earlier)}")
