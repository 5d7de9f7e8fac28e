import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.network.retry import BackoffPolicy, Streak, retry_after
from crawler.network.sites import LocalRateLimit

POLICY = BackoffPolicy(first_pause=0.5, longest_pause=16, pages=8, seconds=30)
NOON = 1_000_036_800  # Sun, 09 Sep 2001 12:00:00 GMT


@pytest.mark.parametrize(
    ("header", "server_date", "seconds"),
    [
        ("120", "", 120),
        (" 1.5 ", "", 1.5),
        ("Sun, 09 Sep 2001 12:00:30 GMT", "", 30),
        ("Sunday, 09-Sep-01 12:00:30 GMT", "", 30),
        ("Sun, 09 Sep 2001 15:00:30 GMT", "Sun, 09 Sep 2001 15:00:00 GMT", 30),
        ("Sun, 09 Sep 2001 11:00:00 GMT", "", 0),
        ("-5", "", 0),
        ("nan", "", 0),
        ("soon", "", 0),
        ("", "", 0),
    ],
)
def test_retry_after(header, server_date, seconds):
    assert retry_after(header, NOON, server_date) == seconds


@given(st.text(), st.text())
def test_any_retry_after_is_a_wait(header, server_date):
    assert retry_after(header, NOON, server_date) >= 0


def fail_in_turn(failures):
    """The pauses for (page, retries) failures, one after another, until the site is lost."""
    streak, now, pauses = Streak(POLICY, started=0), 0, []
    for page, retries in failures:
        new_page = streak.add(page)
        if streak.is_hopeless(now):
            break
        pauses.append(streak.back_off(now, new_page=new_page, retries=retries))
        now += pauses[-1]
    return pauses


def test_the_pause_doubles_until_the_site_is_given_up():
    assert fail_in_turn((page, 0) for page in range(99)) == [0.5, 1, 2, 4, 8, 16, 16]


def test_a_few_broken_pages_never_lose_the_site():
    failures = [(page, retries) for retries in range(4) for page in range(5)]
    assert len(fail_in_turn(failures)) == len(failures)


def test_requests_that_fail_together_are_one_round():
    streak = Streak(POLICY, started=0)
    pauses = [streak.back_off(0.1, new_page=streak.add(page), retries=0) for page in range(8)]
    assert pauses == [0.5] * 8
    assert not streak.is_hopeless(0.1)


def test_the_rate_limit_is_kept_per_site_and_a_pause_never_shortens_a_wait():
    limit = LocalRateLimit()
    assert limit.reserve("a", 1000) == 0
    ready = limit.ready_at("a")
    limit.pause("a", 1)
    assert limit.reserve("a", 1000) > 0
    assert limit.ready_at("a") == ready
    assert limit.reserve("b", 1000) == 0
