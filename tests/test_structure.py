"""Rules for the source as a whole, which the linters cannot hold."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.conftest import PROJECT

OURS = ("crawler", "pipelines", "settings", "spiders", "wrapsmith")
COMPAT = PROJECT / "crawler/components/compat.py"
# Documented, despite the underscore: by named tuples, SQLAlchemy's rows, `os` and lxml.
DOCUMENTED = {"_asdict", "_fields", "_make", "_replace", "_mapping", "_exit", "_Element"}


@pytest.fixture(scope="module")
def nodes():
    paths = [path for top in OURS for path in (PROJECT / top).rglob("*.py")]
    return {path: list(ast.walk(ast.parse(path.read_bytes()))) for path in paths}


STANDARD = sys.stdlib_module_names | {"compression"}  # new in Python 3.14


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def project_name(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in DOCUMENTED


def test_every_third_party_import_is_declared(nodes):
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    requirements = re.findall(r"^\w.*", (PROJECT / "requirements.txt").read_text(), re.M)
    for extra, more in project["optional-dependencies"].items():
        requirements += [] if extra in ("lint", "test") else more
    declared, providers = set(map(project_name, requirements)), packages_distributions()
    packages = {name.partition(".")[0] for found in nodes.values() for name in imported(found)}
    assert [
        package
        for package in packages - STANDARD - {*OURS, "_typeshed"}
        if declared.isdisjoint(map(project_name, providers.get(package, [package])))
    ] == []


def test_only_compat_reaches_into_a_library(nodes):
    """A private name that we neither define nor set on `self` is a library's."""
    reached = []
    for path, found in nodes.items():
        used = {node.attr for node in found if isinstance(node, ast.Attribute)}
        used |= {
            part
            for name in imported(found)
            if name.startswith(("scrapy", "twisted"))
            for part in name.split(".")
        }
        reached += [(path, name) for name in used if is_private(name)]
    ours = {name for path in nodes.keys() - {COMPAT} for name in defined(nodes[path])}
    assert {path for path, name in reached if name not in ours} == {COMPAT}


def defined(nodes):
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            if isinstance(node, ast.Name):
                yield node.id
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self":
                yield node.attr


def test_a_setting_names_every_module_of_components():
    naming = [*(PROJECT / "settings").glob("*.py"), *(PROJECT / "spiders").glob("*.py")]
    text = "".join(path.read_text() for path in naming)
    text = text.replace("{_NETWORK}", "crawler.network")
    modules = {
        ".".join(path.relative_to(PROJECT).with_suffix("").parts)
        for path in COMPAT.parent.rglob("[!_]*.py")
    }
    unnamed = {module.rpartition(".")[2] for module in modules if f'"{module}.' not in text}
    assert unnamed == {"compat", "priority"}  # Users name the second themselves.
