"""Which check is due, and which misses a hit bears out."""

import json

from crawler.extraction.subject import Task
from crawler.lookup.health import SiteHealth
from crawler.lookup.key_lookup import KeyLookup, LookupFailure, MissEvidence, Purpose, Step
from crawler.lookup.miss_page import Answer, MissPage
from crawler.navigation.forms.recipe import Recipe
from crawler.outcomes import Outcome

RECIPE = Recipe.from_template("http://shop.test/?q={query}")


def finished(key, doubts=(), **state):
    evidence = MissEvidence(searched={"isbn13": key}, doubts=list(doubts))
    return KeyLookup("shop.test", Task(key, key), RECIPE, [], evidence=evidence, **state)


def hit(purpose):
    return finished("hit", found=1, last_step=Step(purpose))


def misses_until_a_check(health):
    for count in range(1, 1000):
        health.count(finished(str(count)), Outcome.NOT_FOUND)
        if health.is_check_due():
            health.unproven.take_all()
            health.search_was_checked()
            return count
    return None


def test_checks_grow_rarer_up_to_a_limit():
    health = SiteHealth()
    assert [misses_until_a_check(health) for _ in range(5)] == [10, 40, 160, 200, 200]


def test_only_a_hit_by_search_ends_a_run_of_misses():
    health = SiteHealth()
    health.count(finished("1"), Outcome.MISMATCH)
    health.count(hit(Purpose.SHORTCUT), Outcome.FOUND)
    assert (health.misses, health.mismatches) == (1, 1)
    health.count(hit(Purpose.RESULT), Outcome.FOUND)
    assert (health.misses, health.mismatches) == (0, 0)


def test_a_hit_bears_out_only_earlier_misses_in_its_spelling_that_look_like_misses():
    health, strange = SiteHealth(), Answer([1, 2], 0)
    health.count(finished("early"), Outcome.NOT_FOUND)
    health.count(finished("strange", doubts=[(strange, "it said Oops")]), Outcome.NOT_FOUND)
    began_at = health.unproven.count
    health.count(finished("late"), Outcome.NOT_FOUND)

    def proven(spelling, miss_page):
        return [one.task.key for one in health.unproven.take_proven(spelling, began_at, miss_page)]

    assert proven("title", None) == []
    assert proven("isbn13", MissPage([1, 3], 0)) == ["early"]
    assert proven("isbn13", MissPage([1, 2], 0)) == ["strange"]
    assert "late" in health.unproven


def test_a_look_up_survives_the_way_to_another_worker():
    lookup = finished(
        "1",
        last_step=Step(Purpose.SEARCH, text="1"),
        failure=LookupFailure(Outcome.FAILED, "HTTP 500"),
        miss_page=MissPage([1], 0, echoes=[2]),
        doubts=[(Answer([1], 0), "seen")],
    )
    lookup.task = Task("1", "1", repeats=[])
    assert KeyLookup.from_json(json.loads(json.dumps(lookup.to_json()))) == lookup
