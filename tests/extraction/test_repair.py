from dataclasses import replace

import pytest

from crawler.extraction.repair import merge, reproduces, symptoms
from crawler.extraction.target import Sample

OLD = "<h1>{title}</h1><p>Pages: {pages}</p><p class='price'>${price}</p>"
NEW = "<h1>Our books</h1><h2 id='name'>{title}</h2><p id='size'>{pages} pp.</p><b>${price}</b>"


@pytest.fixture
def old(learn):
    return learn(OLD, "title pages price")[0].wrapper


@pytest.mark.parametrize(
    ("template", "stored", "ailing"),
    [
        (OLD, {}, []),
        (OLD, {"title": "MOTH SEASON", "pages": 189, "price": 1.5}, []),
        (OLD, {"pages": 190}, ["pages"]),
        (OLD.replace("{pages}", "unknown"), {}, ["pages"]),
        (NEW, {}, ["pages", "price"]),
        (NEW, {"title": "Moth Season"}, ["title", "pages", "price"]),
    ],
)
def test_symptoms(old, page, books, template, stored, ailing):
    readings = old.read(page(template.format(**books[9])))
    assert symptoms(old, readings, stored, stable=("title", "pages")) == ailing


def test_a_field_that_is_often_missing_may_be_blank(learn, page):
    def template(book):
        return f"<p>Pages: {book['pages']}</p>" if book["at"] % 2 else "<p>Audio</p>"

    wrapper = learn(template, {"pages": lambda b: b["pages"] * (b["at"] % 2)}, 6)[0].wrapper
    assert wrapper.fields["pages"].present == 0.5
    assert symptoms(wrapper, wrapper.read(page("<p>Audio</p>"))) == []


def test_reproduces_gives_the_share_of_each_field(old, page, books):
    samples = [
        Sample(page(template.format(**book)), {n: book[n] for n in ("title", "year")})
        for template, book in zip([OLD, OLD, OLD, NEW], books, strict=False)
    ]
    assert reproduces(old, samples) == {"title": 0.75, "year": 0.0}


def test_a_merged_wrapper_reads_both_designs_and_keeps_what_was_not_relearned(
    old, learn, page, books
):
    merged = merge(old, learn(NEW, "title pages")[0].wrapper)
    before, after = (merged.extract(page(design.format(**books[9]))) for design in (OLD, NEW))
    assert before == {"title": "Moth Season", "pages": "189", "price": "68.50"}
    assert after == {**before, "price": None}


def test_an_old_rule_that_now_misreads_is_dropped(old, learn, page, books):
    sample = Sample(page(NEW.format(**books[0])), {"title": books[0]["title"]})
    merged = merge(old, learn(NEW, "title")[0].wrapper, [sample])
    assert merged.extract(page("<h1>Our books</h1>"))["title"] is None


def test_a_pinned_field_is_neither_replaced_nor_given_fallbacks(old, learn):
    pinned = replace(old.fields["pages"], pinned=True)
    mine = replace(old, fields={**old.fields, "pages": pinned})
    new = learn(NEW, "title pages")[0].wrapper
    for merged in (merge(mine, new), merge(new, mine)):
        assert merged.fields["pages"] == pinned
        assert set(merged.fields["title"].rules) > set(old.fields["title"].rules)
