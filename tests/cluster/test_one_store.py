"""Processes that share a PostgreSQL store, with Redis or without."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from redis import Redis
from scrapy.settings import Settings

from crawler.cluster.cluster import Cluster, SharedRateLimit
from crawler.errors import WrapsmithError
from crawler.store.database import Store, StoreError
from crawler.store.runs import find_run
from tests.runs.test_crashes import Tripwire
from tests.shops import Shop, by_isbn, isbns


@pytest.fixture
def store_url(store_flags):
    return store_flags[1].partition("=")[2]


def test_a_second_run_of_a_job_leaves_though_its_state_folder_is_another(
    wrapsmith, serve, store_flags
):
    site = serve(tripwire := Tripwire(shop := Shop(size=8)))
    tripwire.countdown = 3
    job = {"isbns": isbns(range(8)), "site": site.url}
    call = wrapsmith.crawl_arguments("bookstore", *store_flags, "-O", "first.jsonl", **job)
    with wrapsmith.start(*call) as first:
        assert tripwire.reached.wait(60)
        try:
            second = wrapsmith.crawl(
                "bookstore", *store_flags, "-s", "STATE_DIR=other", **job, status=3
            )
        finally:
            tripwire.released.set()
    assert "still going" in second.stderr
    assert (first.returncode, by_isbn(wrapsmith.read("first.jsonl"))) == (0, shop.books)


def test_workers_share_a_jobs_lock_and_a_lone_process_does_not(tmp_path, store_url):
    with Store(tmp_path, store_url) as lone:
        with Store(tmp_path, store_url) as one, Store(tmp_path, store_url) as other:
            assert one.lock_job("job", shared=True)
            assert other.lock_job("job", shared=True)
            assert not lone.lock_job("job")
        assert lone.lock_job("job")


def end_other_sessions(store_url):
    with psycopg.connect(store_url, autocommit=True) as connection:
        connection.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )


def test_a_lock_that_a_broken_connection_lost_is_taken_again_or_ends_the_run(tmp_path, store_url):
    with Store(tmp_path, store_url) as first:
        assert first.lock_job("job")
        end_other_sessions(store_url)
        assert find_run(first, None) is None
        with Store(tmp_path, store_url) as second:
            assert not second.lock_job("job")
        end_other_sessions(store_url)
        with Store(tmp_path, store_url) as third:
            assert third.lock_job("job")
            with pytest.raises(StoreError, match="Another process has taken this job over"):
                find_run(first, None)


def test_an_old_redis_is_named(redis_server, monkeypatch):
    monkeypatch.setattr(Redis, "info", lambda *_: {"redis_version": "6.0.16"})
    settings = Settings(
        {"REDIS_URL": f"redis://127.0.0.1:{redis_server.port}", "WORKER_TIMEOUT": 3}
    )
    with pytest.raises(WrapsmithError, match=r"Redis 6\.2 or later.* is 6\.0\.16"):
        Cluster(settings, "job", shared=True).release()


def test_a_living_leader_keeps_its_lease_when_redis_comes_back_empty(redis_server):
    url = f"redis://127.0.0.1:{redis_server.port}"
    leader, follower = (
        Cluster(Settings({"REDIS_URL": url, "WORKER_TIMEOUT": 30}), "outage", shared=True)
        for _ in range(2)
    )
    try:
        lease = leader.try_to_lead("site")
        redis_server.stop()
        with ThreadPoolExecutor() as threads:
            bidding = follower.patiently(lambda: follower.try_to_lead("site"))
            bid = threads.submit(asyncio.run, bidding)
            while not follower.losses:
                time.sleep(0.02)
            redis_server.start()
            assert bid.result() is None
        deadline = time.monotonic() + 10
        while not lease.owned() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert lease.owned()
        assert follower.try_to_lead("other site") is None
    finally:
        leader.release()
        follower.release()


def test_the_rate_limit_says_to_wait_while_redis_is_down(redis_server):
    url = f"redis://127.0.0.1:{redis_server.port}"
    cluster = Cluster(Settings({"REDIS_URL": url, "WORKER_TIMEOUT": 30}), "limit", shared=True)
    limit = SharedRateLimit(cluster)
    redis_server.stop()
    try:
        limit.pause("a.example", 9)
        assert limit.reserve("a.example", 0) > 5 > limit.reserve("b.example", 0) > 0
    finally:
        redis_server.start()
        cluster.release()
