"""`-o` onto a file that is there, and the CSV feed's options."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.io.outputs.appending import CsvAppender, UnfitTableError
from crawler.io.outputs.exporters import SpreadsheetCsvExporter, export_rows
from tests.shops import Shop, isbn, isbns

NEW = [{"title": "Grün; oder?", "price": 9.5}]


def appended(earlier, rows=NEW, **feed):
    later, joined = io.BytesIO(), io.BytesIO()
    export_rows(rows, later, "csv")
    later.seek(0)
    CsvAppender(earlier, feed).join(later, joined)
    return joined.getvalue()


@pytest.mark.parametrize(
    ("earlier", "added"),
    [
        ("title,price\r\nÖl,1.00\r\n", "Grün; oder?,9.50\r\n"),
        ('"Price","Title"\n"1","Öl"', "\n9.50,Grün; oder?\n"),
        ("\ufefftitle;price\r\nOil;1,00\r\n", '"Grün; oder?";9,50\r\n'),
        ("sep=;\ntitle;price;mine\nÖl;1.00;a,b\n", '"Grün; oder?";9.50;\n'),
        ("# Our books\n\ntitle;price\nÖl;1\n", '"Grün; oder?";9.50\n'),
        ("title\tprice\nÖl\t1\n", "Grün; oder?\t9.50\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_rows_are_added_in_the_files_own_form(earlier, added, encoding):
    if encoding != "utf-8":
        earlier = "\ufeff" + earlier.removeprefix("\ufeff")
    assert appended(earlier.encode(encoding)) == (earlier + added).encode(encoding)


def test_a_new_column_widens_the_table_and_the_first_accent_brings_a_mark_for_excel():
    joined = appended(b"title;mine\nOil;a,b\n")
    assert joined.decode() == '\ufefftitle;mine;price\nOil;a,b;\n"Grün; oder?";;9.50\n'


@pytest.mark.parametrize(
    ("earlier", "cause"),
    [
        ("title,price\nÖl,1\n".encode("cp1252"), "not UTF-8.*FEED_EXPORT_ENCODING"),
        (b"9780306406157,Oil,1.00\n", "no header"),
        (b"Oil,Ann Lee\n", "no header"),
        (b"title\nOil\nSalt,fine\nTar\nWax\n", "line 3 has more cells than the header"),
        (b'title,price\n"Oil,1\n', "line 2"),
    ],
)
def test_a_file_that_would_be_damaged_is_refused(earlier, cause):
    with pytest.raises(UnfitTableError, match=cause):
        appended(earlier)


@given(st.lists(st.text(min_size=1), min_size=1), st.sampled_from(",;\t"), st.booleans())
def test_every_earlier_cell_survives(texts, mark, widens):
    text = io.StringIO()
    rows = [["title", "mine" if widens else "price"], *([one, "1"] for one in texts)]
    csv.writer(text, delimiter=mark).writerows(rows)
    joined = appended(text.getvalue().encode("utf-8-sig")).decode("utf-8-sig")
    found = list(csv.reader(io.StringIO(joined, newline=""), delimiter=mark))
    assert [row[:2] for row in found[:-1]] == rows
    assert found[-1][0] == NEW[0]["title"]


def crawl_to(wrapsmith, site, status=0, name="out.csv", flags=(), **feed):
    feeds = json.dumps({name: {"format": name.partition(".")[2], **feed}})
    call = wrapsmith.crawl_arguments(
        "bookstore", "-s", f"FEEDS={feeds}", *flags, isbns=isbns(range(2)), site=site.url
    )
    return wrapsmith(*call, status=status).stderr


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("out.csv", b"title\n\xd6l\n", "not UTF-8"), ("out.json", b"[]", "cannot be appended to")],
)
def test_the_refusal_comes_before_the_crawl(wrapsmith, serve, name, content, cause):
    (feed := wrapsmith.folder / name).write_bytes(content)
    site = serve(Shop())
    assert cause in crawl_to(wrapsmith, site, status=1, name=name)
    assert (feed.read_bytes(), site.asked) == (content, [])


def test_a_feeds_own_encoding_separator_and_lack_of_a_header_are_kept(wrapsmith, serve):
    (feed := wrapsmith.folder / "out.csv").write_bytes("1;Öl\r\n".encode("cp1252"))
    options = {"delimiter": ";", "include_headers_line": False, "join_multivalued": "|"}
    fields = ["isbn13", "authors"]
    shop = Shop()
    crawl_to(wrapsmith, serve(shop), encoding="cp1252", fields=fields, item_export_kwargs=options)
    first, *added = feed.read_text("cp1252").splitlines()
    assert first == "1;Öl"
    assert sorted(added) == [f"{one['isbn13']};{one['author']}" for one in shop.books[:2]]


def test_lists_are_joined_as_the_feed_asks():
    exporter = SpreadsheetCsvExporter(file := io.BytesIO(), join_multivalued="|")
    exporter.export_item({"authors": ["Ann", "Bob"]})
    exporter.finish_exporting()
    assert file.getvalue().decode("utf-8-sig") == "authors\r\nAnn|Bob\r\n"


@pytest.mark.parametrize("options", [{"no_such_option": 1}, {"delimiter": "::"}])
def test_a_wrong_option_fails_the_run(wrapsmith, serve, options):
    said = crawl_to(wrapsmith, serve(Shop()), status=1, item_export_kwargs=options)
    assert "Cannot write the feed out.csv" in said
    assert not (wrapsmith.folder / "out.csv").exists()


def test_what_a_pipeline_drops_is_told_and_what_it_spoils_fails_the_run(wrapsmith, serve):
    (wrapsmith.folder / "mine.py").write_text(
        "from scrapy.exceptions import DropItem\n"
        "class Picky:\n"
        "    def process_item(self, item):\n"
        f"        if item['isbn13'] == '{isbn(0)}':\n"
        "            raise DropItem('no')\n"
        "        return item\n"
        "class Forgetful:\n"
        "    def process_item(self, item):\n"
        "        pass\n"
    )
    site = serve(Shop())
    picky, forgetful = (
        ("-s", f'ITEM_PIPELINES={{"mine.{name}": 300}}') for name in ("Picky", "Forgetful")
    )
    assert "dropped 1 item before the feed" in crawl_to(wrapsmith, site, flags=picky)
    assert "Cannot write the feed" in crawl_to(wrapsmith, site, status=1, flags=forgetful)
