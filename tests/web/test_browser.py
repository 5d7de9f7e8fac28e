"""`scrapy serve`, in real Chromium."""

import errno
import shutil
import socket

import pytest

from tests.web.conftest import press, served
from tests.web.crawls import MARKUP


@pytest.fixture(scope="module")
def address(crawled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")  # A copy, since these tests make changes.
    shutil.copytree(crawled.folder, folder, dirs_exist_ok=True)
    with served(folder) as address:
        yield address


@pytest.fixture
def page(browser, address):
    with browser.new_context(base_url=address, viewport={"width": 375, "height": 700}) as context:
        yield context.new_page()


def titles(page):
    return page.locator(".results h2 a").all_inner_texts()


def test_every_page_fits_a_phone_and_needs_nothing_from_outside(page, address, crawled):
    complaints, asked = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda request: asked.append(request.url))
    for path in crawled.paths:
        assert page.goto(path).status == 200, path
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path
        assert page.locator("script, main img").count() == 0, path
    assert complaints == []
    assert all(url.startswith(f"{address}/") for url in asked)


def test_the_page_follows_the_colour_scheme(page):
    page.goto("/")
    reds = {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        reds[scheme] = int(colour.removeprefix("rgb(").split(",")[0])
    assert reds["dark"] < 50 < 200 < reds["light"]


def test_markup_from_a_site_or_a_query_stays_text(page):
    page.goto("/")
    page.get_by_role("searchbox").fill(f'">{MARKUP} markup')
    press(page, "Search")
    assert titles(page) == [f"Markup {MARKUP}"]
    assert "{{ 7 * 7 }}" in page.locator(".results p").inner_text()
    assert page.get_by_role("searchbox").input_value() == f'">{MARKUP} markup'


def test_a_profile_is_made_used_taught_and_deleted(page):
    page.goto("/profiles")
    page.get_by_label("Name").fill("marie & co")
    page.get_by_label("Profession").fill("chemist")
    press(page, "Make profile")
    page.get_by_role("link", name="Search as").click()
    page.get_by_role("searchbox").fill("mercury")
    press(page, "Search")
    assert titles(page)[0] == "Mercury (element)"
    press(page, "Like")
    assert page.get_by_role("button", name="Liked").count() == 1
    press(page, "Hide", page.locator("li", has_text="Transits"))
    assert titles(page) == ["Mercury (element)", "Amalgams", "Mercury (planet)"]
    results = page.url
    page.get_by_role("link", name="1 hidden").click()
    with page.expect_navigation():
        page.locator(".dislike button").click()
    page.goto(results)
    assert "Transits" in titles(page)
    page.goto("/profiles")
    page.get_by_text("Delete this profile").click()
    press(page, "Delete marie & co for good")
    assert page.get_by_text("No profiles yet").is_visible()


def test_a_result_is_bookmarked_and_let_go(page):
    page.goto("/?q=yeast")
    press(page, "Bookmark")
    assert page.get_by_role("button", name="Bookmarked").is_visible()
    page.goto("/bookmarks")
    assert page.locator("tbody a").all_inner_texts() == ["Baking"]
    press(page, "Remove")
    assert page.get_by_text("No bookmarks yet").is_visible()


def test_records_are_downloaded_safe_for_a_spreadsheet(page):
    page.goto("/records")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.suggested_filename == "records.csv"
    assert "'=1+1" in download.value.path().read_text(encoding="utf-8")


def test_another_website_can_neither_change_nor_read_anything(page, address, serve):
    form = f'<form method="post" action="{address}/profiles"><button name="name" value="x">Go'
    page.goto(serve(lambda asked: f'<iframe src="{address}/profiles"></iframe>{form}').url)
    assert page.frames[1].locator("[name=token]").count() == 0
    reading = "url => fetch(url).then(answer => answer.text(), () => 'refused')"
    assert page.evaluate(reading, f"{address}/profiles") == "refused"
    press(page, "Go")
    assert page.get_by_role("heading", name="Forbidden").is_visible()
    page.goto("/profiles")
    assert page.get_by_text("No profiles yet").is_visible()


def test_the_server_takes_its_port_on_one_address_only(address, wrapsmith):
    port = int(address.rpartition(":")[2])
    assert "choose another with --port" in wrapsmith("serve", "--port", port, status=2).stderr
    with socket.socket() as neighbour:
        try:
            neighbour.bind(("127.0.0.2", port))
        except OSError as error:
            assert error.errno == errno.EADDRNOTAVAIL  # noqa: PT017  # macOS has no such address.
