"""The add-on for a Scrapy project of the user's own."""

from __future__ import annotations

import builtins
from functools import cached_property
from typing import Self

from scrapy import Request, Spider
from scrapy.settings import BaseSettings
from scrapy.spiderloader import SpiderLoader, SpiderLoaderProtocol
from scrapy.utils.misc import load_object

from wrapsmith._name_clash import check_not_hidden, hidden_by

_PREFIX = "wrapsmith."
_PROJECTS_LOADER = "WRAPSMITH_PROJECT_LOADER"


class Addon:
    """Gives a Scrapy project wrapsmith's spiders: `ADDONS = {"wrapsmith.Addon": 500}`.

    It changes nothing for the project's own spiders. Each of ours brings its own defaults.
    """

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        if _PROJECTS_LOADER not in settings:
            settings.set(_PROJECTS_LOADER, settings["SPIDER_LOADER_CLASS"], "addon")
            priority = settings.getpriority("SPIDER_LOADER_CLASS") or 0
            settings.set("SPIDER_LOADER_CLASS", f"{__name__}.JointSpiderLoader", priority)


class JointSpiderLoader:
    """The project's spiders, and then ours. Where it uses one of our names, ours has a prefix."""

    def __init__(self, project: SpiderLoaderProtocol) -> None:
        self.project = project

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        return cls(load_object(settings[_PROJECTS_LOADER]).from_settings(settings))

    @cached_property
    def _ours(self) -> SpiderLoader:
        check_not_hidden()
        from crawler.addon import our_settings

        return SpiderLoader(BaseSettings({"SPIDER_MODULES": our_settings()["SPIDER_MODULES"]}))

    def load(self, spider_name: str) -> type[Spider]:
        try:
            return self.project.load(spider_name)
        except KeyError:
            return self._ours.load(spider_name.removeprefix(_PREFIX))

    def list(self) -> builtins.list[str]:
        theirs = self.project.list()
        return [*theirs, *(_PREFIX + name if name in theirs else name for name in self.our_names())]

    def our_names(self) -> builtins.list[str]:
        return [] if hidden_by() else self._ours.list()

    def find_by_request(self, request: Request) -> builtins.list[str]:
        return self.project.find_by_request(request)


def is_enabled(settings: BaseSettings) -> bool:
    addons = settings.getdict("ADDONS")
    return any(addons.get(key) is not None for key in ("wrapsmith.Addon", Addon))
