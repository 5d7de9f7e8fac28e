"""Small pages and sites for the tests of duplicates."""

import random

from crawler.documents.page import Page

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
ALIAS_PARAMETERS = ("via", "lane", "hop", "skin", "trail")


def prose(seed, words=150):
    choose = random.Random(str(seed)).choices
    return " ".join("".join(choose(_SYLLABLES, k=3)) for _ in range(words)) + "."


def html(title, content, *, head="", template="news", box="story"):
    return f"""<!doctype html><title>{title}</title>{head}
        <header><a href="/">{template}</a></header><nav>{prose(template + "menu", 40)}</nav>
        <div class="{box}"><h1>{title}</h1>{content}</div>
        <div class="right-sidebar">{prose(template + "side", 60)}</div>
        <footer>{prose(template + "foot", 60)}</footer>"""


def page(title, content, url="http://news.test/a", **options):
    return Page(url, html(title, content, **options))


def links(*hrefs):
    return "<ul>" + "".join(f'<li><a href="{href}">lantern</a></li>' for href in hrefs) + "</ul>"


def aliased_site(size, *, matters=lambda number: False, head=""):
    """Pages that each have five aliases, and a clock. Where `matters`, `skin` picks a page."""

    def spellings(number):
        values = (number * 7, "top", f"h{number}x", "dark", f"t{number % 3}")
        pairs = zip(ALIAS_PARAMETERS, values, strict=True)
        return [f"/notes/{number}", *(f"/notes/{number}?{name}={value}" for name, value in pairs)]

    def answer(asked):
        if not asked.path.startswith("/notes/"):
            return None
        number = int(asked.path.removeprefix("/notes/"))
        name = f"{number} dark" if "skin" in asked.fields() and matters(number) else number
        children = [child for child in range(3 * number + 1, 3 * number + 4) if child < size]
        hrefs = [href for child in children or [0] for href in spellings(child)]
        clock = f"<p>Served at 10:{random.randrange(60):02}:{random.randrange(60):02}</p>"
        content = f"<p>lantern {prose(name)}</p>{clock}{links(*hrefs)}"
        return html(f"Note {name}", content, head=head)

    return answer
