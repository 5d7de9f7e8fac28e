"""`scrapy mcp`, through the official client over standard input and output."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from crawler.api.answers import Answer, Pager
from crawler.errors import InputError
from tests.collect.board import Board
from tests.runs.test_crashes import Tripwire
from tests.serving import Reply
from tests.shops import Shop, isbn


@asynccontextmanager
async def assistant(folder, *options):
    call = ["-m", "crawler", "mcp", "-s", "AUTOTHROTTLE_ENABLED=0", *map(str, options)]
    server = StdioServerParameters(command=sys.executable, args=call, cwd=folder, env=os.environ)
    async with Client(server) as client:
        yield client


async def answer(client, tool, progress=None, **arguments):
    result = await client.call_tool(tool, arguments, progress_callback=progress)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


def test_each_tool_answers_in_pages(wrapsmith, serve, tmp_path):
    site, board = serve(shop := Shop(size=4)), serve(Board(size=30))
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/stock.csv").write_text(f"ISBN,Price\n{isbn(1)},99")
    wrapsmith("watch", "rivals", "--list", "lists/stock.csv", "--site", f"Quill={site.url}")
    wrapsmith.crawl("refresh")
    allowed = ("--allow-site", f"{site.url},{board.url}", "--allow-folder", "lists")
    book = shop.books[1]

    async def talk():
        async with assistant(tmp_path, *allowed) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            assert names == {"read", "collect", "lookup", "catalogue", "compare", "history"}
            page = await answer(client, "read", page=site.url + shop.path_of(book))
            assert page["rows"][0]["price"] == book["price"]
            found = await answer(client, "lookup", keys=[isbn(0), isbn(9)], sites=[site.url])
            assert [row["outcome"] for row in found["rows"]] == ["found", "not_found"]
            found = await answer(client, "lookup", file="stock.csv", sites=[site.url])
            assert found["rows"][0]["title"] == book["title"]
            whole = await answer(client, "catalogue", sites=[site.url])
            assert whole["total"] == 4
            assert site.url in whole["notes"][0]
            compared = await answer(client, "compare", watch="rivals")
            assert compared["rows"][0]["Quill"] == book["price"]
            assert "rivals" in await refusal(client, "compare", watch="lists/stock.csv")
            assert (await answer(client, "history", key=isbn(1)))["total"] == 1

            jobs = {"sites": [f"{board.url}/jobs"]}
            pages = [await answer(client, "collect", **jobs)]
            requests = len(board.asked)
            while cursor := pages[-1]["next_cursor"]:
                pages.append(await answer(client, "collect", **jobs, cursor=cursor))
            assert len({row["url"] for page in pages for row in page["rows"]}) == 30
            assert (len(pages) > 1, len(board.asked)) == (True, requests)

    asyncio.run(talk())


def test_nothing_private_is_reached_unless_the_user_allowed_it(serve, tmp_path):
    private = serve(Shop(size=2))
    allowed = serve(lambda asked: Reply(status=302, headers={"Location": private.url + asked.path}))
    (tmp_path / "lists").mkdir()
    for name in ("secret.txt", "secret.html"):
        (tmp_path / name).write_text(isbn(0))
    (tmp_path / "lists/link.html").symlink_to(tmp_path / "secret.html")
    (tmp_path / "lists/loop.html").symlink_to("loop.html")
    other = serve(Shop(size=2))

    async def talk():
        options = ("--allow-site", allowed.url, "--allow-site", other.url)
        async with assistant(tmp_path, *options, "--allow-folder", "lists") as client:
            for url in (private.url, private.name, allowed.url):
                assert "not allowed" in await refusal(client, "read", page=url)
            for tool in ("collect", "catalogue"):
                assert "not allowed" in await refusal(client, tool, sites=[private.url])
            assert "not allowed" in await refusal(client, "lookup", keys=[f"{private.url}/b/1"])
            outside = ("../secret.html", "link.html", str(tmp_path / "secret.html"))
            for name in (*outside, "a\0", "a" * 300, "loop.html"):
                assert "--allow-folder" in await refusal(client, "read", page=name)
            assert "only http" in await refusal(client, "read", page=(tmp_path / "x").as_uri())
            assert "give the shops" in await refusal(client, "lookup", keys=[isbn(0)])
            await client.call_tool("lookup", {"keys": ["secret.txt"], "sites": [other.url]})

    asyncio.run(talk())
    assert private.asked == []
    assert "secret.txt" in [value for one in other.asked for value in one.fields().values()]


def test_long_work_reports_progress_and_continues_after_it_was_cancelled(serve, tmp_path):
    site = serve(wire := Tripwire(Board(size=60)))
    wire.countdown, jobs, totals = 50, [f"{site.url}/jobs"], set()

    async def talk():
        has_progress = asyncio.Event()

        async def progress(done, total, message):
            totals.add(total)
            if done:
                has_progress.set()

        async with assistant(tmp_path, "--allow-site", site.url) as client:
            call = asyncio.create_task(answer(client, "collect", progress, sites=jobs))
            await asyncio.wait_for(has_progress.wait(), 120)
            call.cancel()
            await asyncio.wait([call])
            # The held page keeps a crawl that was not stopped running, and a second is refused.
            for _ in range(20):
                if not (result := await client.call_tool("collect", {"sites": jobs})).is_error:
                    return result.structured_content["total"]
            return result.content

    try:
        assert asyncio.run(talk()) == 60
        assert totals == {None}  # A list's size is known only at its end.
    finally:
        wire.released.set()


def test_a_page_is_small_and_says_what_it_has_cut():
    pager, row = Pager(), {"text": "x" * 9000, "list": list(range(99)), "price": 1.5}
    page = pager.first_page(Answer([row] * 100))
    assert len(json.dumps(page)) < 13_000
    assert page["rows"][0]["text"].endswith("x [8500 more characters left out]")
    assert page["rows"][0]["list"][-1] == "[79 more left out]"
    for _ in range(10):
        pager.first_page(Answer([row] * 100))
    with pytest.raises(InputError, match="too old"):
        pager.page_at(page["next_cursor"])
