"""The learned URL rules of a crawl, which spare it the fetching of a page under a second URL."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from crawler.documents.own_content import content_digest, own_text
from crawler.documents.page import Page
from crawler.documents.urls import canonical_url, site_of
from crawler.duplicates.learning import RuleLearner
from crawler.duplicates.queries import UrlDigests
from crawler.duplicates.url_rules import Rulebook
from crawler.engine.run import Run
from crawler.errors import InputError
from crawler.store.rule_files import RuleFile


@dataclass
class _SiteRules:
    """One site's URL rules, and the URLs whose fate decides those that were skipped."""

    document: RuleFile[Rulebook]
    learner: RuleLearner
    loaded_at: float
    in_flight: dict[str, str] = field(default_factory=dict)  # key: URL
    awaited: set[str] = field(default_factory=set)  # keys skipped for a URL that is on its way
    unreliable: set[str] = field(default_factory=set)  # keys whose URL never gave a page


class Aliases:
    """Tells the frontier which URLs are a known page's aliases. Owns each site's rule learner.

    The frontier is keyed by `canonical_url`, and keeps to this protocol:

    1. It sets `requeue` to a function that puts a site's skipped URLs back in the queue, where
       they are asked about anew. It is called with `site_of(url)` when a rule falls.
    2. It asks `should_skip(url)` as it hands a request over, and keeps a skipped URL in the store,
       marked as such. Spot checks need nothing more: the answer is then no.
    3. The spider calls `observe(url, page)` for each page, with the URL that was asked for, before
       it writes anything of that page: loading or saving rules commits the store's batch.
    4. When the queue is empty and nothing is in flight, it calls `requeue_lost()`: if a URL that
       others were skipped for gave no page, they are requeued.
    5. A continued run starts by putting all skipped URLs back.
    """

    def __init__(self, run: Run) -> None:
        self.requeue: Callable[[str], object] = lambda site: None
        self._run = run
        settings = run.crawler.settings
        self._enabled = settings.getbool("URL_RULES_ENABLED")
        self._support = _count(settings["URL_RULE_SUPPORT"], "URL_RULE_SUPPORT")
        self._check_every = _count(settings["URL_RULE_CHECK_EVERY"], "URL_RULE_CHECK_EVERY")
        self._digests = UrlDigests(run.store, run.id)
        self._sites: dict[str, _SiteRules] = {}
        self._saved: Counter[str] = Counter()

    def should_skip(self, url: str) -> bool:
        if not self._enabled:
            return False
        url = canonical_url(url)
        site = self._site(name := site_of(url))
        if not site.learner.book.rules:
            return False
        key = site.learner.key(url)
        fetched = site.learner.fetched_as(key)
        if not fetched and key in site.unreliable:
            return False
        twin = fetched or site.in_flight.setdefault(key, url)
        if twin == url or not site.learner.can_stand_for(url, twin):
            return False
        if not fetched:
            site.awaited.add(key)
        self._count_saved(name, self._saved[name] + 1)
        return True

    def observe(self, url: str, page: Page) -> None:
        if not self._enabled or not own_text(page):  # Empty pages are alike, and prove nothing.
            return
        site = self._site(name := site_of(url))
        digest = content_digest(page)
        declared = page.canonical_link and canonical_url(page.canonical_link)
        # A redirect gives two URLs of one content.
        urls = dict.fromkeys(canonical_url(one) for one in (url, page.url) if site_of(one) == name)
        for one in urls:
            site.in_flight.pop(site.learner.key(one), None)
            before = set(site.learner.book.rules)
            if site.learner.observe(one, digest, declared):
                self._save(site)
                if before - site.learner.book.rules.keys():
                    self._requeue(name)
        for one in urls:
            self._digests.add(name, one, digest, declared)

    def requeue_lost(self) -> None:
        for name, site in self._sites.items():
            # A rule learned since may have given the key a shorter form.
            keys = {site.learner.key(key) for key in site.awaited}
            site.awaited.clear()
            if lost := {key for key in keys if not site.learner.fetched_as(key)}:
                site.unreliable |= lost
                self._requeue(name)

    def _site(self, name: str) -> _SiteRules:
        if name not in self._sites:
            document = RuleFile(self._run.store, name, "url-rules", Rulebook.from_json)
            version = document.load()
            book = version.value if version else Rulebook()
            learner = RuleLearner(book, support=self._support, check_every=self._check_every)
            site = _SiteRules(document, learner, version.created_at if version else 0)
            earlier = self._digests.of(name) if self._run.continued else ()
            if sum(learner.observe(*seen) for seen in earlier):
                self._save(site)
            self._sites[name] = site
        return self._sites[name]

    def _save(self, site: _SiteRules) -> None:
        version = site.document.load()
        if version and version.edited and version.created_at > site.loaded_at:
            site.loaded_at = version.created_at  # The user has edited the file during the crawl.
            site.learner.adopt(version.value)
        site.document.save(site.learner.book.to_json(), run=self._run.id)

    def _requeue(self, name: str) -> None:
        self._sites[name].in_flight.clear()
        self._count_saved(name, 0)
        self.requeue(name)

    def _count_saved(self, name: str, count: int) -> None:
        self._run.crawler.stats.inc_value("aliases/saved", count - self._saved[name])
        self._saved[name] = count


def _count(value: object, name: str) -> int:
    if not str(value).isdecimal() or int(str(value)) < 1:
        raise InputError(f"{name} must be a whole number above 0, not {value!r}.")
    return int(str(value))
