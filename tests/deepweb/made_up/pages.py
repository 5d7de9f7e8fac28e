"""The pages of the made-up web."""

import random
from html import escape

from tests.deepweb.made_up.sites import THEMES, Site

FILLER = """the our and with for you new all from this more every best we have your year today free
    great find about one local family since offer good time people week online quality"""
# The links on the way to a form. Some give it away, some are a habit of this web, some say nothing.
SIGNPOSTS = """Search,Advanced search,Catalogue,Browse,Database,Holdings,Explore,Our range,Listings,
    Services,Archive,Tools,Start here,What we have"""
MENU = """About,News,Events,Offers,Gallery,Delivery,Team,Stories,Press,Gifts,Services,Archive,
    Community,Browse,Highlights,Visit"""
LINK_PAGES = "Links,Friends,Partners,We recommend,See also,Neighbours"

SEARCHES = (
    '<form action="/find" role="search"><input type="search" name="q"><button>Go</button></form>',
    '<form action="/results.php" method="post"><label>Keywords <input name="kw"></label>'
    '<select name="in"><option>All</option></select><input type="submit" value="Search"></form>',
    '<form action="/lookup"><input name="term" placeholder="What are you looking for?">'
    "<button>Find</button></form>",
    '<form><input name="s" placeholder="Search"></form>',
)
LOGIN = (
    '<form action="/session" method="post"><input name="user"><input type="password" name="pw">'
    "<button>Sign in</button></form>"
)
NEWSLETTER = (
    '<form action="/list"><input name="address" placeholder="you@example.org">'
    "<button>Keep me posted</button></form>"
)
BASKET = (
    '<form action="/basket" method="post"><input type="hidden" name="id" value="1">'
    '<input name="n" value="1"><button>Add to basket</button></form>'
)
CONTACT = (
    '<form action="/write" method="post"><input name="subject"><textarea name="text"></textarea>'
    "<button>Send</button></form>"
)


class Pages:
    """One site's pages by path. Each has the site's menu and footer around it."""

    def __init__(self, site: Site, seed: int) -> None:
        self.site = site
        self.chance = random.Random(f"{seed} {site.number}")
        self.density = self.chance.uniform(0.08, 0.3)  # how much of its text is about its theme
        self.search = self.chance.choice(SEARCHES)
        self.content: dict[str, tuple[str, str]] = {}
        self.form_path = "/" if site.form_depth == 0 else None
        self.link_pages: dict[str, list[Site]] = {}
        labels = self.chance.sample(_listed(MENU), self.chance.randint(3, 7))
        self.menu = [self._section(label) for label in labels]
        self._add_form_path(labels)
        home = self._add_links()
        self.chance.shuffle(self.menu)
        self.menu += [
            self._add("/login", "Sign in", LOGIN),
            self._add("/contact", "Contact", CONTACT),
        ]
        featured = [path for path in self.content if path.endswith(("-0", "-1"))]
        teasers = "".join(self._link(path) for path in featured[: self.chance.randint(2, 8)])
        prose = self.prose(self.chance.choice([25, 60, 120, 200]))
        self.content["/"] = (self.prose(3).capitalize(), f"<p>{prose}</p><ul>{teasers}</ul>{home}")

    def prose(self, length: int, theme: str | None = None) -> str:
        theme = theme or self.site.theme
        return " ".join(self._word(theme) for _ in range(length))

    def html(self, path: str) -> str | None:
        if path not in self.content:
            return None
        title, main = self.content[path]
        name, box = escape(self.site.name), self.search if self.site.form_depth == 0 else ""
        giants = "".join(_anchor(s, s.name) for s in self.site.links if s.kind == "giant")
        return (
            f'<!doctype html><title>{title} | {name}</title><header><a href="/">{name}</a> {box}'
            f"<nav><ul>{''.join(self.menu)}</ul></nav></header><main><h1>{title}</h1>{main}</main>"
            f"<footer>{NEWSLETTER * (self.site.number % 2)}{giants}</footer>"
        )

    def _word(self, theme: str | None) -> str:
        if self.chance.random() > self.density:
            return self.chance.choice(FILLER.split())
        if theme is None or self.chance.random() < 0.15:  # Every site strays from its subject.
            theme = self.chance.choice(list(THEMES))
        words = THEMES[theme].words.split()
        return self.chance.choices(words, [1 / (rank + 2) for rank in range(len(words))])[0]

    def _add(self, path: str, title: str, main: str) -> str:
        self.content[path] = (title, main)
        return self._link(path)

    def _link(self, path: str) -> str:
        return f'<li><a href="{path}">{self.content[path][0]}</a></li>'

    def _section(self, label: str, extra: str = "", parent: str = "") -> str:
        path = f"{parent}/{_slug(label)}"
        basket = BASKET * (self.site.kind == "business")
        entries = "".join(
            self._add(f"{path}/entry-{n}", self.prose(3), f"<p>{self.prose(80)}</p>{basket}")
            for n in range(self.chance.randint(0, 8))
        )
        return self._add(f"{path}/", label, f"<p>{self.prose(50)}</p><ul>{entries}</ul>{extra}")

    def _add_form_path(self, taken: list[str]) -> None:
        if not self.site.form_depth:
            return
        signs = [sign for sign in _listed(SIGNPOSTS) if sign not in taken]
        labels = self.chance.sample(signs, self.site.form_depth)
        paths = [
            "".join(f"/{_slug(label)}" for label in labels[:n]) for n in range(len(labels) + 1)
        ]
        self.form_path, inner = f"{paths[-1]}/", self.search
        for label, parent in reversed(list(zip(labels, paths, strict=False))):
            link = self._section(label, inner, parent)
            inner = f"<ul>{link}</ul>"
        self.menu.append(link)

    def _add_links(self) -> str:
        """Returns what the home page shows of the links to other sites."""
        others = [site for site in self.site.links if site.kind != "giant"]
        if self.site.kind == "portal":
            for theme in THEMES:
                listed = [site for site in others if site.theme == theme]
                self.menu.append(self._list(f"/{theme}/", theme.capitalize(), listed))
            return ""
        if others and self.chance.random() < 0.6:
            label = self.chance.choice(_listed(LINK_PAGES))
            self.menu.append(self._list(f"/{_slug(label)}.html", label, others))
            return ""
        self.link_pages["/"] = others
        return self._entries(others)

    def _list(self, path: str, title: str, sites: list[Site]) -> str:
        self.link_pages[path] = sites
        return self._add(path, title, self._entries(sites))

    def _entries(self, sites: list[Site]) -> str:
        """A third are bare addresses, and only half have a description."""
        rows = (
            _anchor(site, site.origin if self.chance.random() < 1 / 3 else site.name)
            + (self.prose(12, site.theme) if self.chance.random() < 0.5 else "")
            for site in sites
        )
        return f"<ul>{''.join(f'<li>{row}</li>' for row in rows)}</ul>"


def _listed(labels: str) -> list[str]:
    return [label.strip() for label in labels.split(",")]


def _slug(label: str) -> str:
    return label.lower().replace(" ", "-")


def _anchor(site: Site, text: str) -> str:
    return f'<a href="{site.origin}/">{escape(text)}</a> '
