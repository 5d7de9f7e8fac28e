import os

from tests.shops import Shop, isbn


def output_and_imports(wrapsmith, *call):
    result = wrapsmith(*call, cold=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "scrapy" in imported
    return result.stdout, imported


def test_listing_spiders_imports_nothing_heavy(wrapsmith):
    output, imported = output_and_imports(wrapsmith, "list")
    assert "bookstore" in output
    assert not imported & {"sqlalchemy", "rapidfuzz", "rich", "playwright", "numpy", "openpyxl"}


def test_a_crawl_does_not_load_the_remote_control_server(wrapsmith, serve):
    call = wrapsmith.crawl_arguments("bookstore", isbns=isbn(1), site=serve(Shop()).url)
    _, imported = output_and_imports(wrapsmith, *call)
    assert "aiohttp.web" not in imported


def test_an_xpath_can_be_tried_on_a_saved_page_in_the_shell(wrapsmith):
    (wrapsmith.folder / "page.html").write_text("<h1>Saved</h1>")
    code = "response.xpath('//h1/text()').get()"
    assert wrapsmith("shell", "./page.html", "-c", code).stdout.strip() == "Saved"
