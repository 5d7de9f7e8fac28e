"""A focused crawl as the user sees it: what was asked for, and the closing summary."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scrapy.settings import BaseSettings

from crawler.engine.run import Report
from crawler.errors import InputError
from crawler.focused.crawl.frontier import Frontier
from crawler.focused.meaning import Meaning
from crawler.focused.queries import State
from crawler.focused.score import PaperWeights, Rubric
from crawler.io.outputs.terminal import command_hint
from crawler.network.sites import downloader_of
from crawler.store.pages import site_totals
from crawler.text.topic import Topic
from crawler.wording import counted

_SHOWN = 10


@dataclass(frozen=True)
class FocusedSpec:
    """The checked arguments and settings of a focused crawl."""

    urls: list[str]
    budget: int
    scope: str
    rubric: Rubric
    meaning: Meaning | None


def read_rubric(keywords: str | None, wrapper_file: str | None, settings: BaseSettings) -> Rubric:
    """Return what scores the crawl's pages."""
    wrapper = None
    if wrapper_file:
        from crawler.extraction.wrapper import load_wrapper

        wrapper = load_wrapper(wrapper_file)
    return Rubric(Topic(keywords) if keywords else None, wrapper, _paper_weights(settings))


def read_budget(settings: BaseSettings) -> int:
    """Return the budget of a crawl that names none."""
    return int(_number(settings, "FOCUSED_MAX_PAGES"))


def _paper_weights(settings: BaseSettings) -> PaperWeights | None:
    scorer = settings["PAGE_SCORER"]
    if scorer not in ("default", "paper"):
        raise InputError(f"PAGE_SCORER must be default or paper, not {scorer!r}.")
    weights = PaperWeights(*(_number(settings, f"PAGE_SCORE_{symbol}") for symbol in "DKM"))
    return weights if scorer == "paper" else None


def _number(settings: BaseSettings, name: str) -> float:
    try:
        number = float(settings[name])
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} must be a number, not {settings[name]!r}.")
    return number


def focused_report(frontier: Frontier, start_sites: Collection[str], has_wrapper: bool) -> Report:
    failures = _failures(frontier, start_sites)
    if not (sites := site_totals(frontier.run.store, frontier.run.id)):
        return Report(failures or ["No page was fetched."], bool(failures))
    lines = [_totals(frontier, sites), *_by_domain(sites), *failures]
    if has_wrapper and not any(site.records for site in sites):
        example = command_hint("extract WRAPPER URL")
        lines.append(f"No page fitted the wrapper. To test it on one page, run {example}.")
    return Report(lines, bool(failures))


def _failures(frontier: Frontier, start_sites: Collection[str]) -> list[str]:
    """What went wrong with the addresses that the user named. Dead links do not count."""
    failed = [row for row in frontier.queue.starts() if row.state in (State.DEAD, State.UNREACHED)]
    lines = [f"Could not start from {row.url or row.key}: {row.detail}." for row in failed[:_SHOWN]]
    if len(failed) > _SHOWN:
        lines.append(f"Could not start from {len(failed) - _SHOWN:,} more addresses.")
    for site in sorted(set(start_sites) - {row.site for row in failed}):
        if error := downloader_of(frontier.run.crawler).site(site).given_up:
            lines.append(f"Gave up on {site}: {error}.")
    return lines


def _totals(frontier: Frontier, sites: Sequence[Any]) -> str:
    states = frontier.queue.counts()
    counts = {
        "with a record": sum(site.records for site in sites),
        "with duplicate content": sum(site.duplicates for site in sites),
    }
    line = f"Fetched {counted(sum(site.pages for site in sites), 'page')}"
    line += "".join(f", {count:,} {what}" for what, count in counts.items() if count) + "."
    if lost := states[State.DEAD] + states[State.UNREACHED]:
        line += f" {counted(lost, 'link')} gave no page."
    if states[State.SKIPPED]:
        line += f" Learned URL rules saved {counted(states[State.SKIPPED], 'request')}."
    if states[State.QUEUED] and frontier.spent >= (frontier.budget or 0):
        waiting = counted(states[State.QUEUED], "link")
        line += f" Stopped at the page limit (-a max_pages) with {waiting} unvisited."
    return line


def _by_domain(sites: Sequence[Any]) -> Iterator[str]:
    for site in sites[:_SHOWN]:
        scores = f"mean score {site.mean:.2f}, best {site.best:.2f}"
        yield f"  {site.site}: {counted(site.pages, 'page')}, {scores}"
    if len(sites) > _SHOWN:
        yield f"  and {counted(len(sites) - _SHOWN, 'more domain')}"
    endings: Counter[str] = Counter()
    for site in sites:
        endings[top_level_domain(site.site)] += site.pages
    if len(sites) > 1:
        shown = ", ".join(f"{ending} {pages:,}" for ending, pages in endings.most_common(_SHOWN))
        yield f"Pages by top-level domain: {shown}."


def top_level_domain(site: str) -> str:
    _, dot, ending = site.partition(":")[0].rstrip(".").rpartition(".")
    return f".{ending}" if dot and not ending.isdigit() else "(none)"
