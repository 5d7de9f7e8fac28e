"""What only one side says. It leaves a doubt where no code shows that they are one product."""

from __future__ import annotations

from collections.abc import Iterator

from crawler.matching.conflicts.conflict import SIZE, WORD, Conflict, joined, written
from crawler.matching.measures import Size
from crawler.matching.names import Term
from crawler.matching.pair import Pair, Side
from crawler.matching.vocabulary import Role, plain

# Ratios of the prices: beside any word that the other lacks, and where the dearer name says more.
_PRICE_GAP, _PRICE_OF_BETTER_MODEL = 2, 1.4
_SINGLE = "single"
_FACTS = {Role.COLOUR: "colour", Role.AUDIENCE: "wearer", Role.NUMBER: "model"}


def omissions(pair: Pair) -> Iterator[Conflict]:
    mine, theirs = pair.sides
    if mine.name.sizes and not theirs.name.sizes:
        yield Conflict(SIZE, joined(mine.name.sizes), "")
    elif not mine.name.sizes and (inside := _sizes_inside_name(theirs)):
        yield Conflict(SIZE, "", joined(inside))
    if pair.parts_found:
        return
    if lone := [one for one in mine.missing_quantities if not theirs.name.describes(one)]:
        yield Conflict(SIZE, joined(one.written for one in lone), "")
    for role, name in _FACTS.items():
        lacking = [_unsaid(side, role) for side in pair.sides]
        if bool(lacking[0]) != bool(lacking[1]):
            yield Conflict(name, written(lacking[0]), written(lacking[1]))
    yield from _brands(pair)
    yield from dict.fromkeys(_words(pair))  # Two of its checks may name the prices.


def _sizes_inside_name(side: Side) -> list[Size]:
    """Return the sizes that may name another model, as "XL" in "Lite XL Stove"."""
    title = plain(side.name.source.title)
    nouns = [term.written for term in side.shared if term.role is Role.KIND]
    sizes = side.name.sizes
    return [size for size in sizes if any(f" {size.written} {noun}" in title for noun in nouns)]


def _brands(pair: Pair) -> Iterator[Conflict]:
    """Find a word that may be another brand, or that is all that tells which product is meant."""
    shares_name = any(term.role is Role.WORD for term in pair.mine.shared + pair.theirs.shared)
    for side in pair.sides:
        words = [term for term in side.unexplained if term.role is Role.WORD][:2]
        brand = side.other.source.brand
        if words and brand and not (side.name.brand or pair.has_same_brand):
            yield Conflict("brand", *side.in_order(written(words), brand))
        elif words and not shares_name:
            yield Conflict(WORD, *side.in_order(written(words), ""))


def _words(pair: Pair) -> Iterator[Conflict]:
    options = pair.mine.lacking(Role.KIND, Role.DESCRIPTIVE, Role.FIGURE, Role.CODE)
    if options := [term for term in options if term.text in pair.mine.name.variant]:
        yield Conflict("variant", written(options), "")
    mine, theirs = (side.unexplained for side in pair.sides)
    if mine and theirs:
        yield Conflict("name", written(mine[:3]), written(theirs[:3]))
    elif not pair.has_same_sku:
        yield from _added_words(pair)
    if (mine or theirs) and pair.price_ratio >= _PRICE_GAP:
        yield _prices(pair)


def _added_words(pair: Pair) -> Iterator[Conflict]:
    if any(added := [_added_to_name(side) for side in pair.sides]):
        yield Conflict(WORD, written(added[0]), written(added[1]))
    elif second := _second_product(pair.theirs):
        yield Conflict(WORD, "", written(second))
    elif _is_one_of_several(pair):
        yield Conflict(WORD, "", _SINGLE)
    elif better := _added_at_higher_price(pair):
        yield Conflict(WORD, "", written(better))
        yield _prices(pair)


def _prices(pair: Pair) -> Conflict:
    mine, theirs = (f"{side.name.source.price:.2f}" for side in pair.sides)
    return Conflict("price", mine, theirs)


def _second_product(side: Side) -> list[Term]:
    """Return the nouns that make it a part or a bundle, as in "Bottle Cap" or "Stove + Gas"."""
    nouns = {term.key for term in side.shared if term.role is Role.KIND}
    return [
        term
        for term in side.lacking(Role.KIND)
        if not side.is_in_details(term.text)
        and (term.after is Role.COMES_WITH or (term.is_attached and side.key_before(term) in nouns))
    ]


def _is_one_of_several(pair: Pair) -> bool:
    """Return True for "Pole (Single)" against "Poles"."""
    mine, theirs = (side.name.spelling.has_word(_SINGLE) for side in pair.sides)
    nouns = [term.written for term in pair.mine.shared if term.role is Role.KIND]
    return theirs and not mine and any(noun.endswith("s") for noun in nouns)


def _added_at_higher_price(pair: Pair) -> list[Term]:
    """Return the common words that a dearer product adds to the name, as "Down" or "Set"."""
    mine, theirs = (side.name.price_for_one for side in pair.sides)
    if pair.price_ratio < _PRICE_OF_BETTER_MODEL or theirs < mine:
        return []
    side = pair.theirs
    return [
        term
        for term in side.lacking_own(Role.KIND) + side.lacking_own(Role.DESCRIPTIVE)
        if term.is_attached and side.follows_shared(term) and not side.is_in_details(term.text)
    ]


def _added_to_name(side: Side) -> list[Term]:
    """Return unknown words that may make another model, as "Core" in "Actik Core Headlamp".

    Words that open a title are likely its brand, and those that a shop sets apart are its own.
    """
    if not side.shared or (side.is_line and any(side.codes.values())):
        return []  # The line's code is in the product's description.
    after_start = side.name.terms[side.name.terms.index(side.shared[0]) :]
    words = [term for term in side.unexplained if term.role is Role.WORD and term in after_start]
    if not side.is_line:
        words = [term for term in words if _continues_name(side, term)]
    return [term for term in words if term.text not in side.name.brand][:3]


def _continues_name(side: Side, term: Term) -> bool:
    """Return True right after a shared word, or after the next noun: "Mini 2 Backpack Tether"."""
    nouns = (noun for noun in side.lacking(Role.KIND) if noun.key == side.key_before(term))
    follows_noun = any(noun.is_attached and side.follows_shared(noun) for noun in nouns)
    return term.is_attached and (side.follows_shared(term) or follows_noun)


def _unsaid(side: Side, role: Role) -> list[Term]:
    """Return the terms whose absence from the other side leaves a doubt."""
    terms = [term for term in side.lacking(role) if not side.is_in_details(term.text)]
    if role is Role.AUDIENCE:  # Shops leave "men's" out, but not "women's" or "kids'".
        return [term for term in terms if term.key != "men"]
    if role is Role.NUMBER:  # "Rocket 2" against "Rocket"
        return [term for term in terms if not term.after and side.follows_shared(term)]
    return [term for term in terms if side.is_line and term.text not in side.name.brand]
