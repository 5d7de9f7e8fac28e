"""The manual's commands run, its links lead somewhere, and it names every setting.

To run the tutorials with another installation, set WRAPSMITH_BIN to the folder of its `wrapsmith`.
"""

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
from crawler.demo.catalogue import BRANDS, books
from crawler.demo.server import serving
from crawler.documents.page import Page
from tests.conftest import PROJECT
from tests.serving import free_port

README = PROJECT / "README.md"
MANUAL = [README, *sorted((PROJECT / "docs").glob("*.md"))]
TUTORIALS = [PROJECT / f"docs/tutorial-{job}.md" for job in ("lookup", "collect", "watch")]
BIN = Path(os.environ.get("WRAPSMITH_BIN") or Path(sys.executable).parent).absolute()
EXAMPLE_SITE = re.compile(r"https://[\w.]*example(\.org)?")


def blocks(document, language):
    return re.findall(rf"^```{language}\n(.*?)^```", document.read_text("utf-8"), re.S | re.M)


def commands(document):
    """Our commands in the `sh` blocks. Those that need a database server have other tests."""
    for block in blocks(document, "sh"):
        found = re.findall(r"^wrapsmith (?:.*\\\n)*.*", block, re.M)
        yield from (one for one in found if "STORE_URL" not in one)


def session(document):
    """Each command of the `console` blocks, with the lines that it is shown to print."""
    for block in blocks(document, "console"):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command = re.match(r".*<<'END'\n(?s:.*?)\nEND|.*", step)[0]
            yield command, step.removeprefix(command).splitlines()


def plain(line):
    return " ".join(re.sub("─+", "─", line).removeprefix("\ufeff").split())


def is_printed(shown, printed):
    """Whether the output has this line, in which `...` stands for any text.

    Shops answer in any order, and a table is as wide as rows that are not shown. So neither the
    line's place nor its padding counts.
    """
    pattern = ".*".join(map(re.escape, plain(shown).split("...")))
    return not shown or any(re.fullmatch(pattern, plain(line)) for line in printed.splitlines())


def move_the_demo_shops(folder):
    """Give each a free port, and return these with the usual ones.

    On its usual port, the shop of one test would answer another's crawl, and then leave.
    """
    (folder / ".wrapsmith").mkdir()
    ports = {}
    for brand in BRANDS:
        port = free_port()
        ports[port] = brand.usual_port
        (folder / ".wrapsmith" / brand.ports_file).write_text(f"{port}\n")
    return ports


@pytest.mark.parametrize("document", [README, *TUTORIALS], ids=lambda path: path.name)
def test_a_newcomer_sees_what_is_shown(document, tmp_path):
    assert (BIN / "wrapsmith").exists()
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    for name in ("PYTHONPATH", "SCRAPY_SETTINGS_MODULE"):
        environment.pop(name, None)
    if document == README:  # Its reader is in a clone.
        shutil.copy(PROJECT / "seed.txt", tmp_path)
        environment["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    ports = move_the_demo_shops(tmp_path)
    steps = list(session(document))
    assert steps
    for command, shown in steps:
        assert "://" not in command
        done = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        printed = f"{done.stderr}\n{done.stdout}"
        for port, usual in ports.items():
            printed = re.sub(rf"(?<=127.0.0.1[:_]){port}\b", str(usual), printed)
        seen = f"{command}\n{printed}"
        assert done.returncode == 0, seen
        assert "Traceback" not in printed, seen
        assert [line for line in shown if not is_printed(line, printed)] == [], seen


def furnish(folder, shop):
    """The files that the examples speak of, made from the bundled shop."""
    fetch = build_opener(ProxyHandler({})).open
    shutil.copy(PROJECT / "seed.txt", folder)
    shutil.copy(PROJECT / "crawler/demo/stock.csv", folder)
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
    with serving() as shop:
        furnish(tmp_path, shop)
        for command in commands(document):
            # The bundled shop stands in for every example site.
            command = EXAMPLE_SITE.sub(shop, command)
            assert set(re.findall(r"https?://[\w.:-]+", command)) <= {shop}, command
            wrapsmith(*shlex.split(command, comments=True)[1:])


def anchors(document):
    headings = re.findall(r"^#+ (.*)", document.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("document", MANUAL, ids=lambda path: path.name)
def test_the_links_lead_somewhere(document):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", document.read_text("utf-8"))
    for path, anchor in links:
        target = document.parent / path if path else document
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_picture_is_shown():
    text = "".join(document.read_text("utf-8") for document in MANUAL)
    pictures = (PROJECT / "docs/images").iterdir()
    assert [one.name for one in pictures if f"images/{one.name})" not in text] == []


def test_the_manual_names_every_setting_of_ours():
    text = "".join(document.read_text("utf-8") for document in MANUAL)
    ours = {name for name in dir(settings) if name.isupper()} - set(dir(default_settings))
    assert {name for name in ours if name not in text and name[0] != "_"} == set()
