import json
import subprocess
from pathlib import Path

from tests.conftest import PROJECT
from tests.forking import ForkedProcess

RESULTS = """<form><input name="email"></form><form action="/search"><input name="q"></form>
<h1>Search results</h1><ul><li><a href="/b/1">Optics</a></li></ul><a href="?page=2">Next</a>"""


def inspect(*arguments):
    with ForkedProcess("scrapy", "inspect", *arguments, cwd=PROJECT) as process:
        output = process.communicate(timeout=60)
    return subprocess.CompletedProcess(arguments, process.returncode, *output)


def test_saved_pages_with_and_without_an_address(tmp_path):
    (tmp_path / "a.html").write_text(f'<base href="https://shop.example/search">{RESULTS}')
    (tmp_path / "b.html").write_text(RESULTS)
    (tmp_path / "c.html").write_text("<h1>Page not found</h1>")
    done = inspect(tmp_path, "-O", tmp_path / "out.json")
    assert done.returncode == 0, done.stderr
    rows = json.loads((tmp_path / "out.json").read_text())
    assert [Path(row.pop("page")).name for row in rows] == ["a.html", "b.html", "c.html"]
    assert [row.pop("inferred_next") for row in rows] == [None] * 3
    common = {"kind": "results", "search_form": {"index": 1, "field": "q"}, "next": "?page=2"}
    assert rows == [
        {**common, "results": ["https://shop.example/b/1"]},
        {**common, "results": ["/b/1"]},
        {"kind": "not_found", "search_form": None, "next": None, "results": []},
    ]


def test_the_table_counts_further_results(tmp_path):
    second = '<li><a href="/b/2">Acoustics</a></li></ul>'
    (tmp_path / "a.html").write_text(RESULTS.replace("</ul>", second))
    table = inspect(tmp_path).stdout
    assert "q (form 1)" in table
    assert "/b/1 and 1 more" in table


def test_no_pages_is_a_wrong_call():
    done = inspect()
    assert done.returncode == 2
    assert done.stderr.startswith("Error: Name the pages")
