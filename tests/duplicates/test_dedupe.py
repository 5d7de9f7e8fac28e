import gzip
from io import BytesIO

import pytest
from warcio.warcwriter import BufferWARCWriter

from crawler.io.outputs.warc_tail import whole_length
from tests.duplicates.pages import html, prose

STORY = f"<p>{prose('story')}</p>"


def record(url, page, *, zipped=True):
    writer = BufferWARCWriter(gzip=zipped)
    body = BytesIO(page.encode())
    writer.write_record(
        writer.create_warc_record(url, "resource", body, warc_content_type="text/html")
    )
    return writer.get_contents()


def test_a_folder_and_a_truncated_archive(wrapsmith, tmp_path):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages/a.html").write_text(html("Tides", STORY))
    (tmp_path / "pages/b.html").write_text(html("Winds", f"<p>{prose('wind')}</p>"))
    copy = record("http://mirror.test:80/t?utm_source=x", html("Tides", STORY, template="mirror"))
    (tmp_path / "cut.warc.gz").write_bytes(copy + record("http://mirror.test/u", STORY)[:-200])

    result = wrapsmith("dedupe", "pages", "cut.warc.gz", "-O", "rows.jsonl")

    *originals, last = wrapsmith.read("rows.jsonl")
    assert [row["duplicate_of"] for row in originals] == [None, None]
    assert last == {
        "page": "http://mirror.test:80/t?utm_source=x",
        "url": "http://mirror.test:80/t?utm_source=x",
        "canonical_url": "http://mirror.test/t",
        "duplicate_of": "pages/a.html",
        "similarity": 1,
    }
    assert "cut.warc.gz is cut short or damaged at record 2" in result.stderr
    assert not (tmp_path / ".wrapsmith").exists()


def test_the_papers_rule_is_an_option(wrapsmith, tmp_path):
    for name in "12":
        (tmp_path / f"{name}.html").write_text(html(f"Volume {name}", STORY))
    rows = wrapsmith.rows("dedupe", "1.html", "2.html", "--method", "paper")
    assert [row["duplicate_of"] for row in rows] == [None, "1.html"]


def test_a_threshold_in_per_cent_is_refused(wrapsmith):
    assert "at most 1" in wrapsmith("dedupe", ".", "--threshold", "90", status=2).stderr


@pytest.mark.parametrize("zipped", [True, False])
def test_the_whole_part_of_an_archive_wherever_it_is_cut(zipped):
    first, second = (record(f"http://a.test/{name}", name * 40, zipped=zipped) for name in "ab")
    for cut in range(len(second)):
        assert whole_length(BytesIO(first + second[:cut]), zipped=zipped) == len(first)
    assert whole_length(BytesIO(first + second), zipped=zipped) == len(first + second)
    assert whole_length(BytesIO(), zipped=zipped) == 0


@pytest.mark.parametrize("zipped", [True, False])
def test_other_files_are_never_cut(zipped):
    whole = record("http://a.test/", STORY, zipped=zipped)
    for content in (b"notes", whole + b"notes" + whole, gzip.compress(whole)[:-9]):
        assert whole_length(BytesIO(content), zipped=zipped) is None
