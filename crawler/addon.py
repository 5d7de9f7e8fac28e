"""Brings our defaults and components into settings that are the user's."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from scrapy.settings import BaseSettings
from scrapy.utils.python import global_object_name

from crawler.engine.child_process import our_settings_module
from crawler.errors import InputError

# These make a project what it is, so they stay its own.
_THE_PROJECTS = ("ADDONS", "BOT_NAME", "COMMANDS_MODULE", "SPIDER_MODULES")
_ASYNCIO_REACTOR = "twisted.internet.asyncioreactor.AsyncioSelectorReactor"
# Times may have a fraction, even where the default is whole.
_IS_A_TIME = re.compile(r"_(?:DELAY|JITTER|SECONDS|TIMEOUT|WAIT)$|^BACKOFF_")


class DownloadTables:
    """The add-on of our own project: any spider's middlewares and handlers join ours."""

    def update_settings(self, settings: BaseSettings) -> None:
        merge_components(settings, ("DOWNLOADER_MIDDLEWARES", "DOWNLOAD_HANDLERS"))


def our_settings() -> dict[str, Any]:
    module = import_module(our_settings_module())
    return {
        name: value for name, value in vars(module).items() if name.isupper() and name[0] != "_"
    }


def adopt_defaults(settings: BaseSettings, *, keep: Iterable[str] = ()) -> None:
    """Give our default to each setting that another project has not set, except for `keep`."""
    if "REQUIRED_COMPONENTS" in settings:
        return
    ours = our_settings()
    kept = {*_THE_PROJECTS, *ours["REQUIRED_COMPONENTS"], *keep}
    for name in ("TELNETCONSOLE_ENABLED", "REMOTE_CONTROL_ENABLED"):
        if settings.getpriority(name) and settings.getbool(name):
            kept.add("EXTENSIONS_BASE")
    settings.setdict({name: ours[name] for name in ours.keys() - kept}, "addon")
    # The project's own, such as scrapy-redis's, are for its own spiders. Ours need these.
    needed = {name: ours[name] for name in ("DOWNLOADER", "SCHEDULER_PRIORITY_QUEUE")}
    settings.setdict(needed | {"JOBDIR": None}, "spider")
    settings.set("SCHEDULER", "scrapy.core.scheduler.Scheduler", "project")
    if not settings["STORE_URL"]:
        settings.set("REDIS_URL", None, "project")


def merge_components(settings: BaseSettings, tables: Iterable[str] | None = None) -> None:
    """Add REQUIRED_COMPONENTS to the user's tables, or to those named.

    An entry that the user has given another value, or switched off, stays so.
    """
    required: dict[str, Mapping[str, Any]] = settings.getdict("REQUIRED_COMPONENTS")
    for name in required.keys() & (required if tables is None else tables):
        theirs = settings.getdict(name)
        named = {key if isinstance(key, str) else global_object_name(key) for key in theirs}
        ours = {key: value for key, value in required[name].items() if key not in named}
        settings.set(name, ours | theirs, settings.getpriority(name) or 0)


def check_setting(name: str, value: str, default: object) -> None:
    """Refuse a value of the wrong type now. Scrapy would, but in the middle of the run."""
    given = BaseSettings({name: value})
    read: Callable[[str], float]
    if isinstance(default, bool):
        read, kind = given.getbool, "True or False"
    elif isinstance(default, int) and not _IS_A_TIME.search(name):
        read, kind = given.getint, f"a whole number, such as {default}"
    elif isinstance(default, int | float):
        read, kind = given.getfloat, f"a number, such as {default}"
    else:
        return
    with suppress(ValueError, OverflowError):
        if math.isfinite(read(name)):
            return
    raise InputError(f"must be {kind}, not {value!r}.", argument=name)


def check_reactor(settings: BaseSettings) -> None:
    is_asyncio = settings["TWISTED_REACTOR"] == _ASYNCIO_REACTOR
    if not (is_asyncio and settings.getbool("TWISTED_REACTOR_ENABLED")):
        raise InputError(
            "This spider needs the asyncio reactor: add "
            f"-s TWISTED_REACTOR_ENABLED=True -s TWISTED_REACTOR={_ASYNCIO_REACTOR}"
        )


def settings_warnings(settings: BaseSettings) -> list[str]:
    """Return a warning for each of the user's components that will not work as expected."""
    warnings = []
    middlewares = [
        key if isinstance(key, str) else global_object_name(key)
        for key, order in settings.getdict("SPIDER_MIDDLEWARES").items()
        if order is not None
    ]
    if own := [
        path for path in middlewares if not path.startswith(("scrapy.", "crawler.components."))
    ]:
        warnings.append(
            f"This spider does not use spider middlewares, so {', '.join(own)} will not see its "
            "requests and items. Use a downloader middleware or an item pipeline."
        )
    ours = settings.getdict("REQUIRED_COMPONENTS").get("DOWNLOAD_HANDLERS", {})
    handlers = settings.getdict("DOWNLOAD_HANDLERS")
    if any(ours.get(one) and handlers.get(one) not in (None, ours[one]) for one in ours):
        warnings.append(
            "DOWNLOAD_HANDLERS names a handler of your own, so wrapsmith's browser is not used."
        )
    return warnings
