"""The site database of a deep-web crawl: its queues of sites, and the links between sites."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from sqlalchemy import Row, bindparam, case, func, select

from crawler.deepweb.exploration import Role, SiteExploration
from crawler.focused.queries import State
from crawler.store.database import AnyRow, Store
from crawler.store.tables.deepweb import candidates, forms, link_rewards, site_links
from crawler.store.tables.frontier import frontier
from crawler.store.tables.runs import items

_c, _links = candidates.c, site_links.c
# A further link to a site adds this share of its own rank.
_FURTHER_LINK = 0.2
_ITEM_FIELDS = ("site", "url", "action", "method", "field", "score")


class SiteQueueName(IntEnum):
    """Where a candidate stands. From ASIDE up, it waits."""

    DONE = 0
    OPEN = 1
    ASIDE = 2  # taken up only when both queues are empty
    LOW = 3
    HIGH = 4


@dataclass(frozen=True)
class CandidateSite:
    """A site, a hub page or a search that the crawl may visit."""

    key: str
    url: str
    role: Role
    queue: SiteQueueName
    rank: float
    detours: int = 0


@dataclass(frozen=True)
class SiteVisit:
    """A claimed site, and the state of its exploration."""

    candidate: CandidateSite
    exploration: SiteExploration


class SiteDatabase:
    """A run's queues of sites, and the links between sites.

    Writes join the store's batch. Any number of processes may claim from one queue.
    """

    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._here = _c.run == run
        self._offer = _offer_statement(store)
        self._seed = store.insert(candidates).on_conflict_do_nothing()
        self._link = store.insert(site_links).on_conflict_do_nothing()
        self._reward = link_rewards.insert()
        one = candidates.update().where(self._here, _c.key == bindparam("which"))
        self._save = one.values(
            exploration=bindparam("state", type_=_c.exploration.type),
            on_topic=bindparam("fits"),
            has_forms=bindparam("found"),
            failure=bindparam("why"),
        )
        self._move = one.values(queue=bindparam("which_queue"), rank=bindparam("worth"))
        targets = select(_links.target).where(_links.run == run, _links.source == bindparam("good"))
        self._promote = (
            candidates.update()
            .where(
                self._here,
                _c.queue >= SiteQueueName.ASIDE,
                _c.exploration.is_(None),
                _c.key.in_(targets),
            )
            .values(queue=SiteQueueName.HIGH, detours=0)
        )
        best = select(_c.key).where(self._here, _c.queue == bindparam("which_queue"))
        best = best.order_by(_c.rank.desc(), _c.key).limit(1).with_for_update(skip_locked=True)
        self._claim = (
            candidates.update()
            .where(self._here, _c.key == best.scalar_subquery())
            .values(queue=SiteQueueName.OPEN)
            .returning(candidates)
        )

    def seed(self, candidate: CandidateSite, exploration: SiteExploration) -> None:
        self._store.write(
            self._seed, {"run": self._run, **vars(candidate), "exploration": exploration.to_json()}
        )

    def offer(self, found: Iterable[CandidateSite]) -> None:
        """Queue these, or raise them if they already wait."""
        self._store.write(self._offer, *({"run": self._run, **vars(one)} for one in found))

    def add_links(self, source: str, page: str, targets: Iterable[str]) -> None:
        link = {"run": self._run, "source": source, "page": page}
        self._store.write(self._link, *(link | {"target": target} for target in targets))

    def add_rewards(self, rewards: Iterable[tuple[str, float]]) -> None:
        rows = ({"run": self._run, "clues": clues, "reward": reward} for clues, reward in rewards)
        self._store.write(self._reward, *rows)

    def rewards(self) -> Iterator[tuple[str, float]]:
        """The clues and reward of each link that was followed."""
        rows = self._store.stream(select(link_rewards).filter_by(run=self._run))
        return ((row.clues, row.reward) for row in rows)

    def claim(self, queue: SiteQueueName) -> SiteVisit | None:
        """Take the best candidate of a queue, with its exploration where that had stopped."""
        for row in self._store.read(self._claim, {"which_queue": queue}):
            role = Role(row.role)
            if stored := row._mapping[_c.exploration]:
                exploration = SiteExploration.from_json(stored)
            else:
                exploration = SiteExploration.begin(role, row.url)
            exploration.role = role
            return SiteVisit(
                CandidateSite(row.key, row.url, role, queue, row.rank, row.detours), exploration
            )
        return None

    def save(self, visit: SiteVisit, failure: str | None = None) -> None:
        exploration = visit.exploration
        known = {"fits": exploration.on_topic, "found": exploration.has_forms, "why": failure}
        self._store.write(
            self._save, {"which": visit.candidate.key, "state": exploration.to_json(), **known}
        )

    def move(self, key: str, queue: SiteQueueName, rank: float) -> None:
        self._store.write(self._move, {"which": key, "which_queue": queue, "worth": rank})

    def promote_links_of(self, key: str) -> None:
        """Move the sites that this one links to into the high queue."""
        self._store.write(self._promote, {"good": key})

    def refill_high(self) -> bool:
        """Move the whole low queue up. False if it was empty."""
        return self._change(_c.queue == SiteQueueName.LOW, queue=SiteQueueName.HIGH) > 0

    def reopen(self) -> None:
        """Queue again the sites that a stop left open. Their old requests are void."""
        unfinished = frontier.c.state.in_((State.QUEUED, State.CLAIMED))
        self._store.execute(frontier.delete().where(frontier.c.run == self._run, unfinished))
        self._change(_c.queue == SiteQueueName.OPEN, queue=SiteQueueName.HIGH, rank=_c.rank + 1)

    def count_waiting(self, least_rank: float, enough: int) -> int:
        queued = _c.queue.in_((SiteQueueName.LOW, SiteQueueName.HIGH))
        some = select(_c.key).where(self._here, queued, _c.rank >= least_rank).limit(enough)
        count: int = self._store.scalar(select(func.count()).select_from(some.subquery()))
        return count

    def take_unreversed(self, *, starts: bool = False) -> str | None:
        """A site with forms, or a start site, whose hubs have not been searched for."""
        wanted = _c.role == Role.START if starts else _c.has_forms
        query = select(_c.key).where(self._here, wanted, _c.is_reversed.is_(None))
        if key := self._store.scalar(query.order_by(_c.rank.desc()).limit(1)):
            self._change(_c.key == key, is_reversed=True)
        return str(key) if key else None

    def hubs_of(self, site: str) -> Sequence[Row[Any]]:
        """The seen pages that link to the site: `source`, `page`, and their `good` sites' count."""
        to_site = site_links.alias()
        hubs = select(to_site.c.source, to_site.c.page)
        linking = hubs.where(to_site.c.run == self._run, to_site.c.target == site).subquery()
        beside = (_links.source == linking.c.source) & (_links.page == linking.c.page)
        return self._store.read(
            select(_links.source, _links.page, func.count().label("good"))
            .join_from(linking, site_links, beside)
            .join(candidates, self._here & (_c.key == _links.target))
            .where(_links.run == self._run, _c.has_forms)
            .group_by(_links.source, _links.page)
        )

    def raise_links_on(self, hub: Row[Any], queue: SiteQueueName, gain: float) -> None:
        """Raise the unvisited sites that a hub page links to."""
        on_page = (_links.run == self._run, _links.source == hub.source, _links.page == hub.page)
        self._change(
            _c.key.in_(select(_links.target).where(*on_page)),
            _c.queue >= SiteQueueName.ASIDE,
            _c.exploration.is_(None),
            queue=case((_c.queue > queue, _c.queue), else_=queue),
            rank=_c.rank + gain,
        )

    def revisit_as_directory(self, key: str, rank: float) -> None:
        """Go back to a site that was left as off the topic."""
        left = (_c.key == key, _c.role == Role.SITE, ~_c.on_topic, _c.queue != SiteQueueName.OPEN)
        self._change(*left, role=Role.DIRECTORY, queue=SiteQueueName.HIGH, rank=rank, detours=0)

    def totals(self, nearly: float) -> Row[Any]:
        """Count the sites by result. One left as off the topic is `near` from `nearly` up."""
        is_site = _c.role.not_in((Role.HUB, Role.SEARCH))
        counts = {
            "judged": is_site & _c.on_topic.is_not(None),
            "on_topic": is_site & _c.on_topic,
            "with_forms": is_site & _c.has_forms,
            "near": is_site & ~_c.on_topic & (_c.queue != SiteQueueName.OPEN) & (_c.rank >= nearly),
            "waiting": is_site
            & ((_c.queue >= SiteQueueName.LOW) | (_c.queue == SiteQueueName.OPEN)),
            "searches": (_c.role == Role.SEARCH) & _c.exploration.is_not(None),
        }
        columns = (func.count().filter(test).label(name) for name, test in counts.items())
        return self._store.read(select(*columns).where(self._here))[0]

    def failures(self, role: Role) -> Sequence[AnyRow]:
        """The `url` of each that gave no page, and the `detail` of why."""
        query = select(_c.url, _c.failure.label("detail")).where(self._here, _c.role == role)
        return self._store.read(query.where(_c.failure.is_not(None)).order_by(_c.key))

    def _change(self, *conditions: Any, **values: Any) -> int:
        return self._store.execute(
            candidates.update().where(self._here, *conditions).values(values)
        )


def _offer_statement(store: Store) -> Any:
    insert = store.insert(candidates)
    new = insert.excluded
    is_better = new.rank > _c.rank
    changes: Mapping[str, Any] = {
        "role": case((_c.role == Role.SITE, new.role), else_=_c.role),
        "queue": case((new.queue > _c.queue, new.queue), else_=_c.queue),
        "rank": case(
            (is_better, new.rank + _FURTHER_LINK * _c.rank),
            else_=_c.rank + _FURTHER_LINK * new.rank,
        ),
        "detours": case((new.detours < _c.detours, new.detours), else_=_c.detours),
    }
    is_unvisited = (_c.queue >= SiteQueueName.ASIDE) & _c.exploration.is_(None)
    key = list(candidates.primary_key)
    return insert.on_conflict_do_update(index_elements=key, set_=changes, where=is_unvisited)


class Forms:
    """The search forms that a run has found."""

    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._upsert = store.upsert(forms)

    def save(self, key: str, item: Mapping[str, Any]) -> None:
        self._store.write(self._upsert, {"key": key, "run": self._run, **item})

    def count(self) -> int:
        count: int = self._store.scalar(select(func.count()).where(items.c.run == self._run))
        return count


def all_forms(store: Store) -> Iterator[dict[str, Any]]:
    """The forms, with those of the sites that fit their topic best first."""
    query = select(*(forms.c[name] for name in _ITEM_FIELDS))
    return (
        row._asdict() for row in store.stream(query.order_by(forms.c.score.desc(), forms.c.key))
    )
