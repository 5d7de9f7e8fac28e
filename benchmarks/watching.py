"""A watch of made shops over simulated days: are the alerts the true events, and at what cost?

The shops, their truth and the scoring are in tests/listings/market.py.
"""

import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.common import argument_parser, print_table
from tests.conftest import Wrapsmith
from tests.listings.market import Market, Score, Simulation
from tests.listings.user import User
from tests.serving import Site, serving


def print_counts(score: Score) -> None:
    parts = (score.true, score.missed, score.false, score.repeated)
    counts = [Counter(event.name for _, event in part) for part in parts]
    names = sorted({name for count in counts for name in count})
    rows = [[name, *(count[name] for count in counts)] for name in names]
    print_table(
        ["Event", "True", "Missed", "False", "Repeated"], [*rows, ["All", *map(len, parts)]]
    )
    cost = score.cost
    print_table(
        ["Requests a listed offer", "Searches a lacked key"],
        [[cost["others"] / max(cost["offers"], 1), cost["searches"] / max(cost["lacked"], 1)]],
    )


def print_examples(score: Score, limit: int) -> None:
    """Print the first faults of each event, with the last incident at their shop."""
    rows, shown = [], Counter()
    for fault, part in (
        ("missed", score.missed),
        ("false", score.false),
        ("repeated", score.repeated),
    ):
        for day, event in part:
            earlier = [
                f"{incident}, day {start}"
                for start, site, incident in score.incidents
                if site == event.site and start <= day
            ]
            kind = (fault, event.name, *earlier[-1:])
            shown[kind] += 1
            if shown[kind] <= limit:
                prices = f"{event.old} to {event.new}" if event.new else ""
                rows.append([fault, day, event.name, event.site, event.line, prices, *earlier[-1:]])
    if rows:
        print_table(["Fault", "Day", "Event", "Shop", "Line", "Prices", "Last incident"], rows)
    for day, fault in score.other_faults:
        print(f"Day {day}: {fault}")


def main() -> None:
    parser = argument_parser(__doc__)
    for name, default in {"shops": 5, "keys": 1000, "days": 30, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--pace", type=float, default=1, help="multiplies each offer's chances")
    parser.add_argument("--examples", type=int, default=2, help="for each kind of fault")
    parser.add_argument("--keep", type=Path, help="a new folder for the state and each day's log")
    options = parser.parse_args()
    with ExitStack() as stack:

        def serve(answer: object) -> Site:
            return stack.enter_context(serving(answer))

        if options.keep:
            options.keep.mkdir(parents=True)
        folder = (
            options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ).resolve()
        user = User(Wrapsmith(folder), serve, timeout=None)
        market = Market(
            serve, shops=options.shops, keys=options.keys, seed=options.seed, pace=options.pace
        )
        simulation = Simulation(user, market)
        score = simulation.score
        for day in range(options.days + 1):
            simulation.run_day(day)
            (folder / f"day-{day}.log").write_text(user.result.stderr)
            print(
                f"Day {day}: {len(score.true)} events, {len(score.missed)} missed, "
                f"{len(score.false)} false, {len(score.repeated)} repeated",
                file=sys.stderr,
            )
    print_counts(score)
    print_examples(score, options.examples)
    sys.exit(1 if score.missed or score.false or score.repeated or score.other_faults else 0)


if __name__ == "__main__":
    main()
