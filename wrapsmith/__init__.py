"""Verified records from shops' pages, with no selectors to write. See docs/python.md.

Each name is imported when it is first used.
"""

import typing as _typing

if _typing.TYPE_CHECKING:
    from crawler.api.crawling import acatalogue, acollect, alookup, catalogue, collect, lookup
    from crawler.api.matching import match
    from crawler.api.reading import Wrapper, learn, read
    from crawler.api.stored import compare, history
    from crawler.errors import AlreadyRunningError, InputError, WrapsmithError
    from wrapsmith._addon import Addon

__all__ = [
    "Addon",
    "AlreadyRunningError",
    "InputError",
    "Wrapper",
    "WrapsmithError",
    "acatalogue",
    "acollect",
    "alookup",
    "catalogue",
    "collect",
    "compare",
    "history",
    "learn",
    "lookup",
    "match",
    "read",
]

_HOMES = {
    **dict.fromkeys(
        ("acatalogue", "acollect", "alookup", "catalogue", "collect", "lookup"),
        "crawler.api.crawling",
    ),
    **dict.fromkeys(("Wrapper", "learn", "read"), "crawler.api.reading"),
    **dict.fromkeys(("AlreadyRunningError", "InputError", "WrapsmithError"), "crawler.errors"),
    **dict.fromkeys(("compare", "history"), "crawler.api.stored"),
    "match": "crawler.api.matching",
    "Addon": "wrapsmith._addon",
    "__version__": "crawler",
}

if not _typing.TYPE_CHECKING:  # A type checker would take any name for one of ours.

    def __getattr__(name):
        from importlib import import_module

        from wrapsmith._name_clash import check_not_hidden

        if name not in _HOMES:
            raise AttributeError(f"module 'wrapsmith' has no attribute {name!r}")
        if name != "Addon":  # The project's own spiders must run all the same.
            check_not_hidden()
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value

    def __dir__():
        return __all__
