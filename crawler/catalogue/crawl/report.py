"""The closing summary of a catalogue crawl."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from crawler.catalogue.crawl.shop import Shop
from crawler.catalogue.queries import AddressKind, AddressState, records_by_start
from crawler.engine.run import Report, Run
from crawler.wording import counted

_TROUBLES_TO_SHOW = 3


def catalogue_report(run: Run, shops: Sequence[Shop]) -> Report:
    lines, troubled = [], False
    records, parts = records_by_start(run.store, run.id), Counter(shop.site for shop in shops)
    for shop in shops:
        name = shop.site if shop.survey.is_whole_shop and parts[shop.site] == 1 else shop.url
        count, troubles = records[shop.url], shop.queue.troubles(_TROUBLES_TO_SHOW)
        is_read = shop.queue.counts(AddressKind.PRODUCT)[AddressState.DONE] > 0
        if count or is_read:
            source = " and ".join(shop.survey.used) or "its pages"
            coverage = _coverage(run, shop, bool(troubles))
            lines.append(f"{name}: {counted(count, 'record')}, by way of {source}. {coverage}")
        elif run.complete or shop.survey.failure:
            lines.append(f"{name}: {_why_nothing(shop)}.")
        for detail, pages, url in troubles:
            unread = f"{counted(pages, 'page')} could not be read ({detail})"
            lines.append(f"{name}: {unread}{', such as' if pages > 1 else ':'} {url}")
        troubled |= bool(troubles or shop.survey.failure or not (count or is_read))
    return Report(lines, troubled)


def _coverage(run: Run, shop: Shop, has_troubles: bool) -> str:
    survey = shop.survey
    whole = "catalogue" if survey.is_whole_shop else "category"
    if not run.complete:
        return f"The {whole} is not yet complete."
    if survey.is_complete and not has_troubles:
        return f"The {whole} is complete."
    if survey.is_complete:
        return f"The {whole} is complete but for these:"
    why = survey.failure or survey.last_gap or "no source was read to its end"
    return f"The {whole} is not known to be complete: {why}."


def _why_nothing(shop: Shop) -> str:
    survey = shop.survey
    if survey.failure:
        return f"no products could be read ({survey.failure})"
    if survey.is_over_budget:
        return f"no products were found: {survey.last_gap}"
    advice = "" if survey.renders else "; if a script draws them, try -a render=always"
    return f"no products were found on {counted(survey.pages_fetched, 'page')}{advice}"
