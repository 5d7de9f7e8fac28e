"""The download side: politeness, limits, the browser and logins. See docs/network.md."""

from crawler import __version__

_NETWORK = "crawler.network"
_STOCK = "scrapy.downloadermiddlewares"

# Says what is asking. Add a way to reach you before a large crawl.
USER_AGENT = f"wrapsmith/{__version__}"
# No Accept-Language: a shop should answer in its own language, as its samples are.
DEFAULT_REQUEST_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
}

# For addresses that come from someone else: the only private sites, as HOST or HOST:PORT, that a
# crawl may reach. With None, it may reach those that it was given.
ALLOWED_PRIVATE_SITES = None

ROBOTSTXT_OBEY = True
# robots.txt is a site's first request, so this is how long a dead site keeps you waiting.
ROBOTSTXT_TIMEOUT = 10

# Many sites at once, and few requests to each.
CONCURRENT_REQUESTS = 64
CONCURRENT_REQUESTS_PER_DOMAIN = 4
# The least seconds between requests to a site on another machine. DOWNLOAD_DELAY binds all sites.
PUBLIC_SITE_DELAY = 0.5
# With Scrapy's jitter, half of all gaps would be shorter than DOWNLOAD_DELAY.
DOWNLOAD_DELAY_JITTER = 0
# A site that slows down is asked less often. The floor above makes a long first delay needless.
AUTOTHROTTLE_ENABLED = True
AUTOTHROTTLE_START_DELAY = 0.05
AUTOTHROTTLE_TARGET_CONCURRENCY = 2.0
AUTOTHROTTLE_MAX_DELAY = 15
# The class that spaces each site's requests.
SITE_RATE_LIMIT = "crawler.network.sites.LocalRateLimit"

# Four tries span 3.5 seconds: enough for a hiccup, and a site that is down is soon known.
RETRY_TIMES = 3
RETRY_HTTP_CODES = [408, 429, 430, 500, 502, 503, 504, 520, 521, 522, 523, 524]
# The spider reports what failed.
RETRY_GIVE_UP_LOG_LEVEL = "INFO"
# A failure pauses its site for this many seconds, doubling up to the second figure.
BACKOFF_START = 0.5
BACKOFF_MAX = 16
# A site is given up when this many different pages, and nothing else, have failed for this long.
GIVE_UP_PAGES = 8
GIVE_UP_SECONDS = 30
# A Retry-After or Crawl-delay above this many seconds gives the site up instead.
LONGEST_WAIT = 300

# Scrapy's default accepts any certificate.
DOWNLOAD_VERIFY_CERTIFICATES = True
# For the whole answer, so a body that drips also ends.
DOWNLOAD_TIMEOUT = 30
DNS_TIMEOUT = 5
# Names are looked up in threads, and a dead one holds its thread.
REACTOR_THREADPOOL_MAXSIZE = 20
# As sent and as unpacked. Real pages stay far below it.
DOWNLOAD_MAXSIZE = 10 * 1024 * 1024
DOWNLOAD_WARNSIZE = 0
# Logins take a handful of hops, and a loop is polite to leave early.
REDIRECT_MAX_TIMES = 10
# A later refresh is a page that reloads itself or logs you out, not a redirect.
METAREFRESH_MAXDELAY = 10

# A Netscape cookies.txt, for sites that need a login.
COOKIES_FILE = None

# Without a path, Chromium is looked for on PATH and then among Playwright's downloads.
CHROMIUM_PATH = None
# More command-line arguments for it, as a list or as one string split the way a shell does.
CHROMIUM_ARGUMENTS: list[str] = []
# Pages open at once. Each takes a process and about 100 MB.
BROWSER_PAGES = 4
# A page that never comes to rest is taken as it stands after this many seconds.
BROWSER_SETTLE_SECONDS = 8

DOWNLOADER = f"{_NETWORK}.downloader.PoliteDownloader"
SCHEDULER_PRIORITY_QUEUE = f"{_NETWORK}.downloader.SiteQueue"

# Each of ours stands where the stock one that it replaces stood.
DOWNLOADER_MIDDLEWARES = {
    f"{_STOCK}.robotstxt.RobotsTxtMiddleware": None,
    f"{_NETWORK}.robots.RobotsMiddleware": 100,
    f"{_STOCK}.retry.RetryMiddleware": None,
    f"{_STOCK}.redirect.MetaRefreshMiddleware": None,
    f"{_NETWORK}.responses.MetaRefreshMiddleware": 580,
    f"{_STOCK}.httpcompression.HttpCompressionMiddleware": None,
    f"{_NETWORK}.responses.ContentMiddleware": 590,
    f"{_STOCK}.redirect.RedirectMiddleware": None,
    f"{_NETWORK}.responses.RedirectMiddleware": 600,
    # Ahead of redirects on the way back, since a redirect shows that its site is alive.
    f"{_NETWORK}.retry.BackOffMiddleware": 650,
    f"{_STOCK}.cookies.CookiesMiddleware": None,
    f"{_NETWORK}.cookies.SiteCookiesMiddleware": 700,
    # Next to the HTTP cache, which stands at 900.
    "crawler.components.archive.ArchiveCachedPages": 899,
    # Last, when the proxy is known and no cache has answered.
    f"{_NETWORK}.guard.AddressGuard": 950,
}

# A link must not read a local file or reach a storage bucket.
DOWNLOAD_HANDLERS = {
    **dict.fromkeys(("http", "https"), f"{_NETWORK}.handler.WebHandler"),
    **dict.fromkeys(("data", "file", "ftp", "s3")),
}
