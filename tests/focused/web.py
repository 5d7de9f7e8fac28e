"""Small sites whose pages all differ."""

import random

from tests.serving import Reply

GOOD = "The planet keeps its orbit, as planets do."


def page(title, *links, text=""):
    """A link is an address, or an address and its anchor."""
    chance = random.Random(title)
    filler = " ".join("".join(chance.choices("bcdfghklmnrstvz", k=6)) for _ in range(60))
    pairs = [(link, "more") if isinstance(link, str) else link for link in links]
    items = "".join(f'<li><a href="{href}">{anchor}</a></li>' for href, anchor in pairs)
    return f"<title>{title}</title><h1>{title}</h1><p>{text} {filler}</p><ul>{items}</ul>"


def site_of_pages(pages):
    return lambda asked: pages.get(asked.target)


def tree(size, fan=4):
    def answer(asked):
        if not (name := asked.path.removeprefix("/n/")).isdigit():
            return None
        first = int(name) * fan + 1
        children = (f"/n/{child}" for child in range(first, min(first + fan, size)))
        return page(f"Node {name}", "/n/0", *children, text=GOOD * (int(name) % 3))

    return answer


def plain(text, content_type="text/plain"):
    return Reply(text, headers={"Content-Type": content_type})


def fetched(site):
    return [asked.target for asked in site.asked if asked.path != "/robots.txt"]
