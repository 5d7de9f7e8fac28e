from parsel import Selector

from tests.cluster.conftest import postgresql, store_flags  # noqa: F401
from tests.web.conftest import visiting
from tests.web.crawls import crawl_everything


def test_every_page_works_on_postgresql(wrapsmith, store_flags):  # noqa: F811
    crawled = crawl_everything(wrapsmith, *store_flags)
    with visiting(crawled.folder, store_flags[1].removeprefix("STORE_URL=")) as client:
        token = Selector(client.get("/profiles").text).css("[name=token]::attr(value)").get()
        client.post("/profiles", data={"token": token, "name": "vera", "like": "comets\0"})
        client.post("/bookmarks", data={"token": token, "add": "http://a.test/"})
        assert [path for path in crawled.paths if client.get(path).status_code != 200] == []
        results = Selector(client.get("/?q=mercury&as=vera").text).css(".results h2 a::text")
        assert results.get() == "Mercury (planet)"
