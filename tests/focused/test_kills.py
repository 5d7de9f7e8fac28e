import random
import signal
import threading

import pytest

from tests.focused.web import fetched, tree

# Requests in flight, and finished pages whose batch had not committed.
LOST_PER_KILL = 4 + 8


@pytest.mark.parametrize(
    ("seed", "stop", "budget"),
    [(1, signal.SIGKILL, 55), (2, signal.SIGKILL, 500), (3, signal.SIGINT, 55)],
)
def test_the_same_command_continues(wrapsmith, serve, seed, stop, budget):
    moments = sorted(random.Random(seed).sample(range(2, 40), 2))
    pages, lock, count = tree(70), threading.Lock(), 0

    def answer(asked):
        nonlocal count
        with lock:
            count += 1
            if moments and count >= moments[0] and process not in stopped:
                moments.pop(0)
                stopped.append(process)
                process.send_signal(stop)
        return pages(asked)

    site, stopped = serve(answer), []
    arguments = {"keywords": "planet", "urls": f"{site.url}/n/0", "max_pages": budget}
    call = wrapsmith.crawl_arguments("focused", "-O", "feed.jsonl", **arguments)
    for _ in range(2):
        with wrapsmith.start(*call) as process:
            process.communicate(timeout=120)
        assert process.returncode != 0
    urls = [item["url"] for item in wrapsmith.crawl("focused", **arguments).items]
    assert len(urls) == len(set(urls)) == min(budget, 70)
    assert len(fetched(site)) <= len(urls) + (2 * LOST_PER_KILL if stop == signal.SIGKILL else 0)
