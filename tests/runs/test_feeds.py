import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.io.outputs.exporters import export_rows, spreadsheet_cell
from crawler.store.database import Store
from crawler.store.runs import RunItems
from tests.serving import Reply
from tests.shops import Shop, isbn, isbns


def as_csv(rows):
    file = io.BytesIO()
    export_rows(rows, file, "csv")
    return list(csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig"), newline="")))


def test_csv_has_a_column_that_first_appears_in_a_later_record():
    rows = [{"a": 1}, {"a": None, "b": ["x", "y"]}]
    assert as_csv(rows) == [{"a": "1", "b": ""}, {"a": "", "b": "x; y"}]


@pytest.mark.parametrize(
    ("value", "cell"),
    [("=1+1", "'=1+1"), (" @x", "' @x"), ("+44 20", "'+44 20"), ("-2+3", "'-2+3"), (-2.5, "-2.5")],
)
def test_formulas_stay_text_and_numbers_stay_numbers(value, cell):
    assert spreadsheet_cell(value) == cell


@given(st.lists(st.text(min_size=1), min_size=1))
def test_any_text_survives_csv_and_none_is_a_formula(texts):
    for text, row in zip(texts, as_csv({"text": text} for text in texts), strict=True):
        assert row["text"] in (text, f"'{text}")
        assert not row["text"].lstrip().startswith(("=", "+", "@"))


def test_appending_to_a_csv_keeps_one_header(wrapsmith, serve):
    site = serve(Shop())
    (wrapsmith.folder / "all.csv").write_text("isbn13,mine\r\n1,kept\r\n")
    wrapsmith.crawl("bookstore", isbns=isbn(1), site=site.url)
    wrapsmith(
        *wrapsmith.crawl_arguments("bookstore", "-o", "all.csv", isbns=isbn(1), site=site.url)
    )
    with (wrapsmith.folder / "all.csv").open(encoding="utf-8-sig", newline="") as table:
        rows = [(row["isbn13"], row["mine"], bool(row["title"])) for row in csv.DictReader(table)]
    assert rows == [("1", "kept", False), (isbn(1), "", True)]


def test_a_failed_run_leaves_a_good_feed_alone(wrapsmith, serve):
    shop, down = Shop(), []
    site = serve(lambda asked: Reply("", 503) if down else shop(asked))
    good = wrapsmith.crawl("bookstore", isbns=isbns(range(3)), site=site.url).items
    down.append(True)
    job = {"isbns": isbns(range(3)), "site": site.url}
    failed = wrapsmith.crawl("bookstore", "-s", "RETRY_TIMES=0", **job, status=1)
    assert failed.items == good
    assert "feed.jsonl was not changed" in failed.stderr


def test_no_change_is_a_header_alone_even_when_one_page_fails(wrapsmith, serve):
    shop, down = Shop(), set()
    site = serve(lambda asked: Reply("", 500) if asked.path in down else shop(asked))
    wrapsmith.crawl("bookstore", isbns=isbns(range(3)), site=site.url)
    down.add(shop.path_of(shop.books[0]))
    (feed := wrapsmith.folder / "changes.csv").write_text("the last run's changes")
    wrapsmith("crawl", "refresh", "-a", "all=yes", "-s", "RETRY_TIMES=0", "-O", feed, status=1)
    assert (
        feed.read_text(encoding="utf-8-sig")
        == "url,field,old,new,seen_at,key,title,site,currency\n"
    )


@pytest.mark.parametrize("feed", ["file.txt/books.csv", "%(nothing)s.csv", "/dev/full:jsonl"])
def test_a_feed_that_cannot_be_written_fails_the_run_and_loses_nothing(wrapsmith, serve, feed):
    (wrapsmith.folder / "file.txt").touch()
    job = {"isbns": isbns(range(3)), "site": serve(Shop()).url}
    result = wrapsmith(*wrapsmith.crawl_arguments("bookstore", "-O", feed, **job), status=1)
    assert "Cannot write the feed" in result.stderr
    assert len(wrapsmith.crawl("bookstore", **job).items) == 3


def test_a_users_pipeline_gets_finished_records_beside_ours(wrapsmith, serve):
    (wrapsmith.folder / "mine.py").write_text(
        "class Shout:\n"
        "    def process_item(self, item):\n"
        "        return {'title': item['title'].upper()}\n"
    )
    pipelines = ("-s", f"ITEM_PIPELINES={json.dumps({'mine.Shout': 300})}")
    result = wrapsmith.crawl("bookstore", *pipelines, isbns=isbn(0), site=serve(Shop()).url)
    assert result.items == [{"title": "THE QUIET HARBOUR"}]


def test_a_feed_that_lacks_an_item_of_its_run_fails_it(wrapsmith, serve):
    shop = Shop()

    def intruding(asked):
        with Store(wrapsmith.folder / ".wrapsmith") as store:
            RunItems(store, 1).add("a stranger's", {"title": "Unseen"})
        return shop(asked)

    failed = wrapsmith.crawl("bookstore", isbns=isbn(1), site=serve(intruding).url, status=1)
    assert "another process stored 1 item of this run" in failed.stderr
    assert failed.items is None
