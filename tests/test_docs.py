"""The manual's commands run, its links lead somewhere, and it names every setting."""

import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from scrapy.settings import default_settings

import settings
from crawler.demo.catalogue import books
from crawler.demo.server import serving
from crawler.documents.page import Page
from tests.conftest import PROJECT
from tests.serving import free_port

MANUAL = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
EXAMPLE_SITE = re.compile(r"https://[\w.]*example(\.org)?")
# These install something or start servers, and have tests of their own.
NOT_RUN = re.compile(r"scrapy serve|\.scrapyd|STORE_URL")
# The other commands are forked, which saves each a second of imports.
NEEDS_A_SHELL = re.compile(r"[|<>&;$*\\]")


def commands(document):
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", document.read_text(), re.S | re.M):
        prompt = {"sh": "", "console": r"\$ "}.get(language)
        if prompt is not None:
            pattern = rf"^{prompt}((?:scrapy|wrapsmith) (?:.*\\\n)*.*|cat > (?s:.*?)\nEND)$"
            yield from (one for one in re.findall(pattern, block, re.M) if not NOT_RUN.search(one))


def furnish(folder, shop):
    """The files that the examples speak of, made from the bundled shop."""
    fetch = build_opener(ProxyHandler({})).open
    shutil.copy(PROJECT / "seed.txt", folder)
    shutil.copy(PROJECT / "crawler/demo/stock.csv", folder)
    # On its usual port, the shop of one test would answer another's crawl, and then leave.
    (folder / ".wrapsmith").mkdir()
    (folder / ".wrapsmith/demo-ports.txt").write_text(f"{free_port()}\n")
    (folder / "starts.txt").write_text(shop)
    (folder / "pages").mkdir()
    rows = []
    for number, book in enumerate(books()[:4]):
        results = Page.from_bytes(shop, fetch(f"{shop}/search?q={book.isbn13}").read())
        url = next(link.url for link in results.links if link.text == book.title)
        (folder / f"pages/{number}.html").write_bytes(fetch(url).read())
        rows.append({"title": book.title, "publisher": book.publisher})
    (folder / "titles.txt").write_text(books()[9].title)
    pages = [{"page": f"pages/{number}.html"} | row for number, row in enumerate(rows)]
    for name, table in (("known.csv", rows), ("samples.csv", pages)):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(table[0]))
            writer.writeheader()
            writer.writerows(table)


@pytest.mark.parametrize(
    "document", [one for one in MANUAL if any(commands(one))], ids=lambda path: path.name
)
def test_the_commands_run(document, tmp_path, wrapsmith):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "SCRAPY_SETTINGS_MODULE": "crawler.settings",
    }
    with serving() as shop:
        furnish(tmp_path, shop)
        for command in commands(document):
            # The bundled shop stands in for every example site.
            command = EXAMPLE_SITE.sub(shop, command).replace("http://127.0.0.1:8642", shop)
            assert set(re.findall(r"https?://[\w.:-]+", command)) <= {shop}, command
            if document.name != "README.md" and not NEEDS_A_SHELL.search(command):
                wrapsmith(*shlex.split(command, comments=True)[1:], env=environment)
                continue
            done = subprocess.run(
                command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{command}\n{done.stderr}"
            assert "Traceback" not in done.stderr, command


@pytest.mark.parametrize("document", MANUAL, ids=lambda path: path.name)
def test_the_links_lead_somewhere(document):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", document.read_text())
    assert [target for target in targets if not (document.parent / target).exists()] == []


def test_the_manual_names_every_setting_of_ours():
    text = "".join(document.read_text() for document in MANUAL)
    ours = {name for name in dir(settings) if name.isupper()} - set(dir(default_settings))
    assert {name for name in ours if name not in text and name[0] != "_"} == set()
