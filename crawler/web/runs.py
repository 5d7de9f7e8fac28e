"""The list of runs, and each run's outcomes, harvest and results."""

from __future__ import annotations

from flask import Blueprint, abort, render_template

from crawler.errors import InputError
from crawler.freshness.verdict import Ending
from crawler.lookup.outcomes import Outcome
from crawler.store.database import AnyRow
from crawler.store.exports import LOOKUP_SPIDERS
from crawler.store.run_details import (
    Outcomes,
    run_items,
    run_list,
    scores_in_order,
    yields_in_order,
)
from crawler.store.runs import find_run
from crawler.web.charts import harvest_chart
from crawler.web.visit import argument, page_number, store

pages = Blueprint("runs", __name__)

ON_TOPIC = 0.25
# By spider: what its results are, and what its harvest curve counts.
_RESULTS = {
    "focused": ("pages", f"pages scored {ON_TOPIC} or more, counted as they were fetched"),
    "deepweb": ("forms", "pages gave a search form, counted as they were fetched"),
    "refresh": ("changes", "pages had changed, counted from the most urgent"),
}
_LOOKUP_RESULTS = ("records", "look-ups found their item, counted down the list")


@pages.get("/runs")
def listing() -> str:
    return render_template("runs.html", found=run_list(store(), page_number()))


@pages.get("/runs/<int(max=2147483647):number>")
def one(number: int) -> str:
    try:
        run = find_run(store(), number)
    except InputError:
        run = None
    if run is None:
        abort(404)
    outcomes, is_lookup = Outcomes(store(), run), run.spider in LOOKUP_SPIDERS
    tab = argument("tab") or ("outcomes" if is_lookup or argument("outcome") else "results")
    if tab == "outcomes":
        found = outcomes.listed(argument("outcome"), page_number())
    else:
        found = run_items(store(), run.id, page_number())
    hits = _hits(run, outcomes)
    kind, meaning = _RESULTS.get(run.spider, _LOOKUP_RESULTS)
    return render_template(
        "run.html",
        run=run,
        is_lookup=is_lookup,
        kind=kind,
        outcomes=outcomes,
        tab=tab,
        found=found,
        hits=sum(hits),
        tries=len(hits),
        harvest=hits and harvest_chart(hits),
        meaning=meaning,
    )


def _hits(run: AnyRow, outcomes: Outcomes) -> list[bool]:
    """For each page or input in turn, whether it was what the run was after."""
    if run.spider == "focused":
        return [score >= ON_TOPIC for score in scores_in_order(store(), run.id)]
    if run.spider == "deepweb":
        return yields_in_order(store(), run.id)
    return [outcome in (Outcome.FOUND, Ending.CHANGED) for outcome in outcomes.in_order()]
