import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.refresh.history import DAY, HOUR, History, caught_up


def followed(period, days, history=None):
    """The history of a page that changes every `period` seconds and is visited when due."""
    history = history or History(0, "")
    end = history.visited_at + days * DAY
    while (now := history.due_at) < end:
        changed = now // period > history.visited_at // period
        history = history.after_visit(now, "", changed=changed)
    return history


@pytest.mark.parametrize(
    ("period", "pace"),
    [(600, "hourly"), (HOUR, "hourly"), (DAY, "daily"), (7 * DAY, "daily"), (1e12, "static")],
)
def test_a_page_ends_in_the_class_of_its_change_rate(period, pace):
    assert followed(period, 365).pace == pace


def test_a_static_page_that_comes_alive_is_followed_closely_again():
    static = followed(1e12, 730)
    assert 15 * DAY <= static.interval <= 30 * DAY
    assert followed(HOUR, 90, static).interval == HOUR


def test_frequent_visits_that_find_nothing_do_not_make_a_page_look_lively():
    history = new = History(0, "")
    for minute in range(1, 200):
        history = history.after_visit(minute * 60, "", changed=False)
    assert history.interval >= new.interval


def test_urgency_grows_with_rate_and_age():
    lively, quiet = (followed(period, 60)._replace(visited_at=0) for period in (DAY, 1e12))
    assert lively.urgency(2 * DAY) > lively.urgency(DAY) > quiet.urgency(DAY)


def test_one_failure_is_tried_again_at_once_but_more_wait_their_turn():
    history, now = History(0, ""), 100 * DAY
    once = history.after_failure(now)
    assert (once.due_at, once.urgency(now)) == (now, history.urgency(now))
    assert history.after_failure(HOUR).due_at == HOUR < history.due_at
    twice = once.after_failure(now)
    assert now < twice.due_at <= now + DAY
    assert twice.urgency(now) == 0
    assert twice.after_visit(now, "", changed=False).failures == 0


def test_another_crawls_fetch_counts_as_a_visit():
    history = History(0, "a")
    assert caught_up(history, 0, "a") == history
    same, other = (caught_up(history, DAY, digest) for digest in "ab")
    assert same.visited_at == other.visited_at == DAY
    assert other.interval < history.interval < same.interval


@given(st.lists(st.tuples(st.floats(0, 1e9), st.booleans()), max_size=200))
def test_any_visits_even_with_a_clock_set_back_give_an_interval_in_bounds(visits):
    history = History(0, "")
    for at, changed in visits:
        history = history.after_visit(at, "", changed=changed)
        assert HOUR <= history.interval <= 30 * DAY
