"""Rules that say which part of a site's URLs does not matter, and the file that lists them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, get_args

from crawler.errors import InputError

_PATH_TOKEN = re.compile(r"[/.;][^/.;]*")
_DIGIT = re.compile(r"\d")
IGNORED = "<any>"

FORMAT = 1
Example = tuple[str, ...]  # two URLs: of one content for a rule in force, of two for a dropped one


class Address(NamedTuple):
    """A canonical URL, taken apart."""

    origin: str
    path: str
    pairs: tuple[str, ...]
    route: str

    @classmethod
    def of(cls, url: str) -> Address:
        rest, mark, route = url.partition("#")
        rest, _, query = rest.partition("?")
        origin = "/".join(rest.split("/", 3)[:3])
        pairs = tuple(query.split("&")) if query else ()
        return cls(origin, rest[len(origin) :], pairs, mark + route)

    def __str__(self) -> str:
        query = "?" + "&".join(self.pairs) if self.pairs else ""
        return self.origin + self.path + query + self.route


# A rule's `apply` gives the shorter address and the text that it took out, or None.
Applied = tuple[Address, str] | None


@dataclass(frozen=True, slots=True)
class IgnoreParameter:
    """Ignores a parameter of the query string."""

    ignore_parameter: str
    value: str | None = None  # None stands for any

    def apply(self, address: Address) -> Applied:
        ignored = [pair for pair in address.pairs if self._matches(pair)]
        if not ignored:
            return None
        kept = tuple(pair for pair in address.pairs if pair not in ignored)
        return address._replace(pairs=kept), "&".join(ignored)

    def _matches(self, pair: str) -> bool:
        name, _, value = pair.partition("=")
        return name == self.ignore_parameter and self.value in (None, value)


@dataclass(frozen=True, slots=True)
class IgnoreSegment:
    """Ignores a path segment, as in `/item/*/<any>`, where `*` is one that does matter."""

    ignore_segment: str

    def apply(self, address: Address) -> Applied:
        wanted, segments = self.ignore_segment.split("/"), address.path.split("/")
        if len(wanted) != len(segments) or any(
            want not in ("*", IGNORED, segment)
            for want, segment in zip(wanted, segments, strict=True)
        ):
            return None
        position = wanted.index(IGNORED)
        ignored, segments[position] = segments[position], IGNORED
        return address._replace(path="/".join(segments)), ignored


@dataclass(frozen=True, slots=True)
class SamePath:
    """Equates two paths, such as `/print/*` and `/*`, or `*/index.html` and `*/`."""

    path: str
    same_as: str

    def apply(self, address: Address) -> Applied:
        start, _, end = self.path.partition("*")
        rest = address.path.removeprefix(start)
        if not address.path.startswith(start) or not rest.endswith(end):
            return None
        return address._replace(path=self.same_as.replace("*", rest.removesuffix(end))), ""


@dataclass(frozen=True, slots=True)
class SameOrigin:
    """Equates two origins, such as those with and without `www`."""

    origin: str
    same_as: str

    def apply(self, address: Address) -> Applied:
        if address.origin != self.origin:
            return None
        return address._replace(origin=self.same_as), ""


Rule = IgnoreParameter | IgnoreSegment | SamePath | SameOrigin


def suggested_rules(one: Address, other: Address) -> Iterator[tuple[Rule, str]]:
    """What would explain that both served one content, each with the text that it takes out."""
    for pair in sorted(set(one.pairs) ^ set(other.pairs)):
        yield IgnoreParameter(pair.partition("=")[0]), pair
    if one.origin != other.origin:
        yield SameOrigin(*_longer_first(one.origin, other.origin)), ""
    if one.path != other.path:
        longer, shorter = _longer_first(one.path, other.path)
        yield from _same_paths(_PATH_TOKEN.findall(longer), _PATH_TOKEN.findall(shorter))
        yield from _ignored_segments(longer.split("/"), shorter.split("/"))


def _longer_first(one: str, other: str) -> tuple[str, str]:
    return (one, other) if (len(one), one) > (len(other), other) else (other, one)


def _same_paths(longer: list[str], shorter: list[str]) -> Iterator[tuple[Rule, str]]:
    if shared := _shared_start(longer, shorter):
        yield SamePath("*" + "".join(longer[shared:]), "*" + "".join(shorter[shared:])), ""
    shared = _shared_start(longer[::-1], shorter[::-1])
    if shared and longer[-shared].startswith("/"):
        yield SamePath("".join(longer[:-shared]) + "/*", "".join(shorter[:-shared]) + "/*"), ""


def _shared_start(one: list[str], other: list[str]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _ignored_segments(one: list[str], other: list[str]) -> Iterator[tuple[Rule, str]]:
    if len(one) != len(other):
        return
    differing = [i for i, (a, b) in enumerate(zip(one, other, strict=True)) if a != b]
    if len(differing) == 1:
        shape = ["*" if _DIGIT.search(segment) else segment for segment in one]
        shape[-1 if one[-1] else -2] = "*"
        shape[position := differing[0]] = IGNORED
        if "*" in shape:  # Something must be left to name the page.
            yield IgnoreSegment("/".join(shape)), one[position]
            yield IgnoreSegment("/".join(shape)), other[position]


@dataclass
class Rulebook:
    """A site's trusted and dropped rules, each with an example."""

    rules: dict[Rule, Example] = field(default_factory=dict)  # in the order in which they apply
    dropped: dict[Rule, Example] = field(default_factory=dict)  # never learned again

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "rules": _entries(self.rules), "dropped": _entries(self.dropped)}

    @classmethod
    def from_json(cls, content: Any) -> Rulebook:
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError(f'URL rules must be an object with "format": {FORMAT}.')
        rules, dropped = _rules(content, "rules"), _rules(content, "dropped")
        return cls({rule: rules[rule] for rule in rules if rule not in dropped}, dropped)


def _entries(rules: Mapping[Rule, Example]) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in asdict(rule).items() if value is not None}
        | {"example": list(example)}
        for rule, example in rules.items()
    ]


def _rules(content: Mapping[str, Any], name: str) -> dict[Rule, Example]:
    entries = content.get(name, [])
    if not isinstance(entries, list):
        raise InputError(f'"{name}" must be a list.')
    rules = {}
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict) or (rule := _rule(entry)) is None:
            raise InputError(
                f'entry {number} of "{name}" is not a rule. Write it like {{"ignore_parameter": '
                '"ref"}, {"ignore_segment": "/item/*/<any>"} or {"path": "/print/*", '
                '"same_as": "/*"}.'
            )
        example = entry.get("example")
        rules[rule] = tuple(map(str, example)) if isinstance(example, list) else ()
    return rules


def _rule(entry: Mapping[str, Any]) -> Rule | None:
    fields = {name: value for name, value in entry.items() if name != "example"}
    if not all(isinstance(value, str) for value in fields.values()):
        return None
    for kind in get_args(Rule):
        try:
            rule: Rule = kind(**fields)
        except TypeError:
            continue
        return rule if _is_well_formed(rule) else None
    return None


def _is_well_formed(rule: Rule) -> bool:
    if isinstance(rule, IgnoreSegment):
        return rule.ignore_segment.split("/").count(IGNORED) == 1
    if isinstance(rule, SamePath):
        return "*" in rule.path and "*" in rule.same_as
    return True
