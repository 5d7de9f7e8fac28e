"""Real crawls of every kind, of two shops whose prices change and a site of notes."""

import json
from html import escape
from types import SimpleNamespace

from tests.search.library import TEXTS
from tests.serving import Reply, serving
from tests.shops import Shop, book, card_design, isbn, isbns, write_samples

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
NOTES = {**TEXTS, f"Markup {MARKUP}": f"Markup is text: {MARKUP} and {{{{ 7 * 7 }}}}."}
OFFLINE = "CHROMIUM_ARGUMENTS='--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"


def notes(asked):
    if asked.path == "/":
        links = "".join(f'<li><a href="/{number}">Note</a>' for number in range(len(NOTES)))
        return f"<title>Notes</title><ul>{links}</ul>"
    if not asked.path[1:].isdigit():
        return None
    title, text = map(escape, list(NOTES.items())[int(asked.path[1:])])
    return f"<title>{title}</title><main><h1>{title}</h1><p>{text}</p></main>"


def crawl_everything(wrapsmith, *flags):
    """Run 1 is a bookstore, 2 a refresh, 3 a lookup, 4 a deepweb and 5 a focused crawl.

    Run 6 is the check of the watch `rivals`.
    """
    shops = Shop(size=6), Shop(size=5, design=card_design)
    shops[1].books[0]["price"] = 9.99
    shops[0].books[5]["title"] = f"=1+1 {MARKUP}"
    with serving(shops[0]) as one, serving(shops[1]) as other, serving(notes) as third:
        sites = f"{one.url},{other.url}"
        wrapsmith.crawl("bookstore", *flags, isbns=f"{isbns(range(6))},123", site=sites)
        shops[1].books[0]["price"] = 4.25
        wrapsmith.crawl("refresh", *flags, all="yes")
        rows = [{name: book(n)[name] for name in ("title", "author")} for n in range(3)]
        samples = write_samples(wrapsmith.folder, rows)
        wrapsmith.crawl("lookup", *flags, queries=book(3)["title"], site=one.url, samples=samples)
        wrapsmith.crawl("deepweb", *flags, keywords="books", urls=sites)
        wrapsmith.crawl("focused", *flags, keywords="planet", urls=third.url)
        own = [{"ISBN": isbn(n), "Mine": book(n)["price"] + n % 2, "Cost": 3} for n in range(7)]
        stock = write_samples(wrapsmith.folder, own, "stock.csv")
        columns = ("--mine", "Mine", "--cost", "Cost")
        wrapsmith("watch", "rivals", "--list", stock, "--site", sites, *columns, *flags)
        wrapsmith.crawl("refresh", *flags, watch="rivals")
    paths = [
        *("/", "/search", "/?q=mercury", "/search?q=markup", "/search?q=nothing"),
        *("/profiles", "/bookmarks"),
        *("/records", "/records?subject=by-title", f"/records?site={other.name}"),
        *(f"/record?key={isbn(0)}", f"/record?key={isbn(5)}"),
        *("/record?subject=by-title&key=thewinterengine", "/sites", f"/site?name={one.name}"),
        *("/runs", "/runs/1?outcome=invalid", "/runs/1?tab=changes", "/runs/1/comparison"),
        *("/watches", "/watch?name=rivals", "/watch?name=rivals&q=nothing", "/alerts", "/changes"),
        *("/watch/settings?name=rivals", "/start/watch", "/start/lookup", "/start/catalogue"),
        *("/start/shop-watch", "/start/collect", "/watch/review?name=rivals"),
        *(f"/runs/{run}?tab={tab}" for run in range(1, 7) for tab in ("outcomes", "results")),
    ]
    return SimpleNamespace(folder=wrapsmith.folder, shops=(one.name, other.name), paths=paths)


def drawn_by_script(shop):
    def answer(asked):
        if asked.path.startswith("/data"):
            asked.target = asked.target.removeprefix("/data")
            return (html := shop(asked)) and Reply(json.dumps(html.partition("</title>")[2]))
        script = "then(reply => reply.json()).then(html => app.innerHTML = html)"
        source = escape(f"/data{asked.target}", quote=False)
        return shop(asked) and f"<div id=app></div><script>fetch('{source}').{script}</script>"

    return answer
