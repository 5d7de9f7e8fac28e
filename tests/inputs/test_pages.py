import gzip
import io
import pickle

import brotli
import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler.errors import InputError, WrapsmithError
from crawler.io.inputs.pages import MAX_PAGE_BYTES, saved_pages, zstd

HTML = "<html><h1>Café</h1><a href='next'>Next</a></html>".encode()
URL = "https://a.example/shop/"


def read(*paths):
    warnings = []
    return list(saved_pages(map(str, paths), warn=warnings.append)), warnings


def response(url, body=HTML, status="200 OK", zipped=False, **headers):
    headers = {"Content_Type": "text/html", **headers}
    pairs = [(name.replace("_", "-"), value) for name, value in headers.items()]
    output = io.BytesIO()
    writer = WARCWriter(output, gzip=zipped)
    http = StatusAndHeaders(status, pairs, protocol="HTTP/1.1")
    writer.write_record(
        writer.create_warc_record(url, "response", io.BytesIO(body), len(body), http_headers=http)
    )
    return output.getvalue()


@pytest.mark.parametrize(
    ("head", "url", "links"),
    [
        (f"<base href='{URL}'><link rel=canonical href='/other'>", URL, [f"{URL}next"]),
        (f"<link rel=canonical href='{URL}'>", URL, [f"{URL}next"]),
        ("<link rel=canonical href='/relative'>", None, []),
    ],
)
def test_a_saved_page_s_address(tmp_path, head, url, links):
    path = tmp_path / "page.html"
    path.write_bytes(head.encode() + HTML)
    (saved,), _ = read(path)
    page = pickle.loads(pickle.dumps(saved)).load()
    assert (saved.name, page.url, page.heading) == (str(path), url or str(path), "Café")
    assert [link.url for link in page.links] == links


def test_a_folder_gives_its_pages_and_names_the_rest(tmp_path):
    (tmp_path / "sub").mkdir()
    files = {
        "b.html": HTML,
        "a.php@id=1": HTML,
        "sub/c.HTM": b"<p>short",
        ".DS_Store": b"\0",
        "style.css": b"p {}",
        "empty.html": b"",
        "picture.html": b"\x89PNG\0",
        "huge.html": b"<p>" + b"x" * MAX_PAGE_BYTES,
        "deep.html": b"<div>" * 3000 + b"</div>" * 3000,
    }
    for name, body in files.items():
        (tmp_path / name).write_bytes(body)
    (tmp_path / "gone.html").symlink_to("nowhere")
    pages, warnings = read(tmp_path)
    names = [page.name.removeprefix(f"{tmp_path}/") for page in pages]
    assert names == ["a.php@id=1", "b.html", "sub/c.HTM"]
    assert [warning.replace(f"{tmp_path}/", "") for warning in warnings] == [
        "deep.html is nested deeper than the limit of 2,000 levels.",
        "empty.html is empty.",
        "gone.html: no such file.",
        "huge.html is larger than the limit of 10 MB.",
        "picture.html is not an HTML page.",
        "Skipped files that are not HTML: style.css.",
    ]


def test_a_missing_path_is_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        saved_pages([__file__, str(tmp_path / "missing.html")], warn=print)


def test_no_usable_page_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no HTML pages"):
        read(tmp_path)
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.7")
    with pytest.raises(InputError, match="not an HTML page"):
        read(tmp_path / "a.pdf")


def test_a_url_takes_its_final_address_and_charset():
    def fetch(url):
        return f"{url}moved", "<h1>Мох</h1>".encode("cp1251"), "text/html; charset=windows-1251"

    (saved,) = saved_pages([URL], warn=print, fetch=fetch)
    assert (saved.name, saved.load().url, saved.load().heading) == (URL, f"{URL}moved", "Мох")


def test_a_url_that_fails_costs_only_itself():
    def fetch(url):
        if url == URL:
            raise WrapsmithError("HTTP 404")
        return url, b"<p>Moss", None

    warnings = []
    (saved,) = saved_pages([URL, f"{URL}2"], warn=warnings.append, fetch=fetch)
    assert (saved.name, warnings) == (f"{URL}2", ["HTTP 404"])


@pytest.mark.parametrize("packing", ["plain", "by record", "whole"])
def test_an_archive_gives_its_html_decoded(tmp_path, packing):
    zipped = packing == "by record"
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(HTML), HTML)
    data = b"".join(
        [
            response(f"{URL}1", chunked, zipped=zipped, Transfer_Encoding="chunked"),
            response(f"{URL}logo", b"\0", zipped=zipped, Content_Type="image/png"),
            response(f"{URL}old", status="301 Moved", zipped=zipped),
            response(f"{URL}2", gzip.compress(HTML), zipped=zipped, Content_Encoding="gzip"),
            response(f"{URL}3", brotli.compress(HTML), zipped=zipped, Content_Encoding="br"),
            response(f"{URL}4", zipped=zipped, Content_Encoding="br"),
            response(f"{URL}5", zstd.compress(HTML), zipped=zipped, Content_Encoding="zstd"),
            response(f"{URL}6", zipped=zipped, Content_Encoding="zstd"),
        ]
    )
    path = tmp_path / "crawl.warc.gz"
    path.write_bytes(gzip.compress(data) if packing == "whole" else data)
    pages, warnings = read(path)
    assert [(page.load().url, page.body) for page in pages] == [(URL + n, HTML) for n in "123456"]
    assert warnings == []


@pytest.mark.parametrize("zipped", [False, True])
def test_an_archive_cut_anywhere_gives_what_came_before(tmp_path, zipped):
    first, second = (response(URL + n, zipped=zipped) for n in "12")
    path = tmp_path / "crawl.warc"
    for length in range(1, len(second) - 20):
        path.write_bytes(first + second[:length])
        pages, warnings = read(path)
        assert [page.name for page in pages] == [f"{URL}1"], length
        assert len(warnings) == 1, length
        assert f"record 2, after {URL}1" in warnings[0]
