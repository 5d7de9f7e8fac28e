"""What `PriorityMiddleware` does for a deep-web crawl, with no crawl."""

import asyncio

from crawler.deepweb.exploration import trail_to
from crawler.deepweb.links import SitePage, rank_site_page
from crawler.deepweb.score import Evidence
from crawler.focused.link_model import FollowedLinks


def ranked(ranker, page, trail=()):
    found = SitePage(page, Evidence.of(ranker.topic, page), list(trail))
    found.ranked = asyncio.run(rank_site_page(ranker, found))
    return found


def explore(exploration, page, step, rules, ranker):
    findings = exploration.read(ranked(ranker, page, trail_to(step)), step, rules)
    ranker.learn(FollowedLinks(findings.rewards))
    exploration.adjust(ranker.link_model.adjustment(link.clues) for link in exploration.waiting)
    return findings
