"""`scrapy serve`, in real Chromium."""

import errno
import socket
import sys

import pytest
from playwright.sync_api import expect

from tests.web.browsing import PHONE, check_on_a_phone
from tests.web.conftest import press, served
from tests.web.crawls import MARKUP

SCROLLING_TABLES = (
    "[...document.querySelectorAll('.scroll')].filter(e => e.scrollWidth > e.clientWidth).length"
)


def titles(page):
    return page.locator(".results h2 a").all_inner_texts()


def test_every_page_fits_a_phone_and_needs_nothing_from_outside(page, address, crawled):
    complaints, asked = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: asked.append(request.url))
    for path in crawled.paths:
        assert page.goto(path).status == 200, path
        check_on_a_phone(page)
        assert page.locator("main script, main img").count() == 0, path
        page.set_viewport_size({"width": 1100, "height": 700})
        assert page.evaluate(SCROLLING_TABLES) == 0, path
        page.set_viewport_size(PHONE)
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
    press(page, "Delete marie & co")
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


def add_bookmarks(page, *names):
    page.goto("/bookmarks")
    for name in names:
        page.get_by_label("Address").fill(f"http://{name}.test/")
        with page.expect_navigation():
            page.keyboard.press("Enter")


@pytest.mark.parametrize("next_page_is_there", [False, True])
def test_a_double_click_removes_one_bookmark_and_undo_brings_it_back(page, next_page_is_there):
    add_bookmarks(page, "a", "b", "c")
    box = page.get_by_role("button", name="Remove").first.bounding_box()
    page.clock.set_fixed_time(0)  # However slow the machine, the clicks are as near as a hand's.
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    with page.expect_navigation():
        page.mouse.click(box["x"] + 9, box["y"] + 9, click_count=2 - next_page_is_there)
    if next_page_is_there:
        page.mouse.click(box["x"] + 9, box["y"] + 9)
    press(page, "Undo")
    assert sorted(page.locator("tbody a").all_inner_texts()) == ["a.test", "b.test", "c.test"]
    for _ in range(3):
        press(page, "Remove")


def test_like_hide_and_back_keep_the_place_and_the_focus(page):
    page.goto("/profiles")
    page.get_by_label("Name").fill("vera")
    press(page, "Make profile")
    page.goto("/?q=orbit&as=vera")
    last = titles(page)[-1]
    like = page.locator(".results li", has_text=last).get_by_role("button", name="Like")
    like.focus()
    was = like.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Liked")).to_be_focused()
    assert like.bounding_box()["y"] == pytest.approx(was, abs=2) or page.evaluate("scrollY") == 0

    hide = page.get_by_role("button", name="Hide").nth(2)
    hide.focus()
    scrolled, before = page.evaluate("scrollY"), titles(page)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("#result-3")).to_be_focused()
    end = page.evaluate("document.documentElement.scrollHeight - innerHeight")  # It is shorter now.
    assert page.evaluate("scrollY") == pytest.approx(min(scrolled, end), abs=2)
    assert before[2] not in titles(page)
    press(page, "Undo")
    assert titles(page) == before

    page.get_by_role("searchbox").fill("yeast")
    page.get_by_label("Profile").select_option("")
    press(page, "Search")
    page.go_back()
    expect(page.get_by_role("button", name="Search")).to_be_focused()
    assert titles(page) == before
    assert page.get_by_role("searchbox").input_value() == "orbit"
    assert page.get_by_label("Profile").input_value() == "vera"
    page.goto("/profiles")
    page.get_by_text("Delete this profile").click()
    press(page, "Delete vera")


def test_an_open_form_works_after_a_restart_and_without_scripts(browser, wrapsmith):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        with served(wrapsmith.folder) as address:
            page.goto(f"{address}/profiles")
            page.get_by_label("Name").fill("ada")
        with served(wrapsmith.folder, "--port", address.rpartition(":")[2]):
            press(page, "Make profile")
            assert page.get_by_role("heading", name="ada").is_visible()


def test_the_focus_stays_in_the_field_after_a_like_is_added(page):
    page.goto("/profiles")
    page.get_by_label("Name").fill("ada")
    press(page, "Make profile")
    page.get_by_label("Profession of ada").fill("potter")
    page.get_by_label("New like").fill("clay")
    press(page, "Add")
    for text in ("salt glaze", "kilns"):
        expect(page.get_by_label("New like")).to_be_focused()
        page.keyboard.type(text)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    assert page.locator(".chip.like > span").all_inner_texts() == ["clay", "salt glaze", "kilns"]
    assert page.get_by_label("Profession of ada").input_value() == "potter"
    page.get_by_text("Delete this profile").click()
    press(page, "Delete ada")


def press_access_key(page, letter):
    """Playwright sends no character while Alt is held, and an access key needs one."""
    alt, control = 1, 2
    modifiers = alt | control if sys.platform == "darwin" else alt
    event = {"type": "keyDown", "modifiers": modifiers, "key": letter}
    event |= {"text": letter, "unmodifiedText": letter}
    page.context.new_cdp_session(page).send("Input.dispatchKeyEvent", event)


@pytest.mark.parametrize("way", ["access key", "button"])
def test_undo_returns_the_focus_to_what_was_pressed(page, way):
    page.goto("/search?q=orbit")
    button = page.locator(".results li").last.get_by_role("button", name="Bookmark")
    with page.expect_navigation():
        button.press("Enter")
    expect(button).to_have_text("Bookmarked")
    undo = page.get_by_role("button", name="Undo")
    assert undo.inner_text() in ("Undo Alt+Z", "Undo Ctrl+Option+Z")
    with page.expect_navigation():
        if way == "button":
            undo.press("Enter")
        else:
            press_access_key(page, "z")
    expect(button).to_have_text("Bookmark")
    expect(button).to_be_focused()
    page.get_by_role("button", name="Dismiss").press("Enter")
    expect(button).to_be_focused()


@pytest.mark.parametrize("way", ["history", "link"])
def test_going_back_returns_the_focus_to_the_link(page, way):
    page.goto("/runs")
    run = page.get_by_role("link", name="Run 1")
    with page.expect_navigation():
        run.press("Enter")
    if way == "history":
        page.go_back()
    else:
        page.get_by_role("link", name="← Runs").press("Enter")
    expect(run).to_be_focused()


def test_concepts_are_on_a_phones_first_screen(page):
    page.goto("/search?q=orbit")
    expect(page.get_by_role("heading", name="Narrow by concept")).to_be_in_viewport()
    expect(page.locator(".results h2").first).to_be_in_viewport()
