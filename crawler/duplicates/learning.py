"""Learning one site's URL rules from the URLs that served the same content."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from crawler.duplicates.url_rules import (
    Address,
    Example,
    IgnoreParameter,
    Rule,
    Rulebook,
    suggested_rules,
)

Use = tuple[Rule, str]  # a rule, and the text that it took out of a URL

# After this many different values or page names, a rule is believed for those not yet seen.
_VARIETY = 5
_URLS_PER_CLUSTER = 6
# A short list is the same on its page 1 and its page 2, which says nothing about a long one.
_PAGING = re.compile(r"(?i).*page.*|pg?|start|offset|skip")
_NUMBER = re.compile(r"\d+")


@dataclass
class _Evidence:
    """What speaks for one rule, and the values and sections for which it has been checked."""

    # A content counts once, so a site's one error page can never carry a rule.
    support: dict[str, float] = field(default_factory=dict)
    values: set[str] = field(default_factory=set)
    names_by_section: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    uses: int = 0

    def confirm(self, value: str, *paths: str) -> None:
        _note(self.values, value)
        for section, name in map(_place, paths):
            _note(self.names_by_section[section], name)

    def covers(self, value: str, path: str) -> bool:
        section, name = _place(path)
        return _has(self.values, value) and _has(self.names_by_section[section], name)


class RuleLearner:
    """Learns one site's rules from its canonical URLs. Owns the evidence, and changes `book`."""

    def __init__(self, book: Rulebook, *, support: int, check_every: int) -> None:
        self.book = book
        self._support = support
        self._check_every = check_every
        self._evidence: dict[Rule, _Evidence] = defaultdict(_Evidence)
        self._digests: dict[str, str] = {}
        self._clusters: dict[str, list[str]] = defaultdict(list)
        self._first_by_key: dict[str, str] = {}

    def key(self, url: str) -> str:
        return str(self._reduce(url)[0]) if self.book.rules else url

    def fetched_as(self, key: str) -> str | None:
        return self._first_by_key.get(key)

    def can_stand_for(self, url: str, twin: str) -> bool:
        """Whether `twin`, which has the same key, may stand for `url` without a check.

        A rule is checked on each new kind of value and of path, and now and then after that.
        """
        (address, uses), (_, twin_uses) = self._reduce(url), self._reduce(twin)
        relied_on = uses ^ twin_uses
        if not relied_on or not all(
            self._evidence[rule].covers(value, address.path) for rule, value in relied_on
        ):
            return False
        # One count for the URL: were each rule to count it, its checks would multiply.
        counted = self._evidence[min(uses - twin_uses or relied_on, key=repr)[0]]
        counted.uses += 1
        return counted.uses % self._check_every != 0

    def observe(self, url: str, digest: str, declared: str | None = None) -> bool:
        """Take in a fetched page and its canonical link, and say whether the rules changed."""
        if url in self._digests:
            return False
        self._digests[url] = digest
        before = list(self.book.rules)
        twin = self._first_by_key.setdefault(self.key(url), url)
        if self._digests[twin] != digest:
            self._drop_rules_behind((twin, url))
            self._index()
        cluster = self._clusters[digest]
        for other in cluster:
            # The page's word for it adds weight, but only to what the contents have shown.
            self._learn(url, other, weight=1.5 if declared in (url, other) else 1)
        if len(cluster) < _URLS_PER_CLUSTER:
            cluster.append(url)
        return before != list(self.book.rules)

    def adopt(self, book: Rulebook) -> None:
        """Go on with other rules, less those that the pages seen so far contradict."""
        self.book = book
        self._index()

    def _reduce(self, url: str) -> tuple[Address, set[Use]]:
        address, uses = Address.of(url), set()
        for rule in self.book.rules:
            if applied := rule.apply(address):
                address = applied[0]
                uses.add((rule, applied[1]))
        return address, uses

    def _learn(self, url: str, other: str, weight: float) -> None:
        (address, uses), (other_address, other_uses) = self._reduce(url), self._reduce(other)
        for rule, value in uses ^ other_uses:
            self._evidence[rule].confirm(value, address.path, other_address.path)
        for suggested, value in suggested_rules(address, other_address):
            rule = self._narrowed(suggested, value)
            if rule in self.book.dropped:
                continue
            evidence = self._evidence[rule]
            reduced = (rule.apply(one) or (one, "") for one in (address, other_address))
            evidence.confirm(value, *(one.path for one, _ in reduced))
            digest = self._digests[url]
            evidence.support[digest] = max(weight, evidence.support.get(digest, 0))
            is_needed = rule not in self.book.rules and self.key(url) != self.key(other)
            if is_needed and sum(evidence.support.values()) >= self._support:
                self._try(rule, (other, url))

    def _narrowed(self, rule: Rule, pair: str) -> Rule:
        """The rule for this value alone, if the parameter matters: its default value may not."""
        if isinstance(rule, IgnoreParameter) and (
            rule in self.book.dropped or _PAGING.fullmatch(rule.ignore_parameter)
        ):
            return IgnoreParameter(rule.ignore_parameter, pair.partition("=")[2])
        return rule

    def _try(self, rule: Rule, example: Example) -> None:
        self.book.rules[rule] = example
        if counter_example := self._reindex():
            del self.book.rules[rule]
            self.book.dropped[rule] = counter_example
            self._index()

    def _index(self) -> None:
        while counter_example := self._reindex():
            self._drop_rules_behind(counter_example)

    def _reindex(self) -> Example | None:
        """Key every page anew, up to the first two contents that would share a key."""
        self._first_by_key = {}
        for url, digest in self._digests.items():
            twin = self._first_by_key.setdefault(self.key(url), url)
            if self._digests[twin] != digest:
                return twin, url
        return None

    def _drop_rules_behind(self, counter_example: Example) -> None:
        uses, other_uses = (self._reduce(url)[1] for url in counter_example)
        blamed = {rule for rule, _ in uses ^ other_uses or uses}
        for rule in blamed:
            del self.book.rules[rule]
            self._evidence.pop(rule, None)
            if len(blamed) == 1:  # Of several, the innocent may earn trust again.
                self.book.dropped[rule] = counter_example


def _place(path: str) -> tuple[str, str]:
    """The section of the site, which is its first folder and the depth, and the page's name."""
    name = _NUMBER.sub("0", path).strip("/")
    depth = name.count("/")
    return (f"{name.partition('/')[0]}/{depth}" if depth else ""), name


def _note(seen: set[str], text: str) -> None:
    if len(seen) < _VARIETY:
        seen.add(text)


def _has(seen: set[str], text: str) -> bool:
    return text in seen or len(seen) >= _VARIETY
