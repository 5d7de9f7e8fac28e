"""What becomes of bookmarked pages, in real Chromium."""

import sqlite3
from contextlib import closing

from sqlalchemy import create_engine

from crawler.store.migrations import migrate
from tests.serving import Reply


def rows(tab):
    tab.goto("/bookmarks")
    return [" ".join(text.split()) for text in tab.locator("tbody tr").all_inner_texts()]


def concert(time):
    return f"<title>Concert</title><main><p>A concert in the hall.</p><p>Time: {time}</p></main>"


def test_a_change_is_shown_as_text_whichever_crawl_meets_it(wrapsmith, serve, tab):
    pages = {"/hall": concert("19:30")}
    url = f"{serve(lambda asked: pages.get(asked.path[:5])).url}/hall_(old)"
    wrapsmith.crawl("focused", keywords="concert", urls=url)
    wrapsmith("bookmark", url.replace("(old)", "%28old%29"), url)
    pages["/hall"] = concert("21:00")
    assert len(wrapsmith.crawl("refresh").items) == 1
    [row] = rows(tab)
    assert "Time: 19:30 → the hall. Time: 21:00" in row

    pages["/hall"] = concert("22:15")
    wrapsmith.crawl("focused", keywords="hall", urls=url)
    assert "Time: 21:00 → the hall. Time: 22:15" in rows(tab)[0]
    assert wrapsmith.crawl("refresh").items == []


def test_a_refresh_that_leaves_a_bookmark_out_leaves_its_badge(wrapsmith, serve, tab):
    site = serve(lambda asked: Reply(status=403))
    wrapsmith("bookmark", f"{site.url}/one", f"{site.url}/two")
    wrapsmith.crawl("refresh", status=1)
    wrapsmith.crawl("refresh", max_pages=1, status=1)
    assert ["Blocked HTTP 403" in row for row in rows(tab)] == [True, True]


def test_bookmarks_of_the_first_release_keep_their_visits_and_changes(wrapsmith, tab):
    (wrapsmith.folder / ".wrapsmith").mkdir(exist_ok=True)
    path = wrapsmith.folder / ".wrapsmith/store.sqlite"
    with create_engine(f"sqlite:///{path}").begin() as connection:
        migrate(connection, "0001")
    escaped, plain = "http://a.test/Mars_%28planet%29", "http://a.test/Mars_(planet)"
    change = '{"field": "title", "old": "Ares", "new": "Mars", "seen_at": "2026-01-01T00:00:00Z"}'
    with closing(sqlite3.connect(path)) as old, old:
        old.executemany("INSERT INTO bookmarks VALUES (?1, ?1, ?2)", [(escaped, 1), (plain, 2)])
        old.execute("INSERT INTO changes VALUES (1, 1, ?, ?, 3)", (escaped, change))
        visit = "1, 'a.test', '', ?1, ?1, 1e9, 'blocked', 'HTTP 403', 0"
        old.execute(f"INSERT INTO revisits VALUES ({visit})", (escaped,))
    [row] = rows(tab)
    assert "Blocked HTTP 403 Title Ares → Mars" in row
    assert "Removed" in wrapsmith("bookmark", "--remove", escaped).stderr
