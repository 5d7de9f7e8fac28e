"""A site's URL rules as the JSON that a user reads and edits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, get_args

from crawler.duplicates.url_rules import IGNORED, IgnoreSegment, Rule, SamePath
from crawler.errors import InputError

FORMAT = 1
Example = tuple[str, ...]  # two URLs: of one content for a rule in force, of two for a dropped one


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
                f'entry {number} of "{name}" is no rule: write it like {{"ignore_parameter": '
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
