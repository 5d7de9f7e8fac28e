import subprocess
import sys

from tests.focused.web import fetched, page, site_of_pages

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
