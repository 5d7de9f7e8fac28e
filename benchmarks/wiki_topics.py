"""The wiki's articles, and topics to crawl it for. Those named here are model-chosen."""

import gzip
import json
import random
from pathlib import Path
from typing import Any, NamedTuple

Article = dict[str, Any]


class WikiTopic(NamedTuple):
    category: str
    keywords: list[str]

    def relevant(self, articles: list[Article]) -> set[str]:
        return {one["id"] for one in articles if self.category in one["categories"]}


def _topic(category: str, keywords: str) -> WikiTopic:
    return WikiTopic(f"subject.{category}", keywords.split())


# These were fixed before the first crawl, and no weight was chosen by them.
HELD_OUT = {
    "mammals": _topic("Science.Biology.Mammals", "mammal fur prey herd"),
    "medicine": _topic(
        "Science.Biology.Health_and_medicine", "disease patient treatment infection"
    ),
    "astronomy": _topic("Science.Physics.Space_Astronomy", "astronomy star galaxy telescope"),
    "geology": _topic("Geography.Geology_and_geophysics", "geology rock volcano earthquake"),
}
# The weights were tuned on these and on the data's own four.
TUNING = {
    "plants": _topic("Science.Biology.Plants", "plant flower leaf seed"),
    "dinosaurs": _topic("Science.Biology.Dinosaurs", "dinosaur fossil cretaceous skeleton"),
    "antiquity": _topic(
        "History.Ancient_History_Classical_History_and_Mythology", "ancient mythology roman greek"
    ),
    "war": _topic("History.Military_History_and_War", "war battle army siege"),
    "writers": _topic("People.Writers_and_critics", "writer poet novel author"),
    "architecture": _topic(
        "Design_and_Technology.Architecture", "architecture building tower cathedral"
    ),
    "languages": _topic("Language_and_literature.Languages", "language grammar vowel dialect"),
    "insects": _topic("Science.Biology.Insects_Reptiles_and_Fish", "insect reptile fish"),
}


def own_topics(data: Path) -> dict[str, WikiTopic]:
    """The four topics that come with the data."""
    topics = json.loads((data / "data/wiki-topics.json").read_text())
    return {name: WikiTopic(**topic) for name, topic in topics.items()}


def read_articles(data: Path, *fields: str) -> list[Article]:
    with gzip.open(data / "data/wiki-pages.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [{name: one[name] for name in fields} for one in map(json.loads, lines)]


def off_topic_starts(articles: list[Article], topic: WikiTopic, seed: str, count: int) -> list[str]:
    others = sorted({one["id"] for one in articles} - topic.relevant(articles))
    return random.Random(seed).sample(others, count)
