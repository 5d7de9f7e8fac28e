"""The paper's experiment: how similar the extracted text is to the truth, by number of samples."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from statistics import mean, pstdev

from benchmarks.common import PROJECT, argument_parser, print_table, unpacked
from benchmarks.extraction_sites import Labelled, read_site
from crawler.extraction.induction.learner import induce
from crawler.extraction.induction.paper import page_texts, rank, similarity
from crawler.extraction.target import Sample
from crawler.io.inputs.pages import SavedPage

SITE = "book-booksamillion"
SIZES = (1, 2, 3, 5, 10, 15, 20, 25, 30)
TEST_PAGES = 100
LINES = {
    "wrapsmith": ("#0b6e4f", "-"),
    "paper, 1st XPath": ("#c1440e", "-"),
    "paper, 2nd XPath": ("#d98e04", "--"),
    "paper, 3rd XPath": ("#6c757d", ":"),
}

# For a field, a line and a number of samples: the mean similarity in each draw.
Results = Mapping[tuple[str, str, int], Sequence[float]]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--plot", type=Path, default=PROJECT / "docs/images/samples.png")
    options = parser.parse_args()
    with unpacked(options.data, "extraction") as folder:
        site = read_site(folder / SITE)
        results = measure(site, options.draws)
    fields = list(site[0].truth)
    rows = (
        [size, *(mean(mean(results[name, line, size]) for name in fields) for line in LINES)]
        for size in SIZES
    )
    print_table(["Samples", *LINES], rows)
    plot(results, fields, options.plot)


def measure(site: Sequence[Labelled], draws: int) -> Results:
    samples = [Sample(SavedPage("page", one.path.read_bytes()).load(), one.sample) for one in site]
    pages = [(sample, page_texts(sample.page)) for sample in samples]
    chance = random.Random(0)
    results = defaultdict(list)
    for size in SIZES:
        for _ in range(draws):
            drawn = chance.sample(pages, size + TEST_PAGES)
            wrapper = induce(sample for sample, _ in drawn[:size]).wrapper
            records = {one.page: wrapper.extract(one.page) for one, _ in drawn[size:]}
            for name in site[0].truth:
                given = [(one.given(name)[0], at) for one, at in drawn[:size] if one.given(name)]
                tests = [(one, texts) for one, texts in drawn[size:] if one.given(name)]
                answers = [[records[one.page].get(name) for one, _ in tests]]
                for ranked in islice(rank(given), 3):
                    answers.append([texts.get(ranked.xpath) for _, texts in tests])
                truths = [one.given(name)[0] for one, _ in tests]
                for line, found in zip(LINES, answers, strict=False):
                    texts = (str(text or "") for text in found)
                    results[name, line, size].append(mean(map(similarity, truths, texts)))
    return results


def plot(results: Results, fields: Sequence[str], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 5.6), layout="constrained")
    *panels, key = figure.subplots(2, 3, sharey=True).flat
    for name, panel in zip(fields, panels, strict=True):
        for line, (colour, style) in reversed(LINES.items()):
            draws = [results[name, line, size] for size in SIZES]
            panel.plot(SIZES, list(map(mean, draws)), style, color=colour, label=line, lw=2)
            low = [mean(one) - pstdev(one) for one in draws]
            high = [min(1, mean(one) + pstdev(one)) for one in draws]
            panel.fill_between(SIZES, low, high, color=colour, alpha=0.12, lw=0)
        panel.set(title=name, xlabel="samples", ylim=(0, 1.04), xticks=[1, 5, 10, 20, 30])
        panel.spines[["top", "right"]].set_visible(False)
    figure.supylabel("mean Jaro-Winkler similarity", fontsize="medium")
    key.axis("off")
    title = "Bands: one standard deviation"
    key.legend(*panels[0].get_legend_handles_labels(), loc="center", title=title, reverse=True)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main()
