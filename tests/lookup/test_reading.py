"""Whether a search's answer is the item's page or leads to it, decided on pages in memory."""

import pytest

from crawler.documents.page import Page
from crawler.extraction.subject import OWN_CODE, TITLE, Task, title_key
from crawler.lookup.key_lookup import KeyLookup, Purpose, Step, searches
from crawler.lookup.planning import ResultPlanner
from crawler.lookup.reading import StepReader
from crawler.navigation.forms.recipe import Recipe
from crawler.products.subject import Books, Products
from crawler.text.codes import code_key

ISBN = "9780262033848"
HOME = "https://shop.example"
FACTS = f"<p><b>Author:</b> Ann Lee</p><p><b>Year:</b> 2009</p><p><b>ISBN:</b> {ISBN}</p>"
DETAIL = f"<h1>It</h1>{FACTS}"
OTHERS = "".join(f'<li><a href="/book/{n}">The Long Road, part {n}</a> $5</li>' for n in range(3))


def looked_up(answer, *, answered_at=f"/?q={ISBN}"):
    """Where the book is found, and the number of requests. Only /7 is its page."""
    recipe = Recipe.from_json(f'{{"format": 1, "url": "{HOME}/?q={{query}}"}}')
    lookup = KeyLookup("shop.example", Task(ISBN, ISBN), recipe, [Step(Purpose.SEARCH, text=ISBN)])
    lookup.template_links = frozenset([HOME])
    reader = StepReader(subject=Books(), planner=ResultPlanner(3, 1))
    requests = 0
    while lookup.steps:
        requests += 1
        url = lookup.steps[0].url
        body = {"": answer, f"{HOME}/7": DETAIL}.get(url, "<h1>Something else</h1>")
        reader.read(
            lookup, Page(url or HOME + answered_at, f'<a href="/">Home</a><div>{body}</div>')
        )
    return lookup.found_at and lookup.found_at.removeprefix(HOME), requests


@pytest.mark.parametrize(
    "answer",
    [
        f'<div><h3><a href="/7">It</a></h3>{FACTS}</div>',
        f'<div><b>It</b>{FACTS}<a href="/7">More details</a></div>',
        "<table><tr><th>Title<th>Author<th>ISBN<th>Price"
        f'<tr><td><a href="/7">It</a><td>Ann Lee<td>{ISBN}<td>$5</table>',
        '<h1>Search</h1><a href="/7">It</a><script type="application/ld+json">'
        f'{{"@type": "Product", "name": "It", "gtin13": "{ISBN}", "url": "/7"}}</script>',
        '<div><a href="/7">It</a></div>',
        """<table><tr onclick="location.href='/7'"><td>It<td>Ann Lee</table>""",
        '<div data-href="/7">It</div>',
    ],
)
def test_a_single_hit_is_opened(answer):
    assert looked_up(answer) == ("/7", 2)


def test_every_likely_link_of_a_single_hit_is_tried():
    row = f'<td><a href="/7">It</a><td><a href="/a/1">Annabel Leighton</a><td>{ISBN}'
    assert looked_up(f"<table><tr>{row}</table>")[0] == "/7"


@pytest.mark.parametrize("heading", ["h1", "h2"])
def test_a_redirect_to_the_item_is_taken_whatever_else_it_lists(heading):
    page = f'<{heading}>It</{heading}><p>ISBN {ISBN}</p><ul class="products">{OTHERS}</ul>'
    assert looked_up(page, answered_at="/record/7") == ("/record/7", 1)


@pytest.mark.parametrize("more", ["", f'</div><ul class="products">{OTHERS}</ul><div>'])
def test_the_answer_serves_where_the_site_has_no_other_page(more):
    assert looked_up(f"<h2>Search results</h2><h3>It</h3>{FACTS}{more}")[0] == f"/?q={ISBN}"


def test_another_editions_page_leads_on_to_the_one_asked_for():
    other = DETAIL.replace(ISBN, "9780804429573")
    editions = f'<h3>Other editions</h3><ul><li><a href="/7">Paperback</a> ISBN {ISBN}</ul>'
    back = f'<a href="/search/{ISBN}">Back</a>'
    assert looked_up(back + other + editions, answered_at="/work/1") == ("/7", 2)


def test_an_echo_of_the_query_is_no_item():
    assert looked_up(f"<p>No results for</p><p>ISBN: {ISBN}</p>") == (None, 1)


def test_a_link_with_the_title_is_opened_though_another_list_was_taken_for_the_results():
    task = Task(title_key("It", "Ann Lee"), "It / Ann Lee", item={TITLE: "It", "author": "Ann Lee"})
    recipe = Recipe.from_json(f'{{"format": 1, "url": "{HOME}/?q={{query}}"}}')
    lookup = KeyLookup("shop.example", task, recipe, searches(task, recipe, {}, ["It"]))
    echoes = '<a href="/?q=It">It</a> <a href="/tag/it">It</a>'
    html = f'<p>{echoes}</p><aside><a href="/7">It</a></aside><ul class="results">{OTHERS}</ul>'
    reader = StepReader(subject=Books(), planner=ResultPlanner(3, 1))
    reader.read(lookup, Page(f"{HOME}/?q=It", html))
    assert [step.url for step in lookup.steps if step.url] == [f"{HOME}/7"]


def test_a_title_is_also_tried_without_its_series_until_a_key_has_found_something():
    task = Task(ISBN, ISBN, {TITLE: "It (Small Words, #2)"})
    recipe = Recipe.from_json(f'{{"format": 1, "url": "{HOME}/?q={{query}}"}}')
    steps = searches(task, recipe, Books().spellings(task))
    assert [step.text for step in steps[-2:]] == ["It (Small Words, #2)", "It"]


@pytest.mark.parametrize(("mix_ups", "outcome"), [(2, None), (99, "failed")])
def test_another_querys_answer_from_a_shared_session_is_no_miss(mix_ups, outcome):
    def answer(query, body="<p>No results found.</p>"):
        return Page(f"{HOME}/last-search", f"<h1>Results for {query}</h1>{body}")

    def lookup_of(key):
        return KeyLookup("shop.example", Task(key, key), recipe, [Step(Purpose.SEARCH, text=key)])

    recipe = Recipe.from_json(f'{{"format": 1, "url": "{HOME}/?q={{query}}"}}')
    reader = StepReader(subject=Books(), planner=ResultPlanner(3, 1))
    lookup = lookup_of(ISBN)
    lookup.miss_page = reader.miss_page(lookup_of("9786711111114"), answer("9786711111114"))
    pages = [answer("9780306406157")] * mix_ups
    pages += [answer(ISBN, '<h3><a href="/7">It</a></h3>'), Page(f"{HOME}/7", DETAIL)]
    while lookup.steps:
        reader.read(lookup, pages.pop(0))
    assert (None if lookup.found else lookup.verdict()[0].value) == outcome


def test_a_code_of_several_words_is_sought_among_all_that_its_words_find():
    recipe = Recipe.from_json(f'{{"format": 1, "url": "{HOME}/?q={{query}}"}}')
    search = Step(Purpose.SEARCH, text="Lamp 7", spelling=OWN_CODE)
    lookup = KeyLookup("shop.example", Task(code_key("Lamp 7"), "Lamp 7"), recipe, [search])
    reader = StepReader(subject=Products(), planner=ResultPlanner(3, 1))
    hits = "".join(f'<li><a href="/p/{n}">Brass light {"abcdefgh"[n]}</a> $5' for n in range(8))
    reader.read(lookup, Page(f"{HOME}/?q=Lamp+7", f"<h1>Search results</h1><ul>{hits}</ul>"))
    while lookup.steps:
        url = lookup.steps[0].url
        reader.read(lookup, Page(url, f"<h1>Brass light</h1><p>$5</p><p>SKU: Lamp {url[-1]}</p>"))
    assert lookup.found_at == f"{HOME}/p/7"
