"""The watch of `make demo`."""

import json
import shutil
from collections import Counter
from importlib.resources import files

from crawler.demo.catalogue import BRANDS
from tests.serving import free_port


def test_the_shop_without_isbns_is_matched_by_description_and_other_editions_are_doubted(wrapsmith):
    (state := wrapsmith.folder / ".wrapsmith").mkdir()
    for brand in BRANDS:
        (state / brand.ports_file).write_text(str(free_port()))
    shutil.copy(files("crawler.demo") / "stock.csv", wrapsmith.folder)  # A copy is the demo's too.
    wrapsmith("watch", "demo", "--list", "stock.csv", "--mine", "price")
    wrapsmith.crawl("refresh", watch="demo")
    rows = map(json.loads, wrapsmith("match", "demo", "-O", "-:jsonl").stdout.splitlines())
    own = [row for row in rows if row["site"] == "Marram Books"]
    assert Counter(row["status"] for row in own) == {"matched": 18, "review": 2, "none": 1}
    assert all("yours: Hardback, theirs: Paperback" in row["reason"] for row in own[:2])
