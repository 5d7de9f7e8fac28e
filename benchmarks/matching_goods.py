"""Made lists and shops of clothes, groceries, tools, outdoor gear and toys.

The real sets are nearly all electronics with model numbers. These stand in for other goods while
the weights are fitted. A figure on them says only that the weights follow this generator.
"""

import itertools
import random
from pathlib import Path
from typing import NamedTuple

from crawler.matching.description import Description

ORDERS = (
    *["{brand} {model} {kind}"] * 4,
    *["{brand} {model} {extra} {kind}"] * 2,
    "{model} {kind} by {brand}",
    "{model} {kind} - {brand}",
    "{brand} {kind} {model}",
    "{kind} {brand} {model}",
    "{brand} - {model} - {kind}, {extra}",
    "{brand} {model}",
    "{model} {kind}",
)
JOINS = (" ", " - ", ", ", " / ")
TAILS = (
    *[""] * 10,
    " - 2026 Model",
    " | Free Delivery",
    " (New)",
    " | Peak Supplies",
    " - Top Rated",
)
ACCESSORIES = ("Case for {}", "{} Replacement Part", "{} Cover", "Cleaning Brush for {}")
PACKS = ("{} (Pack of 6)", "{} 3-Pack", "Box of 12 {}")


class Good(NamedTuple):
    family: int
    brand: str
    model: str
    kinds: tuple[str, ...]
    extras: tuple[str, ...]
    options: tuple[str, ...]
    price: float
    frame: str = "{}"  # makes it an accessory or a multipack


def all_goods(chance: random.Random) -> list[Good]:
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    goods = []
    for family, line in enumerate(line for line in lines if not line.startswith("#")):
        brand, models, kinds, extras, axes, price = (cell.strip() for cell in line.split("|"))
        choices = list(itertools.product(*(_parts(axis) for axis in axes.split("&") if axis)))
        for model in _parts(models):
            cost = float(price) * chance.uniform(0.8, 1.3)
            for options in chance.sample(choices, min(len(choices), 3)):
                goods.append(
                    Good(family, brand, model, _parts(kinds), _parts(extras), options, cost)
                )
        frame = chance.choice(PACKS if float(price) < 25 else ACCESSORIES)
        goods.append(
            goods[-1]._replace(frame=frame, price=goods[-1].price * chance.uniform(0.2, 3))
        )
    return goods


def described(good: Good, chance: random.Random, *, is_shop: bool) -> Description:
    """Write the good as one seller might."""
    name = chance.choice(ORDERS if is_shop or chance.random() < 0.3 else ORDERS[:1]).format(
        brand=good.brand,
        model=chance.choice(good.model.split("=")),
        kind=chance.choice((good.kinds[0], *good.kinds)),
        extra=chance.choice(good.extras),
    )
    options = [chance.choice(option.split("=")) for option in good.options]
    title, variant = good.frame.format(name), " / ".join(options)
    if chance.random() < 0.6:
        title, variant = chance.choice(JOINS).join([title, *options]), ""
    has_brand = good.brand not in title or chance.random() < 0.5
    return Description.of(
        {
            "title": title + chance.choice(TAILS) if is_shop else title,
            "variant": variant,
            "brand": good.brand if has_brand else "",
            "price": good.price * chance.uniform(0.85, 1.15) if chance.random() < 0.8 else None,
        }
    )


def _parts(cell: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in cell.split(";"))
