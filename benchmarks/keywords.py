"""Keyword F of each method against the publishers' own keywords, and CPU per page."""

import time
from statistics import mean

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from crawler.documents.own_content import own_text
from crawler.documents.page import Page
from crawler.focused.keywords import METHODS, keywords


def f_score(found: list[str], truth: list[str]) -> float:
    return 2 * len(set(found) & set(truth)) / (len(found) + len(truth))


def measure(method: str, cases: list[tuple[Page, dict]]) -> list[object]:
    started = time.process_time()
    scores = [f_score(keywords(page, method=method), case["words"]) for page, case in cases]
    milliseconds = 1000 * (time.process_time() - started) / len(cases)
    by_language: dict[str, list[float]] = {"en": [], "de": [], "other": []}
    for score, (_, case) in zip(scores, cases, strict=True):
        by_language.get(case["language"], by_language["other"]).append(score)
    # The default's weights were chosen on the pages at even positions.
    groups = [scores, scores[::2], scores[1::2], *by_language.values()]
    return [method, *map(mean, groups), f"{milliseconds:.1f}"]


def main() -> None:
    with unpacked(argument_parser(__doc__).parse_args().data, "keywords") as folder:
        cases = [
            (Page.from_bytes(case["url"], (folder / "pages" / case["page"]).read_bytes()), case)
            for case in read_json_lines(folder / "truth.jsonl")
        ]
    # Parsing and text extraction are cached on the page, and so stay out of the timings.
    words = mean(len(page.text.split()) for page, _ in cases)
    own_words = mean(len(own_text(page).split()) for page, _ in cases)
    print(f"{len(cases)} pages of {words:.0f} words on average, {own_words:.0f} their own\n")
    print_table(
        ["Method", "F", "Tuning half", "Other half", "English", "German", "Other", "CPU ms a page"],
        (measure(method, cases) for method in METHODS),
    )


if __name__ == "__main__":
    main()
