"""Which parts make up a crawl."""

from scrapy.settings import default_settings as _scrapy_defaults

from . import network as _network
from . import runs as _runs

# Empty in a checkout, and "crawler." once installed.
_HOME = __name__.removesuffix("settings.components")

BOT_NAME = "wrapsmith"
COMMANDS_MODULE = "crawler.commands"
# Named one by one, because Scrapy would import the whole package at every start.
SPIDER_MODULES = [
    f"{_HOME}spiders.{name}"
    for name in (
        *("bookstore", "products", "lookup", "catalogue", "collect"),
        *("focused", "deepweb", "refresh"),
    )
]

# Low numbers, so that a pipeline of your own at 100 or above gets the finished records.
ITEM_PIPELINES = {
    f"{_HOME}pipelines.induce.InducePipeline": 10,
    f"{_HOME}pipelines.extract.ExtractPipeline": 20,
    f"{_HOME}pipelines.duplicates.DuplicatesPipeline": 30,
    f"{_HOME}pipelines.store.StorePipeline": 50,
}

EXTENSIONS = {
    "crawler.components.progress.ProgressBar": 10,
    "crawler.components.progress.ProgressRecorder": 15,
    "crawler.components.progress.Preview": 20,
    "crawler.components.archive.WarcArchive": 30,
    "crawler.components.feeds.ResultFeed": 40,
}

# Each of these two opens a port, and one of them runs any Python that it is sent.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
# Scrapy imports even an extension that is set to None, and these cost a tenth of the start-up.
EXTENSIONS_BASE = {
    path: order
    for path, order in _scrapy_defaults.EXTENSIONS_BASE.items()
    if not path.endswith((".TelnetConsole", ".RemoteControl"))
}

# For other spiders here, and for the commands that fetch. Ours merge the tables themselves.
ADDONS = {"crawler.addon.DownloadTables": 0}

# What crawler/addon.py adds to the user's tables, which in Scrapy would replace ours whole.
REQUIRED_COMPONENTS = {
    "ITEM_PIPELINES": ITEM_PIPELINES,
    "EXTENSIONS": {
        **EXTENSIONS,
        "scrapy.extensions.feedexport.FeedExporter": None,
        "crawler.components.feeds.RunFeedExporter": 0,
    },
    "DOWNLOADER_MIDDLEWARES": _network.DOWNLOADER_MIDDLEWARES,
    "DOWNLOAD_HANDLERS": _network.DOWNLOAD_HANDLERS,
    "FEED_EXPORTERS": _runs.FEED_EXPORTERS,
    "FEED_STORAGES": _runs.FEED_STORAGES,
}

# Scrapy's default starts a hundred tasks for every response, and our callbacks yield no item.
CONCURRENT_ITEMS = 1
