"""The amounts around a title, weighed against one another and by where they stand."""

from __future__ import annotations

import re
from collections import defaultdict
from decimal import Decimal
from itertools import chain, islice, pairwise

from crawler.documents.page import Element
from crawler.documents.visible import node_text
from crawler.products.reader.amount_evidence import evidence_on, has_unknown_words
from crawler.products.reader.amounts import RULING_OUT, ShownAmount, amounts_in, rejoined
from crawler.products.reader.evidence import facts
from crawler.products.reader.values import SECOND_HAND
from crawler.products.reader.view import View, is_alike
from crawler.text.money import find_prices
from crawler.text.phrases import Phrases

_NEW = Phrases("packs", "new")
_REGULAR = Phrases("prices", "regular")
_UP_TO = Phrases("prices", "up_to")
# "1", "10-49", "50+" or "from 10", with one short word or none after it.
_QUANTITY = re.compile(r"(?:\D{1,12} |[≥>] ?)?(\d{1,5})(?: ?[-–] ?\d+| ?\+)?(?: [^\W\d]+\.?)?:?")
_OPTION = re.compile(r"swatch|option|variant|variation|format|tile|radio|edition|toggle|offer")
_CHOSEN = re.compile(
    r"(?<![a-z])(?<!not-)(?:active|selected|checked|current|chosen)(?![a-z]|-?price)"
)
_CHOSEN_STATES = ("aria-selected", "aria-checked", "aria-pressed", "aria-current")
_PERCENT = re.compile(r"(?<![\d.,])(\d\d?)(?:[.,]\d+)? ?%")
_NO_PAIR = {
    *("a lowest price", "a range's foot", "one of several", "not the chosen option", "hidden"),
    "in a sentence",
}
_LONGEST_LINE = 200
_SMALLEST_GRID = 3
_DEEP = 6
_CELLS = 4
_HIGHEST_TAX = Decimal("1.3")
_PLAIN = {"named in markup", "labelled", "today's"}
_MOST_AMOUNTS = 300
_NEAR = 12
_FAR = 45


def shown_amounts(view: View) -> list[ShownAmount]:
    """Return the amounts around the product's title, in the page's order."""
    every = (
        one for position, line in rejoined(view.nearby) for one in amounts_in(view, position, line)
    )
    found = list(islice(every, _MOST_AMOUNTS))
    for amount in found:
        if view.is_in_card(amount.element):
            amount.evidence.add("in a card")
        else:
            amount.evidence |= evidence_on(amount, view)
            amount.evidence.update(facts({"a link": view.leads_away(amount.element)}))
    own = [amount for amount in found if "in a card" not in amount.evidence]
    _prefer_taxed(own)
    _find_quantities(own)
    _find_filters(own)
    _compare_options(own, view)
    _find_grids(own, view)
    _compare_neighbours(
        [one for one in own if one.evidence.isdisjoint(RULING_OUT - {"struck out"})], view
    )
    _accept_regular([amount for amount in own if not amount.is_ruled_out], view)
    _prefer_plain([amount for amount in own if not amount.is_ruled_out])
    _place(own, view)
    return found


def _find_grids(found: list[ShownAmount], view: View) -> None:
    """Mark the amounts of a list of products: marked up alike, with links between them."""
    alike: defaultdict[tuple[object, ...], list[ShownAmount]] = defaultdict(list)
    for amount in found:
        holders = view.holders(amount.element)
        alike[*(one.tag for one in holders), *(one.get("class") for one in holders[:2])].append(
            amount
        )
    for group in alike.values():
        if _is_grid(group, view):
            for amount in group:
                amount.evidence.update(
                    facts({"one of a grid": "the chosen option" not in amount.evidence})
                )


def _is_grid(group: list[ShownAmount], view: View) -> bool:
    places = sorted({amount.position for amount in group})
    # Deep in a box of their own, two are enough: the product's price stands beside its title.
    enough = 2 if len(view.holders(group[0].element)) > _DEEP else _SMALLEST_GRID
    if len(places) < enough or len({amount.value for amount in group}) == 1:
        return False
    gaps = (view.lines[start + 1 : end + 1] for start, end in pairwise(places[:_SMALLEST_GRID]))
    return all(any(view.leads_away(line.pieces[0].element) for line in gap) for gap in gaps)


def _find_filters(found: list[ShownAmount]) -> None:
    """Mark the amounts of a price filter, such as "$50 - $100", "$100 - $150"."""
    ends = [one for one in found if one.evidence & {"a range's foot", "a range's top"}]
    if any(
        "a range's top" in top.evidence and 0 <= foot.value - top.value <= 1
        for top, foot in pairwise(ends)
    ):
        for amount in ends:
            amount.evidence.add("one of a grid")


def _find_quantities(found: list[ShownAmount]) -> None:
    """Rule out bulk prices: in a table of rising quantities, only the row for one counts."""
    rows = [(int(count[1]), one) for one in found if (count := _QUANTITY.fullmatch(one.before))]
    for (least, first), (more, second) in pairwise(rows):
        is_next = second.position - first.position <= _CELLS
        if is_next and least < more and second.value < first.value:
            second.evidence.add("worded as another price")
            if least == 1 or _UP_TO.opens(first.before):
                first.evidence.discard("worded as another price")
                first.evidence.add("labelled")
            else:
                first.evidence.add("worded as another price")
            _rule_out_total(found, more * second.value, second.position + 1)


def _rule_out_total(found: list[ShownAmount], total: Decimal, position: int) -> None:
    for amount in found:
        if (amount.value, amount.position) == (total, position):
            amount.evidence.add("worded as another price")


def _prefer_taxed(found: list[ShownAmount]) -> None:
    taxed = [one for one in found if not one.is_ruled_out and "before tax" not in one.evidence]
    for amount in found:
        if "before tax" in amount.evidence and any(
            amount.value < one.value <= amount.value * _HIGHEST_TAX
            and abs(one.position - amount.position) <= _NEAR
            for one in taxed
        ):
            amount.evidence.add("worded as another price")


def _compare_options(found: list[ShownAmount], view: View) -> None:
    """Mark the amounts in tiles for formats, sizes or conditions as chosen or not."""
    lists: defaultdict[Element | None, dict[Element, list[ShownAmount]]] = defaultdict(dict)
    for amount in found:
        for holder in view.holders(amount.element)[:8]:
            if holder.tag in ("li", "label", "button", "tr") or _OPTION.search(view.names(holder)):
                lists[holder.getparent()].setdefault(holder, []).append(amount)
    for entries in lists.values():
        first = next(iter(entries))
        options = {entry: held for entry, held in entries.items() if is_alike(first, entry)}
        for entry, held in options.items():
            plain = [one for one in held if not one.is_ruled_out]
            if len(plain) == 1 and _is_second_hand(entry):
                plain[0].evidence.add("used")
        if len(options) > 1:
            _choose(options)


def _is_second_hand(entry: Element) -> bool:
    """Return whether a short row or tile names a condition, and it is not "new"."""
    text = node_text(entry)
    return (
        len(text) < _LONGEST_LINE
        and bool(SECOND_HAND.search(text))
        and not _NEW.search(SECOND_HAND.removed_from(text))
    )


def _choose(options: dict[Element, list[ShownAmount]]) -> None:
    # A subscription may be ticked in advance.
    chosen = [
        one
        for one, held in options.items()
        if _is_chosen(one)
        and not all("worded as another price" in amount.evidence for amount in held)
    ]
    if len(chosen) != 1:
        _leave_open(list(options.values()))
        return
    for entry, held in options.items():
        for amount in held:
            amount.evidence.add("the chosen option" if entry in chosen else "not the chosen option")


def _leave_open(options: list[list[ShownAmount]]) -> None:
    """Mark the amounts of options among which the page has not chosen."""
    plain = [[one for one in held if not one.is_ruled_out] for held in options]
    rivals = list(chain.from_iterable(plain))
    if sum(map(bool, plain)) < 2 or len({one.value for one in rivals}) < 2:
        return
    # Rows that say "List price" and "Our price" are no options.
    if any(one.evidence & {"today's", "a list price"} for one in rivals):
        return
    # A script shows the others when they are chosen.
    showing = {one.value for one in rivals if "hidden" not in one.evidence}
    for amount in chain.from_iterable(options):
        if "labelled" not in amount.evidence and showing != {amount.value}:
            amount.evidence.add("one of several")


def _is_chosen(option: Element) -> bool:
    boxes = list(option.iter("input"))
    if option.tag == "label":
        boxes += islice(option.itersiblings("*", preceding=True), 1)
    return any(box.get("checked") is not None for box in boxes) or any(
        _CHOSEN.search(one.get("class", "").lower())
        or any(one.get(state) in ("true", "page") for state in _CHOSEN_STATES)
        for one in (option, *option.iterchildren("*"))
    )


def _compare_neighbours(found: list[ShownAmount], view: View) -> None:
    """Rule out the higher of two amounts side by side, if the lower is a sale price."""
    for first, second in pairwise(found):
        low, high = sorted((first, second), key=lambda amount: amount.value)
        if not low.value < high.value < 50 * low.value or low.sign != high.sign or low.is_ruled_out:
            continue
        if second.position - first.position > 2 or (low.evidence | high.evidence) & _NO_PAIR:
            continue
        is_beside = first.position == second.position and len(second.before) < 2
        around = " ".join(
            line.text for line in view.lines[max(first.position - 1, 0) : second.position + 3]
        )
        if _is_reduced(high, low, is_beside) or _states_reduction(around, high.value, low.value):
            high.evidence.add("undercut")


def _is_reduced(high: ShownAmount, low: ShownAmount, is_beside: bool) -> bool:
    if high.evidence & {"a list price", "struck out"} and "a list price" not in low.evidence:
        return True
    if "today's" in high.evidence - low.evidence:
        return False
    is_named = "today's" in low.evidence - high.evidence and low.evidence & {
        "labelled",
        "named in markup",
    }
    return bool(is_named) or (
        is_beside and high.value < 5 * low.value and "before tax" not in low.evidence
    )


def _states_reduction(text: str, high: Decimal, low: Decimal) -> bool:
    """Whether the text has the difference between the two, as a percentage or as an amount."""
    share = 100 - 100 * low / high
    if any(abs(share - int(number)) <= 1 for number in _PERCENT.findall(text)):
        return True
    return high != 2 * low and any(one.value == high - low for one in find_prices(text))


def _accept_regular(found: list[ShownAmount], view: View) -> None:
    """Take a "regular price" as the price, if no lower amount is near it."""
    for amount in (one for one in found if "a list price" in one.evidence):
        names = " ".join(map(view.names, view.holders(amount.element)[:4]))
        if _REGULAR.search(f"{amount.before} {names}") and not any(
            one.value < amount.value and abs(one.position - amount.position) <= _NEAR
            for one in found
        ):
            amount.evidence.remove("a list price")


def _prefer_plain(found: list[ShownAmount]) -> None:
    """Mark a lower amount just above the price if it has unknown words, perhaps a condition."""
    for first, second in pairwise(found):
        is_next = second.position - first.position <= 2 and first.value < second.value
        is_plain = second.evidence <= _PLAIN and not (second.after or has_unknown_words(second))
        is_named = "named in markup" in second.evidence or "named in markup" not in first.evidence
        if (
            is_next
            and is_plain
            and is_named
            and "today's" not in first.evidence
            and has_unknown_words(first)
        ):
            first.evidence.add("has strings attached")


def _place(own: list[ShownAmount], view: View) -> None:
    """Note where each amount stands, relative to the title and the buy button."""
    used = {amount.value for amount in own if "used" in amount.evidence}
    found = [amount for amount in own if not amount.is_ruled_out]
    likely = [amount for amount in found if amount.score >= 0]
    first = next((one for one in likely if view.offset(one.position) >= 0), None)
    buyable = set(map(id, _beside_button(likely, used, view)))
    for amount in found:
        is_buyable = id(amount) in buyable
        amount.evidence.update(
            _from_title(amount, first, view, is_buyable=is_buyable),
            facts({"beside the buy button": is_buyable}),
        )


def _beside_button(likely: list[ShownAmount], used: set[Decimal], view: View) -> list[ShownAmount]:
    """Return the best amount above the buy button, and those in its form."""
    if not view.buttons:
        return []
    button = view.buttons[0].position
    above = [
        one for one in likely if -1 <= button - one.position <= 2 * _NEAR and one.value not in used
    ]
    best = sorted(above, key=lambda one: one.score)[-1:]
    return best + [one for one in likely if view.buy_form in view.holders(one.element)]


def _from_title(
    amount: ShownAmount, first: ShownAmount | None, view: View, *, is_buyable: bool
) -> tuple[str, ...]:
    """Return the evidence from the distance to the title. `first` is the first likely amount."""
    offset = view.offset(amount.position)
    return facts(
        {
            "first after the title": amount is first
            and offset <= (_FAR if amount.score > 0 else _NEAR),
            "near the title": 0 <= offset <= _NEAR or (offset >= -2 and first is None),
            "far away": abs(offset) > _FAR and not is_buyable and view.heading,
        }
    )
