"""Learning what to cut from a node's text. A cut stands only if the samples support it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from crawler.extraction.induction.labels import COUNTED
from crawler.extraction.kinds import RESPELLED, SAME, SELF_DELIMITING, Kind, ValueType
from crawler.extraction.rules import STRAY, Trim, cut
from crawler.extraction.target import Target

_LIST_MARKS = ("; ", " | ", ", ", " / ", " & ", " and ", " und ", " et ", "、")
_FIRST_MARK = re.compile(r" ?[^\w\s]+ ?| ?\w+[:：]? ?")
_LAST_MARK = re.compile(r"(?:[^\W\d][^\d:：|;,()]{0,25}[:：] ?| ?[^\w\s]+ ?| ?\w+ ?)$")

_WORDING = re.compile(r"(?=.*[^\W\d])\D{1,25}")
_MAX_WORDINGS = 3

Texts = Sequence[Sequence[str]]
_Pairs = Sequence[tuple[Sequence[str], tuple[str, ...]]]


def surroundings(text: str, value: str, value_type: ValueType) -> tuple[str, str] | None:
    """Return what stands before and after the value, if the text holds it."""
    if value_type.kind in SELF_DELIMITING:
        key = value_type.key(value)
        for match in re.finditer(r"\d(?:[\d,.-]*[\dX])?", text):
            if value_type.key(match[0]) == key:
                return text[: match.start()], text[match.end() :]
        head, mark, _ = text.partition(":")
        return (head + mark, "") if mark else None
    lowered, value = text.lower(), value.lower()
    start = lowered.find(value) if len(lowered) == len(text) else -1
    while start >= 0:
        before, after = text[:start], text[start + len(value) :]
        if not (_is_letter(before[-1:]) or _is_letter(after[:1])):
            return before, after
        start = lowered.find(value, start + 1)
    return None


def learn_trims(target: Target, texts: Texts, *, apart: bool) -> list[Trim]:
    """The trim that best turns the sample pages' texts into their values, then other wordings.

    Values that stand `apart`, each in a node of its own, are not split unless that helps:
    "Science & Nature" is one genre.
    """
    pairs = [(found, wanted) for found, wanted in zip(texts, target.wanted, strict=False) if found]
    best = _best_trim(target, pairs)
    whole = replace(best, split=())
    if apart and sum(_scores(target, pairs, whole)) >= sum(_scores(target, pairs, best)):
        best = whole
    return list(dict.fromkeys([best, *_wordings(target, pairs, best)]))[:_MAX_WORDINGS]


def _wordings(target: Target, pairs: _Pairs, best: Trim) -> Iterator[Trim]:
    """Yield trims for other wordings of one node: "Brand: Acme", "Visit the Acme Store"."""
    if target.many or target.value_type.kind is not Kind.TEXT:
        return
    for (texts, wanted), score in zip(pairs, _scores(target, pairs, best), strict=True):
        around = None if score >= SAME else surroundings(texts[0], wanted[0], target.value_type)
        if around and all(_WORDING.fullmatch(side) for side in around if side):
            before, after = around
            is_pair = all(found[0].endswith(after) for found, _ in pairs if before in found[0])
            if before and is_pair and (after or ":" in before):
                yield Trim(after=before, before_last=after)


def _best_trim(target: Target, pairs: _Pairs) -> Trim:
    base = Trim(split=_list_marks(target))
    plain = _scores(target, pairs, base)
    if any(wanted[0].strip(STRAY) != wanted[0] for wanted in target.wanted):
        whole = replace(base, verbatim=True)
        if sum(scores := _scores(target, pairs, whole)) > sum(plain):
            base, plain = whole, scores
    best, most = base, _worth(plain)
    if most == len(pairs) and target.value_type.kind not in SELF_DELIMITING:
        return base
    is_lone = len(pairs) == 1 < len(target.wanted)
    for trim in _options(target, pairs, base):
        if is_lone and _closing_words(trim):
            continue
        scores = _scores(target, pairs, trim)
        # Of two trims that do as well, the simpler was offered first.
        if _worth(scores) <= most + 0.01 or not _is_supported(trim, base, pairs, plain, scores):
            continue
        # The cut at the end must not ride on the support for the cut at the start.
        start = replace(trim, before=(), before_last="")
        if start in (base, trim) or _is_supported(
            trim, start, pairs, _scores(target, pairs, start), scores
        ):
            best, most = trim, _worth(scores)
    return best


def _worth(scores: Sequence[float]) -> float:
    return sum(score for score in scores if score >= RESPELLED)


def _scores(target: Target, pairs: _Pairs, trim: Trim) -> list[float]:
    value_type = target.value_type
    return [
        target.score(wanted, cut(texts, trim, value_type, target.many)) for texts, wanted in pairs
    ]


def _is_supported(
    trim: Trim, base: Trim, pairs: _Pairs, plain: Sequence[float], scores: Sequence[float]
) -> bool:
    """Return whether enough samples gain from the trim. A few may just lack a subtitle."""
    gained = sum(new >= SAME and new > old for old, new in zip(plain, scores, strict=True))
    harmed = sum(old >= SAME > new for old, new in zip(plain, scores, strict=True))
    if trim.index or trim.day_first:
        return gained > 2 * harmed
    if " " in trim.before:
        return gained >= 0.8 * len(pairs) and not harmed
    if gained > len(pairs) * (0.7 if _closing_words(trim) else 0.5):
        return gained > 2 * harmed
    return not harmed and _few_gains_suffice(trim, base, [found[0] for found, _ in pairs], gained)


def _few_gains_suffice(trim: Trim, base: Trim, texts: Sequence[str], gained: int) -> bool:
    if replace(trim, before=()) == base and set(trim.before) <= set(_LIST_MARKS):
        # The first of several authors, on the few pages that list several.
        changed = sum(trim.pieces(text) != base.pieces(text) for text in texts)
        return gained >= 0.75 * changed
    return gained > 0 and _cuts_only_the_template(trim, texts)


def _cuts_only_the_template(trim: Trim, texts: Sequence[str]) -> bool:
    """Return whether the trim cuts only words that nearly all of the pages have."""
    marks = (trim.after, trim.after_last, trim.before_last, *trim.before)
    return (
        len(texts) > 2
        and all(sum(mark in text for text in texts) >= 0.9 * len(texts) for mark in marks)
        and all(text.endswith(word) for word in _closing_words(trim) for text in texts)
    )


def _closing_words(trim: Trim) -> list[str]:
    """Return the marks that may be part of the value, unlike punctuation or the next label."""
    return [mark for mark in (*trim.before, trim.before_last) if re.search(r"\w(?!.*:)", mark)]


def _options(target: Target, pairs: _Pairs, base: Trim) -> Iterator[Trim]:
    value_type = target.value_type
    found = [surroundings(texts[0], wanted[0], value_type) for texts, wanted in pairs]
    befores = [around[0] for around in found if around]
    afters = [around[1] for around in found if around]
    if value_type.kind in SELF_DELIMITING:
        yield from _number_options(value_type.kind, base, befores, afters)
        return
    if target.many:
        found = [surroundings(texts[0], wanted[-1], value_type) for texts, wanted in pairs]
        afters = [around[1] for around in found if around and not around[1].startswith(base.split)]
    for start, end in product(_starts(befores), _ends(afters)):
        if trim := {**start, **end}:
            yield replace(base, **trim)  # type: ignore[arg-type]


def _number_options(
    kind: Kind, base: Trim, befores: Sequence[str], afters: Sequence[str]
) -> Iterator[Trim]:
    """Yield the ways to choose one of several numbers or dates in a text."""
    if kind is Kind.DATE:
        yield replace(base, day_first=True)
    marks = Counter(map(_last_mark, befores)).most_common(1)
    yield from (replace(base, after=mark) for mark, _ in marks if re.search(r"[^\W\d]", mark))
    # A number that is followed by its unit is the last one before that unit.
    for unit, _ in Counter(map(_first_mark, afters)).most_common(1):
        if re.search(r"[^\W\d]", unit):
            yield replace(base, before=(unit.rstrip(),), index=-1)
    yield from (replace(base, index=index) for index in (-1, 1, 2))


def _starts(befores: Sequence[str]) -> Iterator[dict[str, str]]:
    yield {}
    texts = [text for text in befores if text.strip(" :")]
    if not texts:
        return
    shared, count = Counter(texts).most_common(1)[0]
    if COUNTED.fullmatch(shared.rstrip("(s): ")) and ":" in shared:
        yield {"after": ":"}
    if len(shared) <= 40 and (count > 1 or not re.search(r"\d", shared)):
        yield {"after": shared}
    mark = Counter(map(_last_mark, texts)).most_common(1)[0][0]
    if mark.strip():
        yield {"after": mark}
        yield {"after_last": mark}


def _ends(afters: Sequence[str]) -> Iterator[dict[str, str | tuple[str, ...]]]:
    yield {}
    texts = [text for text in afters if text.strip(STRAY)]
    if not texts:
        return
    shared, count = Counter(texts).most_common(1)[0]
    if len(shared) <= 60 and count > max(1, len(texts) / 2):
        yield {"before_last": shared}
    marks = list(dict(Counter(map(_first_mark, texts)).most_common(3)))
    signs = _without_words(marks)
    # A closing "(May 2010)" is still there on the pages that lack what stood before it.
    if all(re.search(r" \([^()]*\)$", text) for text in texts):
        if others := tuple(sign for sign in signs if sign != " ("):
            yield {"before_last": " (", "before": others}
        yield {"before_last": " ("}
    yield {"before": (marks[0],)}
    yield {"before_last": marks[0]}
    if len(marks) > 1:
        yield {"before": signs}
    if len(texts) > 2 and {text[0] for text in texts} == {" "}:
        yield {"before": (" ",)}


def _without_words(marks: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(mark for mark in marks if not re.search(r"\w", mark)))


def _list_marks(target: Target) -> tuple[str, ...]:
    """Return the usual separators, but for those that stand inside the samples' own values."""
    if not target.many or target.value_type.kind is not Kind.TEXT:
        return ()
    values = [value for wanted in target.wanted for value in wanted]
    if any(len(value.split()) > 5 or re.search(r"\d", value) for value in values):
        return ()
    return tuple(mark for mark in _LIST_MARKS if not any(mark in value for value in values))


def _first_mark(text: str) -> str:
    match = _FIRST_MARK.match(text)
    return match[0] if match else text[:1]


def _last_mark(text: str) -> str:
    match = _LAST_MARK.search(text[-40:])
    return match[0] if match else ""


def _is_letter(character: str) -> bool:
    return character.isascii() and character.isalnum()
