"""A user of the command line, who makes a watch, checks it day by day and reads what comes out."""

import json
import subprocess
from collections import Counter
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

from parsel import Selector

from tests.clock import days_later
from tests.watches.market import Receiver

# A failing shop is given up at once.
IMPATIENT = ("-s", "RETRY_ENABLED=0", "-s", "BACKOFF_START=0")
# A little over a day, so that what was read at the last check is due.
DAYS_BETWEEN_CHECKS = 25 / 24
HEALTH_EVENTS = ("shop-failing", "shop-recovered")


class User:
    def __init__(self, wrapsmith, serve, timeout=180):
        self.wrapsmith, self.receiver = wrapsmith, Receiver()
        self.hook = f"json://{serve(self.receiver).name}"
        self.days = 0
        self.timeout = timeout
        self._alerts_read = Counter()

    def run(self, *arguments, status=0):
        """Run a command by the user's clock. With no `status`, both 0 and 1 will do."""
        with self.wrapsmith.start(*arguments, env=days_later(self.days)) as process:
            stdout, stderr = process.communicate(timeout=self.timeout)
        assert "Traceback" not in stderr, stderr
        assert process.returncode in ((0, 1) if status is None else (status,)), stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def rows(self, *arguments):
        output = self.run(*arguments, "-O", "-:jsonl").stdout
        return [json.loads(line) for line in output.splitlines()]

    def crawl(self, spider, *flags, status=0, **arguments):
        """The finished process, with the feed as `.items`."""
        feed = self.wrapsmith.folder / "feed.jsonl"
        feed.unlink(missing_ok=True)
        call = self.wrapsmith.crawl_arguments(spider, "-O", feed, *IMPATIENT, *flags, **arguments)
        self.result = self.run(*call, status=status)
        self.result.items = self.wrapsmith.read(feed.name) if feed.exists() else []
        return self.result

    def write_list(self, lines, header="code"):
        (self.wrapsmith.folder / "list.csv").write_text("\n".join([header, *lines]))
        return "list.csv"

    def watch(self, lines, *options, header="code"):
        listed = ("--list", self.write_list(lines, header)) if lines else ()
        self.run("watch", "rivals", *listed, "--notify", self.hook, *options)

    def check(self, status=0):
        """Refresh what is due on the next day, and return the new alerts' events."""
        self.days += DAYS_BETWEEN_CHECKS
        self.crawl("refresh", status=status)
        return self.new_events()

    def new_events(self):
        """The events since the last call, sorted. Their rows are then in `alerts`."""
        found = Counter(map(json.dumps, self.rows("export", "alerts")))
        new, self._alerts_read = found - self._alerts_read, found
        self.alerts = sorted(map(json.loads, new.elements()), key=lambda row: row["event"])
        return [row["event"] for row in self.alerts]

    def moves(self):
        return [(row["event"], row["old"], row["new"]) for row in self.alerts]

    def cells(self, shop):
        return [row[shop] for row in self.rows("compare", "rivals")]

    def history(self):
        """Each item's prices at each shop, as a sorted list of lists."""
        lines = {}
        for row in self.rows("export", "history"):
            lines.setdefault((row["site"], row["key"]), []).append(row["price"])
        return sorted(lines.values(), key=lambda line: line[0])

    @contextmanager
    def browsing(self):
        """Serve the web page, and yield a function that opens a path of it."""
        opener = build_opener(ProxyHandler({}))
        with self.wrapsmith.start("serve", "--port", 0, env=days_later(self.days)) as server:

            def open_page(path):
                with opener.open(address + path) as response:
                    return Selector(response.read().decode())

            try:
                address = server.stdout.readline().split()[1].rstrip("/")
                yield open_page
            finally:
                server.terminate()


def text_of(part):
    return " ".join(" ".join(part.xpath(".//text()").getall()).split())
