"""Made shops that change from day to day, and know which alerts a right watch raises.

A watch checks once a day. It can know only what a shop shows at a check, so whatever moves while a
shop cannot be read is one net event at the next check. Prices in two currencies are no move.
"""

import random
import zlib
from collections import Counter
from dataclasses import dataclass, field
from itertools import cycle
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.listings.user import HEALTH_EVENTS
from tests.one_path.shop import WALLS, SwitchShop, make_product
from tests.serving import Reply

# The chance of each, for one offer or page on one day.
MOVE, JUMP, SLIP, SELL_OUT, RESTOCK, DELIST, LIST = 0.03, 0.002, 0.002, 0.01, 0.2, 0.003, 0.01
NEW_SKU, NEW_ADDRESS, SUCCESSOR, REORDER = 0.003, 0.003, 0.001, 0.05

# What happens to a whole shop. The first kinds last, and the others end after two days.
LASTING = ("new-skus", "moved-pages", "redirected-pages", "redesign", "consent")
PASSING = ("euros", "no-prices", *WALLS)
PASSING_DAYS = 2
PRICE_EVENTS = ("drop", "rise")


class Event(NamedTuple):
    site: str
    line: str  # of the user's list; empty for the shop's health
    name: str
    old: float | None = None  # Only a drop and a rise have prices here.
    new: float | None = None


class Reading(NamedTuple):
    """An offer at a check. `price` is the last at which it was seen in stock."""

    listed: bool
    in_stock: bool
    price: float | None

    def is_below(self, mine):
        return self.listed and self.in_stock and self.price < mine


@dataclass(eq=False)
class WatchedOffer:
    line: str
    mine: float
    product: object
    variant: object
    last: Reading | None = None
    is_replaced: bool = False

    @property
    def is_by_address(self):
        return "://" in self.line

    def reading(self):
        variant = self.variant
        if not variant.listed:
            return Reading(False, False, None)
        earlier = self.last.price if self.last else None
        return Reading(True, variant.in_stock, variant.cents / 100 if variant.in_stock else earlier)

    def check(self, site):
        """The events since the last check."""
        old, new = self.last, self.reading()
        self.last = new
        if new.is_below(self.mine) and not (old and old.is_below(self.mine)):
            yield Event(site, self.line, "below-mine")
        if old is None:
            return
        if old.listed != new.listed:
            yield Event(site, self.line, "listed" if new.listed else "delisted")
            return
        if old.in_stock != new.in_stock:
            yield Event(site, self.line, "restock" if new.in_stock else "sold-out")
        if old.price and old.price != new.price:
            name = "drop" if new.price < old.price else "rise"
            yield Event(site, self.line, name, old.price, new.price)


@dataclass
class MovingShop(SwitchShop):
    """Has ETags, and finds its pages by an index, so that a large shop is cheap to serve."""

    size: int = 0
    chance: random.Random = None
    pace: float = 1  # Multiplies every chance, so that a small shop has events too.
    incident: str | None = None
    days_left: int = 0
    watched: list = field(default_factory=list)
    slips: set = field(default_factory=set)
    serial: int = 0

    def happens(self, chance):
        return self.chance.random() < min(chance * self.pace, 0.5)

    @property
    def is_blind(self):
        return bool(self.wall) or not self.shows_prices

    def stock(self, one, lines):
        """Add a product, whose variants the user's `lines` name, in their order."""
        self.products.append(one)
        self.size = len(self.products)
        for line, variant in zip(lines, one.variants, strict=False):
            self.watched.append(offer := WatchedOffer(line, variant.cents / 100, one, variant))
            variant.listed = offer.is_by_address or self.chance.random() < 0.9
            variant.cents = round(variant.cents * self.chance.uniform(0.9, 1.2))

    def next_day(self, incident=None):
        self.days_left -= 1
        if incident or self.days_left == 0:
            self._set_incident(incident)
        self.slips = set()
        if self.currency == "GBP":  # A watch may or may not follow moves in another currency.
            for offer in self.watched:
                if not offer.is_replaced:
                    self._change(offer)
        self.index()

    def _set_incident(self, incident):
        self.incident = incident if incident in PASSING else None
        self.days_left = PASSING_DAYS if self.incident else 0
        self.wall = incident if incident in WALLS else None
        self.shows_prices = incident != "no-prices"
        self.currency = "EUR" if incident == "euros" else "GBP"
        self.asks_consent |= incident == "consent"
        self.redesigned ^= incident == "redesign"
        if incident == "new-skus":
            for offer in self.watched:
                self._rename(offer.variant)
        if incident in ("moved-pages", "redirected-pages"):
            for offer in {offer.product: offer for offer in self.watched}.values():
                self._move(offer, redirects=incident == "redirected-pages")

    def _change(self, offer):
        variant = offer.variant
        if self.shows_prices:  # Without them, a watch may or may not follow the stock.
            self._change_stock(offer)
            self._change_page(offer)
        if variant.in_stock and self.happens(MOVE):
            is_jump = self.chance.random() < JUMP / MOVE
            factor = self.chance.choice((0.4, 2.5)) if is_jump else self.chance.uniform(0.8, 1.25)
            variant.cents = min(max(round(variant.cents * factor), 250), 90_000)
        is_steady = variant.listed and variant.in_stock and offer.reading() == offer.last
        if is_steady and not self.incident and not variant.name and self.happens(SLIP):
            self.slips.add(offer.product)

    def _change_stock(self, offer):
        variant = offer.variant
        if self.happens(DELIST if variant.listed else LIST):
            variant.listed, variant.in_stock = not variant.listed, True
        elif offer.last.listed and self.happens(SELL_OUT if variant.in_stock else RESTOCK):
            variant.in_stock = not variant.in_stock

    def _change_page(self, offer):
        one = offer.product
        if self.happens(NEW_SKU):
            self._rename(offer.variant)
        elif self.happens(NEW_ADDRESS):
            self._move(offer, redirects=self.chance.random() < 0.5)
        elif len(one.variants) > 1 and self.happens(REORDER):
            self.chance.shuffle(one.variants)
        elif len(one.variants) == 1 and self.happens(SUCCESSOR):
            self._replace(offer)

    def _next_serial(self):
        self.serial += 1
        return self.serial

    def _rename(self, variant):
        variant.sku = f"N{70_000 + self._next_serial()}"

    def _move(self, offer, *, redirects):
        """A page that is watched by its address always redirects: nothing else could find it."""
        if not offer.is_replaced:
            path = f"/item/{self._next_serial()}/{offer.product.path.rpartition('/')[2]}"
            self.move(offer.product, path, redirects=redirects or offer.is_by_address)

    def _replace(self, offer):
        """Next year's model takes the product's place, and its addresses redirect there."""
        old, serial = offer.product, self._next_serial()
        new = make_product(500_000 + serial)
        new.title, new.path, new.shows_codes = (
            f"{old.title} Mark 2",
            f"{old.path}-2",
            old.shows_codes,
        )
        new.variants[0].cents = round(offer.variant.cents * 1.1)
        self.products[self.products.index(old)] = new
        for path in [old.path, *(path for path, one in self.redirects.items() if one is old)]:
            self.redirects[path] = new
        offer.is_replaced, offer.variant.listed = True, False

    def index(self):
        self._by_path = {one.path: one for one in self.products}
        self._by_query = {}
        for one, variant in self.offers():
            codes = (variant.sku, variant.gtin) if one.shows_codes else ()
            for query in (*codes, one.title):
                self._by_query[query.lower()] = [one]

    def at(self, path):
        return self._by_path.get(path)

    def matching(self, query):
        return self._by_query.get(query.lower(), [])

    def detail(self, one, asked_id):
        if one not in self.slips:
            return super().detail(one, asked_id)
        self.slips.remove(one)  # For one request, the decimal point is misplaced.
        variant = one.variants[0]
        right, variant.cents = variant.cents, variant.cents * 10
        page = super().detail(one, asked_id)
        variant.cents = right
        return page

    def product_page(self, asked):
        page = super().product_page(asked)
        if not isinstance(page, str):
            return page
        etag = f'"{zlib.crc32(page.encode())}"'
        is_same = asked.headers["If-None-Match"] == etag
        return Reply(status=304) if is_same else Reply(page, headers={"ETag": etag})


class Market:
    """The shops, the user's list, and what happens to a whole shop on which day."""

    def __init__(self, serve, *, shops, keys, seed, pace=1, days_between_incidents=5):
        chance = random.Random(seed)
        self.shops, self.sites, self.lines = {}, [], {}
        for number in range(shops):
            own_chance = random.Random(chance.random())
            shop = MovingShop(chance=own_chance, pace=pace, has_list=number % 2 == 1)
            self.sites.append(site := serve(shop))
            self.shops[site.name] = shop
        number = 0
        while len(self.lines) < keys:
            self._add_product(number, keys - len(self.lines))
            number += 1
        for shop in self.shops.values():
            shop.index()
        incidents = [*LASTING, *PASSING]
        self._incidents = cycle(chance.sample(incidents, len(incidents)))
        self._days_between_incidents = days_between_incidents

    def _add_product(self, number, room):
        """Every seventh product has sizes. Every fifth is watched at one shop, by its address."""
        sizes = 3 if number % 7 == 2 and room >= 3 else 0
        by_address = number % 5 == 4
        for site in [self.sites[number // 5 % len(self.sites)]] if by_address else self.sites:
            one = make_product(number, sizes)
            one.shows_codes = not by_address or bool(sizes) or number % 10 == 9
            lines = [site.url + one.path] if by_address else [each.gtin for each in one.variants]
            self.lines |= {
                line: each.cents / 100 for line, each in zip(lines, one.variants, strict=False)
            }
            self.shops[site.name].stock(one, lines)

    def next_day(self, day):
        """Move every shop on, and return the incidents that begin."""
        begun = {}
        for number, (site, shop) in enumerate(self.shops.items()):
            if (day - 1 - number) % self._days_between_incidents == 0:
                begun[site] = next(self._incidents)
            shop.next_day(begun.get(site))
        return begun

    def true_events(self):
        """What a check can know now. It then counts as known."""
        return [
            event
            for site, shop in self.shops.items()
            if not shop.incident
            for offer in shop.watched
            for event in offer.check(site)
        ]

    def event_of(self, alert):
        """An exported alert as an event. An item watched by its address may have any key."""
        site, name = alert["site"], alert["event"]
        if name in HEALTH_EVENTS:
            return Event(site, "", name)
        line = next((key for key in (alert["key"], alert["key"][-13:]) if key in self.lines), None)
        prices = (alert["old"], alert["new"]) if name in PRICE_EVENTS else ()
        return Event(site, line or self._line_at(site, alert["url"]) or alert["key"], name, *prices)

    def _line_at(self, site, url):
        slug = urlsplit(url or "").path.rpartition("/")[2]
        lines = (offer.line for offer in self.shops[site].watched if offer.is_by_address)
        return next((line for line in lines if line.endswith(f"/{slug}")), None)


@dataclass
class Score:
    """Lists of (day, event), and the requests of each shop's ordinary days."""

    true: list = field(default_factory=list)
    missed: list = field(default_factory=list)
    false: list = field(default_factory=list)
    repeated: list = field(default_factory=list)
    incidents: list = field(default_factory=list)
    other_faults: list = field(default_factory=list)
    cost: Counter = field(default_factory=Counter)


class Simulation:
    """Runs a real watch over a market, and scores its alerts."""

    def __init__(self, user, market):
        self.user, self.market, self.score = user, market, Score()
        self._latest = {}  # by site, line and name: the last event that was raised
        self._failing = set()  # the sites that the watch has called failing
        lines = [f"{line},{mine:.2f}" for line, mine in market.lines.items()]
        sites = ",".join(site.url for site in market.sites)
        user.watch(lines, "--site", sites, "--mine", "mine", header="code,mine")

    def run_day(self, day):
        begun = self.market.next_day(day) if day else {}
        self.score.incidents += [(day, *pair) for pair in begun.items()]
        digests = len(self.user.receiver.messages)
        self.user.check(status=None)
        raised = [self.market.event_of(alert) for alert in self.user.alerts]
        true = self.market.true_events()
        true = [event for event in true if event in raised or not self._is_optional(event)]
        self._compare(day, Counter(true + self._health_events(raised)), Counter(raised))
        self._check_reports(day, len(self.user.receiver.messages) - digests)
        self._count_requests(day)

    def _is_optional(self, event):
        """Without codes, a watch may be unable to tell a successor from a renamed product."""
        if event.name != "delisted":
            return False
        offers = (one for one in self.market.shops[event.site].watched if one.line == event.line)
        return any(one.is_replaced and not one.product.shows_codes for one in offers)

    def _health_events(self, raised):
        """A blind watch says so by the incident's last day. It may say so of another currency."""
        events = []
        for site, shop in self.market.shops.items():
            failing = Event(site, "", "shop-failing")
            is_due = shop.is_blind and shop.days_left == 1
            if site in self._failing and not shop.incident:
                self._failing.remove(site)
                events.append(Event(site, "", "shop-recovered"))
            elif site not in self._failing and shop.incident and (is_due or failing in raised):
                self._failing.add(site)
                events.append(failing)
        return events

    def _compare(self, day, true, raised):
        score = self.score
        score.true += [(day, event) for event in true.elements()]
        score.missed += [(day, event) for event in (true - raised).elements()]
        self._latest |= {event[:3]: event for event in true & raised}
        for event in (raised - true).elements():
            is_repeat = self._latest.get(event[:3]) == event
            (score.repeated if is_repeat else score.false).append((day, event))
            self._latest[event[:3]] = event

    def _check_reports(self, day, digests):
        shops, faults = self.market.shops.values(), self.score.other_faults
        status = self.user.result.returncode
        if status == 0 and any(shop.is_blind for shop in shops):
            faults.append((day, "The exit status is 0, though a shop cannot be read."))
        if status == 1 and not any(shop.incident for shop in shops):
            faults.append((day, "The exit status is 1, though every shop is sound."))
        if digests != min(len(self.user.alerts), 1):
            faults.append((day, f"{len(self.user.alerts)} alerts came in {digests} digests."))

    def _count_requests(self, day):
        """Count a shop's requests on a day when no incident begins, lasts or ends there."""
        for site in self.market.sites:
            shop, paths = self.market.shops[site.name], site.paths
            site.asked.clear()
            if day and shop.days_left < 0:
                listed = sum(offer.variant.listed for offer in shop.watched)
                searches = paths.count("/search")
                self.score.cost.update(offers=listed, lacked=len(shop.watched) - listed)
                self.score.cost.update(searches=searches, others=len(paths) - searches)
