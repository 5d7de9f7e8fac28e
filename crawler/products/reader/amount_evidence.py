"""What the words and the markup around one amount say of it."""

from __future__ import annotations

import re
from functools import lru_cache

from crawler.documents.page import Element
from crawler.documents.visible import node_text
from crawler.products.reader.amounts import ShownAmount
from crawler.products.reader.evidence import facts
from crawler.products.reader.values import SECOND_HAND
from crawler.products.reader.view import TextView
from crawler.text.numbers import amounts
from crawler.text.phrases import Phrases

_PRICE = Phrases("prices", "price")
_TODAY = Phrases("prices", "today")
_LIST = Phrases("prices", "list")
_FORMER = Phrases("prices", "former")
_OTHER = Phrases("prices", "other", "in_bulk")
_CONDITIONAL = Phrases("prices", "condition_of_sale", "in_bulk", "off")
_TIMES = Phrases("prices", "times")
_REMARK = Phrases("prices", "saving", "remark")
_FROM = Phrases("prices", "from")
_BEFORE_TAX = Phrases("prices", "before_tax")
_NO_CHARGE = Phrases("prices", "no_charge")
_SAVING = Phrases("prices", "saving")
_PIECE = Phrases("prices", "piece")
_KNOWN = Phrases(
    "prices", "price", "today", "list", "packs.new", "before_tax", "no_charge", "harmless"
)
_WORD = re.compile(r"[^\W\d]{3}")
# What an element's class or id says of the amount in it.
_NAMES = {
    "named in markup": Phrases("price_names", "price"),
    "today's": Phrases("price_names", "today"),
    "a list price": Phrases("price_names", "list"),
    "struck out": Phrases("price_names", "former"),
    "named as another price": Phrases("price_names", "other"),
    "a charge": Phrases("price_names", "charge"),
    "before tax": Phrases("price_names", "before_tax"),
    "used": Phrases("price_names", "used"),
    "an extra": Phrases("price_names", "extra"),
}
# A class such as "has-member-price" says what else the box holds.
_FLAG = re.compile(r"(?<!\S)(?:has|no)[-_]\S+")
_HARMLESS = {"named in markup", "today's", "an extra"}
_PER = re.compile(r"/ ?(?:\d+ ?)?(?=[^\W\d])")
_FIRST_WORD = re.compile(r"^[/ \d]*\S+[ (]*")
_CLAUSE_END = re.compile(r"[|•·;!]|(?<=[^\W\d]{5})\. ")
_NEW_CLAUSE = re.compile(r"\S+ -?\d+ ?%|[A-Z][a-z]+ [a-z]")
_PERCENTAGE = re.compile(r" ?[-–]?\d\d? ?%(?: [^\W\d]+)?$")
# "(20% off)", or ", a discount of 20%", after the amount.
_ASIDE = re.compile(r"^\([^()]*%[^()]*\) (?=\w)|^,\D*\d\d? ?% ?\w*$")
_LONGEST_LINE = 200


def evidence_on(amount: ShownAmount, view: TextView) -> set[str]:
    """Return what the words and the markup around an amount say of it, on a page or a card."""
    return {*_worded(amount, view), *_marked_up(amount, view)}


def has_unknown_words(amount: ShownAmount) -> bool:
    """Return whether the amount comes with words that no list explains. They may be a condition."""
    if _NO_CHARGE.search(amount.after) or _KNOWN.opens(amount.after.lstrip("(* ")):
        return bool(_WORD.search(_KNOWN.removed_from(amount.before)))
    return any(_WORD.search(_KNOWN.removed_from(words)) for words in (amount.before, amount.after))


def names_other_price(label: str) -> bool:
    """Return whether a label or a class is that of a list, member, used or untaxed price."""
    worded = any(
        words.search(label) for words in (_OTHER, _BEFORE_TAX, _LIST, _FORMER, SECOND_HAND)
    )
    return worded or not _facts_in(label.lower()) <= _HARMLESS


def _worded(amount: ShownAmount, view: TextView) -> tuple[str, ...]:
    before = _without_reduction(_CLAUSE_END.split(amount.before)[-1].strip())
    after = _ASIDE.sub("", amount.after).lstrip("(*, ")
    if len(view.title) > 3:
        before = before.replace(view.title, "")  # "Gift Card: $25"
    if not before and not after:
        return ()
    # In "Regular price Sale price $9" the last words count.
    is_todays = bool(_TODAY.search(before[-20:]) or _TODAY.opens(after))
    return facts(
        {
            "before tax": _BEFORE_TAX.search(before) or _BEFORE_TAX.opens(after),
            "labelled": _PRICE.search(before),
            "today's": is_todays,
            "a list price": not is_todays and (_LIST.search(before) or _LIST.opens(after)),
            "struck out": not is_todays and _FORMER.search(before),
            "used": SECOND_HAND.search(before) or SECOND_HAND.opens(after),
            "a lowest price": _FROM.search(before[-14:]) or after == "+",
            "in a sentence": _is_in_sentence(before, after),
            "worded as another price": _is_called_otherwise(amount, before) or _is_qualified(after),
        }
    )


def _is_called_otherwise(amount: ShownAmount, before: str) -> bool:
    """Return whether the words before it make it a charge, a reduction or an instalment."""
    is_subtracted = before in ("-", "−") and "a range's top" not in amount.evidence
    is_named = _OTHER.search(before) or _TIMES.search(before)
    return before.endswith("+") or is_subtracted or bool(is_named)


def _without_reduction(before: str) -> str:
    """Return the words before an amount, less a "Save 20%", which does not make it a saving."""
    percentage = _PERCENTAGE.search(before)
    if percentage is None or _BEFORE_TAX.search(before) or _TODAY.search(before):
        return before
    words = before[: percentage.start()]
    return "" if _SAVING.is_all_of(words) else words


def _is_in_sentence(before: str, after: str) -> bool:
    if _PRICE.search(before):
        return len(before.split()) > 4 and bool(_WORD.search(after))
    return len(before.split()) > (1 if after[:1].islower() else 4)


def _is_qualified(after: str) -> bool:
    """Whether what follows makes it no price: "off" or "a month" does, "save 20%" does not."""
    if (per := _PER.match(after)) and not _PIECE.opens(after[per.end() :]):
        return True
    if _CONDITIONAL.opens(_FIRST_WORD.sub("", after)) and (per or _PIECE.opens(after)):
        return True
    is_label = len(after.split()) <= 3 and _PRICE.search(after) and _OTHER.search(after)
    if is_label or _TIMES.opens(after) or _CONDITIONAL.opens(after):
        return True
    is_apart = _REMARK.opens(after) or _NEW_CLAUSE.match(after) or _NO_CHARGE.search(after)
    return _OTHER.opens(after) and not is_apart


def _marked_up(amount: ShownAmount, view: TextView) -> set[str]:
    holders = view.holders(amount.element)
    close = holders[:4]
    found = {fact for holder in close for fact in _facts_in(view.names(holder))}
    # "price--compare" on the box that holds both prices only says that there is a sale.
    for fact in found & {"struck out", "named as another price"}:
        if not any(fact in _facts_in(view.names(one)) and _holds_one_amount(one) for one in close):
            found.discard(fact)
            found.update(facts({"in a box for another price": fact != "struck out"}))
    # Further out, "price-and-delivery" names the whole box.
    if any("a charge" in _facts_in(view.names(one)) for one in close[:2]):
        found.add("named as another price")
    found.discard("a charge")
    found |= {"used"} & {fact for holder in holders[4:] for fact in _facts_in(view.names(holder))}
    return found.union(
        facts(
            {
                "struck out": any(view.styles.strikes(one) for one in close),
                "today's": any(holder.tag == "ins" for holder in close),
                "hidden": view.is_hidden(amount.element),
            }
        )
    )


def _holds_one_amount(element: Element) -> bool:
    found = amounts(node_text(element, price=True)[:_LONGEST_LINE], dot_groups=True)
    return len({one.value for one in found if one.currency or one.fraction}) <= 1


@lru_cache(maxsize=4096)
def _facts_in(markup: str) -> frozenset[str]:
    names = _FLAG.sub("", markup)
    return frozenset(fact for fact, words in _NAMES.items() if words.search(names))
