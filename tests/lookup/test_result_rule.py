from crawler.documents.page import Page
from crawler.lookup.results import ResultRule

IN_STOCK = "<form><h3><a href='/p/1'>One</a></h3></form>"
SOLD_OUT = "<div><h3><a href='/p/2'>Two</a></h3></div>"


def results(*cards):
    return Page("http://shop.test/search?q=1", f"<main>{''.join(cards)}</main>")


def taught(rule, *cards):
    for card in cards:
        rule.note_hit(results(card).links[0])
    return rule


def test_hits_in_two_places_teach_both():
    rule = taught(ResultRule(), IN_STOCK, SOLD_OUT, IN_STOCK, SOLD_OUT, IN_STOCK)
    assert rule.address_on(results(IN_STOCK)) == "http://shop.test/p/1"
    assert rule.address_on(results(SOLD_OUT)) is None
    taught(rule, SOLD_OUT)
    assert rule.address_on(results(SOLD_OUT)) == "http://shop.test/p/2"
    assert rule.address_on(results(IN_STOCK)) == "http://shop.test/p/1"
    assert rule.address_on(results(IN_STOCK, SOLD_OUT)) is None


def test_a_rule_that_has_misled_needs_more_hits():
    rule = taught(ResultRule(), *[IN_STOCK] * 3)
    rule.note_failure()
    assert taught(rule, *[IN_STOCK] * 11).address_on(results(IN_STOCK)) is None
    assert taught(rule, IN_STOCK).address_on(results(IN_STOCK))
