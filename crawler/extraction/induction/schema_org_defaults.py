"""Where schema.org puts the common fields: a last resort when the samples are very few."""

from __future__ import annotations

from collections.abc import Iterator

from crawler.extraction.induction.chains import Chain
from crawler.extraction.kinds import SAME
from crawler.extraction.rules import Language, Rule, Source, Trim, cut
from crawler.extraction.target import Target, agreement, words_in

_FEW_SAMPLES = 3
_PATHS = {
    "title": ("*.name", "*.headline"),
    "name": ("*.name",),
    "author": ("*.author",),
    "brand": ("*.brand",),
    "price": ("*.offers.price",),
    "sku": ("*.sku",),
    "isbn": ("*.isbn",),
}


def customary_rules(target: Target, chain: Chain) -> Iterator[Rule]:
    """The customary places of a field of this name that no sample contradicts."""
    if len(target.wanted) > _FEW_SAMPLES:
        return
    value_type = target.value_type
    for path in _PATHS.get(" ".join(words_in(target.name)), ()):
        source = Source(path, Language.JSON_LD)
        found = (
            cut(source.texts(page, value_type.kind), Trim(), value_type, target.many)
            for page in target.pages
        )
        if all(
            not values or (usual and agreement(value_type, usual, values) >= SAME)
            for usual, values in zip(chain.values, found, strict=True)
        ):
            yield Rule(source)
