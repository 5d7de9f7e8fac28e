"""Rules that say which part of a site's URLs does not matter, and which ones two URLs suggest."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

_PATH_TOKEN = re.compile(r"[/.;][^/.;]*")
_DIGIT = re.compile(r"\d")
IGNORED = "<any>"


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
