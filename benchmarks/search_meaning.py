"""A trial: does the sentence encoder rank a profile's search results better than words do?"""

import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.common import argument_parser, print_table
from benchmarks.search import CATEGORIES, HELD_OUT, TUNING, ask, fill, url_of
from benchmarks.wiki_topics import read_articles
from crawler.focused.meaning import Encoder, model_folder
from crawler.search.profiles import Profile
from crawler.search.ranking import SearchResult
from crawler.store.database import Store

# A score is multiplied by 2 to the power of this times the cosine. 0 is the search as it is.
WEIGHTS = (0, 1, 2, 4, 8, 16)


def orders(encoder: Encoder, results: list[SearchResult], profession: str) -> list[list[str]]:
    """The results' URLs, best first, for each weight."""
    texts = [f"{one.entry.title}. {one.snippet}" for one in results]
    vectors = encoder.encode([profession, *texts])
    pairs = list(zip(results, vectors[1:] @ vectors[0], strict=True))
    return [
        [
            one.entry.url
            for one, _ in sorted(pairs, key=lambda p: -p[0].score * 2 ** (weight * p[1]))
        ]
        for weight in WEIGHTS
    ]


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    articles = read_articles(options.data, "id", "title", "text", "categories")
    categories = {url_of(one["id"]): " ".join(one["categories"]) for one in articles}
    encoder, rows = Encoder(model_folder("yes", None)), []

    def at_five(urls: list[str], profession: str) -> float:
        return (
            sum(any(p in categories[url] for p in CATEGORIES[profession]) for url in urls[:5]) / 5
        )

    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        fill(store, articles)
        for name, queries in (("Tuning", TUNING), ("Held out", HELD_OUT)):
            precisions = [
                [at_five(urls, own) for urls in orders(encoder, results, own)]
                for query, pair in queries.items()
                for own in pair
                for results in [ask(store, query, Profile("", own)).results]
            ]
            rows.append((name, *map(fmean, zip(*precisions, strict=True))))
    print_table(["Precision at 5, by weight", *map(str, WEIGHTS)], rows)


if __name__ == "__main__":
    main()
