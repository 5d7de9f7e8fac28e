"""Our code is installed as `crawler`, and the user may have a module of that name."""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

_HOME = Path(__file__).resolve().parent.parent


def hidden_by() -> str | None:
    """Return a warning about the module that `import crawler` finds in place of ours, if any."""
    module = sys.modules.get("crawler")
    spec = module.__spec__ if module else find_spec("crawler")
    origin = Path(spec.origin) if spec and spec.origin else None
    if origin and origin.resolve().parent == _HOME / "crawler":
        return None
    folders = spec.submodule_search_locations if spec else None
    return _advice(next(iter(folders or ()), origin), "hides")


def check_not_hidden() -> None:
    if sentence := hidden_by():
        raise ImportError(sentence, name="crawler")


def hiding_in(project: Path) -> str | None:
    """Return a warning about the project's own `crawler`, if ours is found first.

    Scrapy puts a project's folder last on the path.
    """
    spec = PathFinder.find_spec("crawler", [str(project)])
    is_a_checkout = (project / "crawler/components/priority.py").exists()
    if not (spec and spec.origin) or is_a_checkout or hidden_by():
        return None
    return _advice(next(iter(spec.submodule_search_locations or ()), spec.origin), "is hidden by")


def _advice(theirs: object, relation: str) -> str:
    return (
        f"Your module {theirs or 'crawler'} {relation} wrapsmith's package `crawler`: rename "
        "yours, or install wrapsmith in an environment of its own."
    )
