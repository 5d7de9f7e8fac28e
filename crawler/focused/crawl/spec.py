"""The checked arguments and settings of a focused crawl."""

from __future__ import annotations

import math
from dataclasses import dataclass

from scrapy.settings import BaseSettings

from crawler.errors import InputError
from crawler.focused.crawl.arguments import FocusedArguments
from crawler.focused.meaning import Meaning, load_meaning
from crawler.focused.score import PaperWeights, Rubric
from crawler.io.inputs.lists import read_urls
from crawler.text.topic import Topic


@dataclass(frozen=True)
class FocusedSpec:
    urls: list[str]
    budget: int
    scope: str
    rubric: Rubric
    meaning: Meaning | None


def read_spec(arguments: FocusedArguments, settings: BaseSettings) -> FocusedSpec:
    wrapper = topic = None
    if path := arguments.wrapper:
        from crawler.extraction.wrapper import load_wrapper

        wrapper = load_wrapper(path)
    if arguments.keywords:
        topic = Topic(arguments.keywords)
    elif not wrapper:
        raise arguments.missing("keywords")
    return FocusedSpec(
        read_urls(arguments.urls),
        arguments.max_pages or int(_number(settings, "FOCUSED_MAX_PAGES")),
        arguments.scope,
        Rubric(topic, wrapper, _paper_weights(settings)),
        load_meaning(arguments.meaning, topic, settings["MEANING_MODEL_DIR"]),
    )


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
