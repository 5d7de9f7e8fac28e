"""The labelled lists and shops that the matcher is fitted on and measured on."""

import csv
import random
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import read_json_lines
from benchmarks.matching_goods import all_goods, described
from crawler.matching.description import Description


class Labelled(NamedTuple):
    lines: list[Description]
    products: list[Description]
    partners: list[set[int]]  # for each line, positions in `products`

    def only(self, lines: Collection[int]) -> "Labelled":
        chosen = [self.lines[at] for at in lines]
        return Labelled(chosen, self.products, [self.partners[at] for at in lines])

    def as_cards(self) -> "Labelled":
        """Return it as a search shows it. As `titles.py` does, invent a price where none is."""
        cards = [
            Description(title=one.name, price=one.price or _invented(one), currency=one.currency)
            for one in self.products
        ]
        return self._replace(products=cards)

    def swapped(self) -> "Labelled":
        partners = [set() for _ in self.products]
        for line, positions in enumerate(self.partners):
            for position in positions:
                partners[position].add(line)
        return Labelled(self.products, self.lines, partners)

    def in_short_lists(self, size: int) -> Iterator["Labelled"]:
        for start in range(0, len(self.lines), size):
            yield self.only(range(len(self.lines))[start : start + size])


def read_set(folder: Path) -> Labelled:
    lines, products = (read_rows(folder / name) for name in ("list.csv", "shop.csv"))
    positions = {row["id"]: at for at, row in enumerate(products)}
    truth = {row["id"]: row["partners"] for row in read_json_lines(folder / "truth.jsonl")}
    return Labelled(
        [Description.of(row) for row in lines],
        [Description.of(row) for row in products],
        [{positions[partner] for partner in truth[row["id"]]} for row in lines],
    )


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def offers_by_product(path: Path) -> list[list[Description]]:
    """Return the offers of `pairs.jsonl`, five for each product."""
    offers = defaultdict(dict)
    for pair in read_json_lines(path):
        for side, product in zip(("left", "right"), pair["products"], strict=True):
            offers[product][pair[side]["id"]] = Description.of(pair[side])
    return [list(one.values()) for one in offers.values()]


def from_offers(products: list[list[Description]], chance: random.Random) -> Labelled:
    """Put one offer of each product on the list, and another of two in three in the shop."""
    return _with_a_third_unsold([chance.sample(offers, 2) for offers in products], chance)


def made_goods(chance: random.Random) -> Labelled:
    pairs = [
        [described(good, chance, is_shop=is_shop) for is_shop in (False, True)]
        for good in all_goods(chance)
    ]
    return _with_a_third_unsold(pairs, chance)


def _with_a_third_unsold(pairs: list[list[Description]], chance: random.Random) -> Labelled:
    sold = chance.sample(range(len(pairs)), 2 * len(pairs) // 3)
    positions = {line: {at} for at, line in enumerate(sold)}
    return Labelled(
        [line for line, _ in pairs],
        [pairs[line][1] for line in sold],
        [positions.get(line, set()) for line in range(len(pairs))],
    )


def _invented(product: Description) -> float:
    return 10 + zlib.crc32(product.title.encode()) % 20000 / 100
