import json
import os
import subprocess
import sys

import pytest

from crawler.focused.link_model import FollowedLinks
from crawler.focused.ranker import LinkRanking, Origin, ParentPage, Ranker
from crawler.text.topic import Topic
from tests.focused.web import GOOD, fetched, page, site_of_pages

SPIDER = """
import scrapy

class Plain(scrapy.Spider):
    name = "plain"
    custom_settings = {
        "SPIDER_MIDDLEWARES": {"crawler.components.priority.PriorityMiddleware": 600},
        "CONCURRENT_REQUESTS": 1,
    }

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def test_the_middleware_orders_a_plain_spider_and_drops_nothing(tmp_path, serve):
    poor = [f"/p{number}" for number in range(40)]
    pages = {"/": page("Home", *poor[:8], ("/best", "Planets"), *poor[8:])}
    site = serve(site_of_pages(pages))
    (tmp_path / "plain.py").write_text(SPIDER)
    call = ["runspider", "plain.py", "-a", f"url={site.url}", "-a", "keywords=planet"]
    slowly = ["-s", "DOWNLOAD_DELAY=0.02"]
    subprocess.run([sys.executable, "-m", "scrapy", *call, *slowly], cwd=tmp_path, check=True)
    assert fetched(site).index("/best") <= 3
    assert sorted(fetched(site)) == sorted(["/", "/best", *poor])


SPY = """
from pathlib import Path

class Spy:
    async def process_spider_output(self, response, result):
        Path("responses.txt").open("a").write(response.url + "\\n")
        async for output in result:
            raise AssertionError(output)
            yield
"""


@pytest.mark.parametrize("spider", ["focused", "deepweb"])
def test_our_spiders_rank_in_the_middleware_beside_the_users_own(wrapsmith, serve, spider):
    pages = {"/": page("Planets", "/tax", ("/search", "Search planets"), text=GOOD)}
    site = serve(site_of_pages(pages))
    (wrapsmith.folder / "spy.py").write_text(SPY)
    theirs = {"spy.Spy": 543, "crawler.components.priority.PriorityMiddleware": 600}
    flags = ("-s", f"SPIDER_MIDDLEWARES={json.dumps(theirs)}", "-L", "INFO")
    job = {"keywords": "planet, orbit", "urls": site.url, "max_pages": 2}
    call = wrapsmith.crawl_arguments(spider, *flags, **job)
    said = wrapsmith(*call, cold=True, env=os.environ | {"PYTHONPATH": "."}).stderr
    assert fetched(site) == ["/", "/search"]
    assert said.count("PriorityMiddleware") == 1  # in Scrapy's list, and in no warning
    assert site.url in (wrapsmith.folder / "responses.txt").read_text()


def test_a_duplicate_counts_as_a_worthless_page():
    def rank(reward):
        ranker, url = Ranker(LinkRanking(Topic("planet"))), "http://a.example/x"
        parent = ParentPage(Origin("a/* comet", 0.5), reward)
        return ranker, ranker.rank_scored([ranker.score(url, url)], parent)

    (misled, good), (other, poor) = rank(0.9), rank(0)
    assert good.links[0].inherited > good.as_duplicate().links[0].inherited
    assert good.as_duplicate().links[0].inherited == poor.links[0].inherited
    assert misled.link_model.adjustment("a/* comet").bonus > 0
    misled.learn(FollowedLinks(withdrawn=[("a/* comet", good.reward)]))
    assert misled.link_model.adjustment("a/* comet") == other.link_model.adjustment("a/* comet")
