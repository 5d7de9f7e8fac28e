from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from crawler.extraction.subject import Seed
from crawler.outcomes import Outcome
from crawler.store.database import Store
from crawler.store.ledger import Ledger

SITES = ["a.example", "b.example"]


@given(st.lists(st.sampled_from(["x", "y", "z", None]), min_size=1))
def test_every_line_has_one_outcome_on_every_site(tmp_path_factory, keys):
    seeds = [Seed(line, f"query {line}", key) for line, key in enumerate(keys)]
    with Store(tmp_path_factory.mktemp("state"), "sqlite://") as store:
        ledger = Ledger(store, 1)
        for _ in range(2):
            ledger.fill(seeds, SITES)
        for outcome in (Outcome.FOUND, Outcome.FAILED):
            ledger.queue("a.example").settle("x", outcome)
        expected = [
            (seed.query, site, {"x": on_x, None: "invalid"}.get(seed.key, "pending"))
            for seed in seeds
            for site, on_x in zip(SITES, ("found", "pending"), strict=True)
        ]
        assert [
            (row["query"], row["site"], row["outcome"]) for row in ledger.outcomes()
        ] == expected
        assert sum(ledger.counts().values(), Counter()) == Counter(row[2] for row in expected)


def sqlite_steps(folder, count):
    steps = []
    with Store(folder, "sqlite://") as store:
        connection = store.transact(lambda connection: connection.connection.driver_connection)
        connection.set_progress_handler(lambda: steps.append(1), 100)
        ledger = Ledger(store, 1)
        ledger.fill([Seed(line, str(line), str(line)) for line in range(count)], SITES)
        after, queue = -1, ledger.queue(SITES[0])
        while rows := ledger.pending(SITES[0], after=after, limit=20):
            after = rows[-1].position
            for row in rows:
                queue.settle(row.key, Outcome.FOUND)
        assert ledger.counts()[SITES[0]] == {"found": count}
        assert len(list(ledger.outcomes())) == 2 * count
    return len(steps)


def test_the_ledgers_work_grows_no_faster_than_the_list(tmp_path):
    assert sqlite_steps(tmp_path, 2000) < 12 * sqlite_steps(tmp_path, 200)
