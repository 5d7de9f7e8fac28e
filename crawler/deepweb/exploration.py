"""In-site exploring: which of a site's pages to read next, and when to stop."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

from crawler.deepweb.links import OuterLink, SiteLink, SitePage, home_of, section_of
from crawler.deepweb.score import Evidence, SiteForm, is_splash, own_forms
from crawler.documents.page import Page
from crawler.documents.urls import canonical_url
from crawler.focused.link_model import Adjustment
from crawler.text.topic import Topic

# A link that is worth this much is followed even when the exploration has what it came for.
_STRONG = 0.65
_PATIENCE_WITH_STRONG = 2
# Each fruitless page takes this share off the other links of its section.
_SECTION_PENALTY = 0.2
# A page that names this many new sites on the topic is a list, and costs the exploration nothing.
_LIST_OF_SITES = 2
_LIST_REWARD = 0.5
_MOST_BUDGETS = 5
# Each link before the one that showed a form earns this share of the next one's reward.
_CREDIT = 0.7
_TRAIL = 3
_ONE_PAGE = 0.7
_MOST_SPLASHES = 2
_MOST_WAITING, _MOST_PER_SECTION = 100, 25
_SETS = ("seen", "marks", "sites")


class Role(StrEnum):
    """Why the crawl visits a site or page."""

    SITE = "site"  # left at once if it is off the topic
    DIRECTORY = "directory"  # searched for lists of sites even so
    START = "start"  # the user named it
    HUB = "hub"  # one page that a search engine gave
    SEARCH = "search"  # the engine's result page


@dataclass(frozen=True)
class ExplorationRules:
    """The topic and the limits that all explorations of a crawl share."""

    topic: Topic
    least_score: float
    pages: int
    patience: int

    def fits(self, page_score: float) -> bool:
        """Whether a single page is enough on the topic for its links to be worth a look."""
        return page_score >= _ONE_PAGE * self.least_score


class Findings(NamedTuple):
    """What one page gave."""

    score: float
    forms: list[SiteForm]  # new, and of a site that is now known to be on the topic
    sites: dict[str, OuterLink]  # those that this exploration had not met
    rewards: list[tuple[str, float]]  # for the clues of the links that led to the page


def trail_to(step: SiteLink) -> list[str]:
    """The clues of the last few links on the way to a step's page, the nearest first."""
    return [clues for clues in (step.clues, *step.trail) if clues][:_TRAIL]


@dataclass
class SiteExploration:
    """The reading of one site, page by page. Owns its links, its evidence and its forms."""

    role: Role
    waiting: list[SiteLink]
    seen: set[str] = field(default_factory=set)  # canonical URLs
    evidence: Evidence = field(default_factory=Evidence)
    on_topic: bool | None = None
    held: list[SiteForm] = field(default_factory=list)  # until `on_topic` is known
    marks: set[str] = field(default_factory=set)  # of its forms
    sites: set[str] = field(default_factory=set)  # that it links to
    misses: dict[str, int] = field(default_factory=dict)  # by section
    pages: int = 0
    lists: int = 0  # pages that listed other sites
    pages_without_find: int = 0  # in a row
    is_thorough: bool = False  # a second visit, made when the crawl has nothing better

    @classmethod
    def begin(cls, role: Role, *urls: str) -> SiteExploration:
        """Start at the home page, by which a site is judged, or at what a user or engine named."""
        home = SiteLink(home_of(urls[0]), is_front=True)
        if role in (Role.HUB, Role.SEARCH):
            return cls(role, [SiteLink(url, is_front=True) for url in urls])
        if role is Role.START:
            return cls(role, [*(SiteLink(url, is_front=True) for url in urls), home])
        return cls(
            role, [home, *(SiteLink(url, to_form=_STRONG, to_sites=_STRONG) for url in urls)]
        )

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> SiteExploration:
        parts = {
            "role": Role(data["role"]),
            "waiting": [SiteLink(**step) for step in data["waiting"]],
            "evidence": Evidence(**data["evidence"]),
            "held": [SiteForm(**form) for form in data["held"]],
        }
        return cls(**{**data, **parts, **{name: set(data[name]) for name in _SETS}})

    def to_json(self) -> dict[str, Any]:
        """The state as a copy, since the store writes later, when the exploration has moved on."""
        return {
            **vars(self),
            **{name: sorted(getattr(self, name)) for name in _SETS},
            "misses": dict(self.misses),
            "waiting": [vars(step) for step in self.waiting],
            "evidence": asdict(self.evidence),
            "held": [asdict(form) for form in self.held],
        }

    @property
    def score(self) -> float:
        return self.evidence.score

    @property
    def has_answered(self) -> bool:
        return self.evidence.pages > 0

    @property
    def has_forms(self) -> bool:
        return bool(self.on_topic and self.marks)

    def next_step(self, rules: ExplorationRules) -> SiteLink | None:
        """The page to read now. It counts against the budget whatever comes of it."""
        self.waiting = self._unread()
        step = self._choice(rules)
        if step is None and self.on_topic is None and self.has_answered:
            # Its last links were dead. Forms are reported with a page, so one is read again.
            self.on_topic = self.score >= rules.least_score
            if self.on_topic and self.held:
                return SiteLink(f"{self.held[0].url}#again")
        if step:
            self.waiting.remove(step)
            self.seen.add(canonical_url(step.url))
            self.pages += 1
            if not step.is_front:
                self.pages_without_find += 1
            section = section_of(step.url)
            self.misses[section] = self.misses.get(section, 0) + 1
        return step

    def deserves_return(self, rules: ExplorationRules) -> bool:
        """Whether a thorough second visit would read another page."""
        if self.is_thorough:
            return False
        self.is_thorough = True
        return self._choice(rules) is not None

    def note_exit(self, step: SiteLink) -> None:
        """Record that a step led to another site, as those of a click-counting directory do."""
        self._note_success(step, is_list=True)

    def read(self, found: SitePage, step: SiteLink, rules: ExplorationRules) -> Findings:
        """Take in a page whose links are ranked."""
        page, score = found.page, found.evidence.score
        self.seen.add(canonical_url(page.url))
        self._judge(page, step, found.evidence, rules.least_score)
        has_new_form = self._note_forms(page)
        new = {site: link for site, link in found.ranked.outer.items() if site not in self.sites}
        self.sites.update(new)
        fitting = sum(link.promise > 0 or rules.fits(score) for link in new.values())
        is_list = fitting >= _LIST_OF_SITES
        reward = _LIST_REWARD if is_list else 0
        if has_new_form and self.on_topic is not False:
            reward = 1
        if reward:
            self._note_success(step, is_list=is_list)
        self._wait_for(found.ranked.inner)
        credited = found.trail if reward else found.trail[:1]
        rewards = [(clues, reward * _CREDIT**back) for back, clues in enumerate(credited)]
        return Findings(score, self._release(rules), new, rewards)

    def adjust(self, adjustments: Iterable[Adjustment]) -> None:
        """Give each waiting link what the link model now says of it."""
        self.waiting = [
            step if step.learned == bonus else replace(step, learned=bonus)
            for step, (bonus, _) in zip(self.waiting, adjustments, strict=True)
        ]

    def _judge(self, page: Page, step: SiteLink, found: Evidence, least: float) -> None:
        if step.is_front and not self.on_topic and found.score > self.score:
            # Any page that the user named may speak for the site.
            self.evidence, self.on_topic = Evidence(), None
        if self.on_topic is None:
            self.evidence += found
            verdict = self.evidence.verdict(least)
            is_hasty = not verdict and is_splash(page) and self.pages <= _MOST_SPLASHES
            self.on_topic = None if is_hasty else verdict

    def _release(self, rules: ExplorationRules) -> list[SiteForm]:
        if self.on_topic is None and not self.waiting:  # No page is left to settle the doubt.
            self.on_topic = self.score >= rules.least_score
        if not self.on_topic:
            return []
        forms, self.held = self.held, []
        return forms

    def _note_success(self, step: SiteLink, *, is_list: bool) -> None:
        self.pages_without_find = 0
        if is_list:
            self.lists += 1
        self.misses[section_of(step.url)] = 0

    def _note_forms(self, page: Page) -> bool:
        count = len(self.held)
        for form in own_forms(page):
            if self.marks.isdisjoint(form.marks):
                self.held.append(form)
            self.marks.update(form.marks)
        return len(self.held) > count

    def _wait_for(self, steps: Iterable[SiteLink]) -> None:
        """Keep the best few links of each section."""
        kept: dict[str, SiteLink] = {}
        sizes: dict[str, int] = {}
        everything = [*self.waiting, *steps]
        for step in sorted(everything, key=lambda step: -self._worth(step)):
            key, section = canonical_url(step.url), section_of(step.url)
            has_room = len(kept) < _MOST_WAITING and sizes.get(section, 0) < _MOST_PER_SECTION
            if key not in kept and key not in self.seen and (has_room or step.is_front):
                kept[key] = step
                sizes[section] = sizes.get(section, 0) + 1
        self.waiting = list(kept.values())

    def _unread(self) -> list[SiteLink]:
        return [step for step in self.waiting if canonical_url(step.url) not in self.seen]

    def _worth(self, step: SiteLink) -> float:
        if step.is_front:
            return float("inf")
        is_off = self.on_topic is False
        is_directory = is_off or (self.role is not Role.SITE and not self.marks)
        worth = step.worth(wants_forms=not is_off, wants_sites=is_directory)
        return worth * (1 - _SECTION_PENALTY) ** self.misses.get(section_of(step.url), 0)

    def _choice(self, rules: ExplorationRules) -> SiteLink | None:
        """The link to follow now, or None to leave the site."""
        best = max(self.waiting, key=self._worth, default=None)
        if best is None or best.is_front:
            return best
        if self._is_over(rules):
            return None
        if self.on_topic is None and self.score < rules.least_score:
            return next((step for step in self.waiting if step.is_item), best)  # What does it hold?
        return best if self._is_worth_following(best, rules) else None

    def _is_over(self, rules: ExplorationRules) -> bool:
        """Whether the budget is spent, or the site is off the topic and no directory."""
        if self.pages - self.lists >= rules.pages or self.pages >= _MOST_BUDGETS * rules.pages:
            return True
        return self.on_topic is False and self.role is Role.SITE and not self.is_thorough

    def _is_worth_following(self, step: SiteLink, rules: ExplorationRules) -> bool:
        is_strong = self._worth(step) >= _STRONG
        if self.has_forms or (self.on_topic is False and self.role is not Role.START):
            return is_strong and self.pages_without_find < _PATIENCE_WITH_STRONG
        return is_strong or self.is_thorough or self.pages_without_find < rules.patience
