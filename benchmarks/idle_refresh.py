"""The CPU that a refresh takes when nothing is due, as the watched list grows."""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.common import argument_parser, print_table
from benchmarks.sites import crawl_command, measured
from tests.listings.market import Market
from tests.serving import serving

FEWEST_LINES = 4  # Their refresh stands for the start-up.
RUNS = 3


def idle_cpu_seconds(shops: int, lines: int) -> float:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        market = Market(
            lambda shop: stack.enter_context(serving(shop)), shops=shops, keys=lines, seed=1
        )
        rows = (f"{line},{mine:.2f}" for line, mine in market.lines.items())
        (folder / "list.csv").write_text("\n".join(["code,mine", *rows]))
        sites = ",".join(site.url for site in market.sites)
        watch = ("watch", "rivals", "--list", "list.csv", "--mine", "mine", "--site", sites)
        measured([sys.executable, "-m", "crawler", *watch], folder)
        measured(crawl_command("refresh"), folder)
        for site in market.sites:
            site.asked.clear()
        costs = [measured(crawl_command("refresh"), folder) for _ in range(RUNS)]
        if requests := sum(len(site.asked) for site in market.sites):
            sys.exit(f"Nothing was due, yet the refreshes made {requests} requests.")
    return min(cost.cpu_seconds for cost in costs)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--shops", type=int, default=3)
    parser.add_argument("--lines", type=int, nargs="+", default=[300, 3000])
    options = parser.parse_args()
    start_up = idle_cpu_seconds(options.shops, FEWEST_LINES)
    seconds = ((lines, idle_cpu_seconds(options.shops, lines)) for lines in options.lines)
    print_table(
        ["Lines", "CPU, s", "Beyond start-up, s"],
        ([lines, f"{cpu:.2f}", f"{cpu - start_up:.2f}"] for lines, cpu in seconds),
    )


if __name__ == "__main__":
    main()
