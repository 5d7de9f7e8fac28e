"""What each signal of the link ranking adds to the harvest, in crawls simulated with no server."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from heapq import nlargest
from html import escape
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch
from urllib.parse import unquote

from benchmarks.common import argument_parser, print_table
from benchmarks.harvest import PAGES
from benchmarks.wiki_topics import (
    TUNING,
    Article,
    WikiTopic,
    off_topic_starts,
    own_topics,
    read_articles,
)
from crawler.documents.page import Page
from crawler.focused import link_model, ranker
from crawler.focused.meaning import Encoder, link_name, model_folder
from crawler.focused.ranker import (
    LinkRanking,
    Origin,
    ParentPage,
    Ranker,
    ScoredLink,
    mention_shares,
    parents_mean,
    priority,
    with_meaning,
)
from crawler.focused.score import page_score
from crawler.text.topic import Topic

WIKI = "http://wiki.test/wiki/"
AT_ONCE = 3  # about as many as a live crawl chooses together
WITHOUT = {
    "Nothing": nullcontext(),
    "The parents' scores": patch.object(ranker, "list_likeness", lambda links, text: 0),
    "Keywords in the link": patch.object(ranker, "_OWN_WORDS", 0),
    "More from a list": patch.object(ranker, "list_likeness", lambda links, text: 1),
    "More for a mention": patch.object(ranker, "mention_shares", lambda names, _: [1] * len(names)),
    "Learned words": patch.object(link_model, "_WORDS_WEIGHT", 0),
    "Crossing poor pages": patch.object(ranker, "_PASSED_ON", 0),
}


class Reading(NamedTuple):
    score: float
    text: str
    links: list[str]


@dataclass
class Waiting:
    """A row of the frontier."""

    clues: str
    inherited: float = 0
    parents: int = 0
    rank: float = 0


class Simulation:
    """Crawls the wiki for one topic. Owns each page's score."""

    def __init__(
        self, articles: dict[str, Article], topic: WikiTopic, closeness: dict[str, float]
    ) -> None:
        self._articles = articles
        self._topic = Topic(topic.keywords)
        self._read = cache(self._read_article)
        self._closeness = closeness
        self._anchor = cache(lambda name: self._page(name).root.find(".//h1"))
        self._relevant = set(map(unquote, topic.relevant(list(articles.values()))))

    def harvest(self, starts: Iterable[str], by_meaning: bool) -> float:
        self._scored = cache(partial(self._read_link, Ranker(LinkRanking(self._topic)), by_meaning))
        crawls = [self._crawl(unquote(start)) for start in starts]
        return fmean(len(done & self._relevant) / PAGES for done in crawls)

    def _crawl(self, start: str) -> set[str]:
        judge, done = Ranker(LinkRanking(self._topic)), set[str]()
        queue = {start: Waiting("")}
        while queue and len(done) < PAGES:
            names = nlargest(min(AT_ONCE, PAGES - len(done)), queue, lambda n: queue[n].rank)
            done.update(names)
            for name, row in [(name, queue.pop(name)) for name in names]:
                score, text, links = self._read(name)
                found = [self._scored(link) for link in links]
                origin = Origin(row.clues, parents_mean(row.inherited, row.parents))
                ranked = judge.rank_scored(found, ParentPage(origin, score, text, len(links)))
                for link in (link for link in ranked.links if link.url not in done):
                    one = queue.setdefault(link.url, Waiting(link.clues))
                    one.inherited += link.inherited
                    one.parents += 1
                    one.rank = priority(link.promise, one.inherited, one.parents, *link.adjustment)
        return done

    def _read_link(self, judge: Ranker, by_meaning: bool, name: str) -> ScoredLink:
        link = judge.score(WIKI + name, name, self._anchor(name))
        return with_meaning([link], self._closeness)[0] if by_meaning else link

    def _page(self, name: str) -> Page:
        title = escape(self._articles[name]["title"])
        return Page(WIKI + name, f"<title>{title}</title><h1>{title}</h1>")

    def _read_article(self, name: str) -> Reading:
        article = self._articles[name]
        text = f"{article['title']} {article['text']}"
        score = page_score(self._topic, self._page(name), text)
        return Reading(score, text, list(map(unquote, article["links"])))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--starts", type=int, default=5, help="for each topic")
    options = parser.parse_args()
    articles = read_articles(options.data, "id", "title", "text", "links", "categories")
    by_name = {unquote(one["id"]): one for one in articles}
    rates: dict[str, list[list[float]]] = {signal: [] for signal in WITHOUT}
    encoder = Encoder(model_folder("yes", None))
    names = [link_name(one["title"], WIKI + name) for name, one in by_name.items()]
    vectors = encoder.encode(names)
    # Most of a crawl's time would go into counting the same mentions again.
    shares = cache(lambda anchors, text: list(mention_shares(anchors, text)))
    ranker.mention_shares = lambda anchors, text: shares(tuple(anchors), text)
    for name, topic in (own_topics(options.data) | TUNING).items():
        cosines = vectors @ encoder.encode([" ".join(topic.keywords)])[0]
        simulation = Simulation(by_name, topic, dict(zip(names, cosines.tolist(), strict=True)))
        starts = off_topic_starts(articles, topic, f"ablation {name}", options.starts)
        for signal, left_out in WITHOUT.items():
            with left_out:
                rates[signal].append([simulation.harvest(starts, on) for on in (False, True)])
    rows = ((signal, *map(fmean, zip(*pairs, strict=True))) for signal, pairs in rates.items())
    print_table(("Left out", "`meaning=no`", "`meaning=yes`"), rows)


if __name__ == "__main__":
    main()
