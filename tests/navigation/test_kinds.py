import pytest

from crawler.documents.page import Page
from crawler.navigation.consent import asks_only_for_consent
from crawler.navigation.page_types.blocking_pages import needs_browser, wall_of
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.navigation.page_types.notices import says_no_results

SITE = "https://shop.example"
FRAME = """<header><a href="/">Shop</a><form action="/search"><input name="q"></form></header>"""
MENU = FRAME + "<nav>" + "".join(f'<a href="/{n}">Aisle {n}</a>' for n in range(12)) + "</nav>"
WIDGET = '<div class="g-recaptcha" data-sitekey="k"></div>'
SCRIPT = '<script src="/app.js"></script>'
FILLS = '<script>fetch("/api").then(() => show("#{}"))</script>'
LOGIN = '<form method="post"><input name="user"><input type="password" name="pw"></form>'


def book(title, extra=""):
    return f"""<title>{title} | Shop</title>{FRAME}<h1>{title}</h1><p>£7.99</p>
    <dl><dt>Author</dt><dd>Ann Lee</dd><dt>ISBN</dt><dd>9780306406157</dd></dl>{extra}"""


def results(title):
    return f"""<title>{title} | Shop</title>{FRAME}<h1>Results for {title}</h1>
    <ul><li><a href="/b/1">{title}</a></li></ul>"""


PAGES = {
    PageKind.CAPTCHA: [
        "<title>Just a moment...</title><p>Checking your browser before you go on.</p>",
        "<title>Shop</title><h4>Type the characters shown below</h4><form><input name=c></form>",
        f"{FRAME}<h1>One moment</h1><form method=post>{WIDGET}<button>Go on</button></form>",
        f"{FRAME}<p>Bitte bestätigen Sie, dass Sie kein Roboter sind.</p>",
        "<p>私はロボットではありません</p>",
        '<form><img src="/captcha.png"><input name="answer"></form>',
        '<script src="https://walls.example/captcha.js"></script>',
        "<title>Access Denied</title><h1>Access Denied</h1>Reference 18.2f",
        f"{FRAME}<h1>Please verify you are human</h1><p>What is 3 + 4?</p>",
        f"{FRAME}<h1>Security check</h1><p>Please solve the CAPTCHA to continue.</p>",
    ],
    PageKind.NOT_FOUND: [
        f"<title>Page not found | Shop</title>{FRAME}",
        f"{FRAME}<h1>404</h1>",
        f"{FRAME}<h1>Oops! That page can’t be found.</h1>",
        f"{FRAME}<h1>Sorry, we couldn't find that book</h1>",
        f"{FRAME}<h1>Oops</h1><p>The page you were looking for does not exist.</p>",
        f"{FRAME}<h2>Seite nicht gefunden</h2>",
        f"{FRAME}<h1>Страница не найдена</h1>",
        f"{FRAME}<h1>ページが見つかりません</h1>",
        f'{MENU}<h1>Shop</h1><div class="alert alert-danger">Oh no. Product not found!</div>',
        f'{MENU}<div id="sidebar">New: Mug, £4.00</div><p>Sorry, the item was not found.</p>',
        f"{MENU}<div>0 items, £0.00</div><p>Product not found!</p>",
        f'{MENU}<h1>Laden</h1><p role="alert">Der Artikel wurde nicht gefunden.</p>',
    ],
    PageKind.LOGIN: [f"{FRAME}<h1>Sign in</h1>{LOGIN}", f"<title>Anmelden</title>{LOGIN}", LOGIN],
    PageKind.DETAIL: [
        book("Optics", f"<form><textarea name=review></textarea>{WIDGET}</form>"),
        book("Optics", LOGIN),
        book("Optics", "<p>No reviews found.</p>"),
        *map(book, ("CAPTCHA", "Are You a Robot?", "Access Denied", "404", "Not Found", "Results")),
        '<meta property="og:type" content="product"><h1>EX-S8</h1>',
        "<h1>Heat</h1><ul><li>Director: Ann Lee<li>Year: 1995<li>Length: 170 min</ul>",
    ],
    PageKind.OTHER: [
        "",
        f"{FRAME}<h1>Welcome</h1>",
        f'{MENU}<h1>Mug</h1><p>£4.00</p><div class="alert">Product not found</div>',
        f'{MENU}<h1>Mug</h1><div class="alert" hidden>Product not found</div>',
        f'{MENU}<h1>Gifts</h1><div class="alert">Coupon not found</div>',
        f"{MENU}<h1>Our error messages</h1><ul><li>Item not found</li></ul>",
        f"{FRAME}<h1>Contact</h1><form><textarea name=message></textarea>{WIDGET}</form>",
        f'{FRAME}<h1>Welcome</h1><script src="/recaptcha/api.js"></script>',
    ],
}


@pytest.mark.parametrize(("kind", "html"), [(k, html) for k in PAGES for html in PAGES[k]])
def test_kind(kind, html):
    assert kind_of(Page(f"{SITE}/p/1", html)) is kind


@pytest.mark.parametrize("kind", [PageKind.CAPTCHA, PageKind.LOGIN, PageKind.DETAIL])
def test_the_kind_holds_when_the_page_answers_a_search(kind):
    kinds = {html: kind_of(Page(f"{SITE}/search?q=x", html), "x") for html in PAGES[kind]}
    assert kinds == dict.fromkeys(PAGES[kind], kind)


@pytest.mark.parametrize("title", ["captcha", "Are you a robot", "Not found", "No results"])
def test_an_echoed_query_is_no_message(title):
    assert kind_of(Page(f"{SITE}/search?q=x", results(title)), title) is PageKind.RESULTS


@pytest.mark.parametrize(
    "notice",
    [
        "Sorry, nothing matched.",
        "Found <strong>0</strong> results.",
        "We couldn't find any books",
        "Ihre Suche ergab leider keine Treffer",
        "No se han encontrado productos",
        "Nessun risultato",
        "Geen resultaten",
        "Brak wyników",
        "По вашему запросу ничего не найдено",
        "検索結果：0件",
    ],
)
def test_an_empty_result_page_that_repeats_the_query(notice):
    html = f"{FRAME}<h1>ISBN: 9780306406157</h1><p>{notice}</p>"
    page = Page(f"{SITE}/search?q=9780306406157", html)
    assert says_no_results(page)
    assert kind_of(page, "9780306406157") is PageKind.EMPTY


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (f'<div id="root"></div>{SCRIPT}', True),
        (f"<app-root>Loading…</app-root>{SCRIPT}", True),
        (f'{FRAME}<div id="app"><noscript>Turn on JavaScript</noscript></div>{SCRIPT}', True),
        (f'{FRAME}<h1>Results</h1><p>{"Words. " * 50}</p><ul id="results"></ul>{SCRIPT}', True),
        (f'{FRAME}<div class="searchResults"><p>Loading…</p></div>{SCRIPT}', True),
        (f'{FRAME}<h1>Results for x</h1><div id="out"></div><script>fetch("/api")</script>', True),
        (f'{FRAME}<ul id="results"></ul>', False),
        (f'{FRAME}<p>No results.</p><ul id="results"></ul>{SCRIPT}', False),
        (f'{FRAME}<h1>Welcome</h1><div class="autocomplete-results"></div>{SCRIPT}', False),
        (results("Optics") + f'<div id="more-results"></div>{SCRIPT}', False),
        (book("Optics", f'<div id="app"></div>{SCRIPT}'), False),
        ('<script src="/captcha.js"></script>', False),
        (f'{FRAME}<h1>Us</h1><div id="newsletter"></div>{FILLS.format("newsletter")}', False),
        (f'{FRAME}<h1>Us</h1><div id="modal-root"></div>{SCRIPT}', False),
        (f'{FRAME}<h1>Mugs</h1><div id="out"></div>{FILLS.format("out")}', True),
        (f'{FRAME}<h1>Mugs</h1><div id="alert"></div>{FILLS.format("alert")}', False),
        (f'<h1>Mug</h1>£4<button>Buy now</button><div id="out"></div>{FILLS.format("out")}', False),
    ],
)
def test_needs_browser(html, expected):
    assert needs_browser(Page(f"{SITE}/search?q=x", html)) is expected


@pytest.mark.parametrize(
    ("offer", "expected"),
    [
        ("<p>£4.00</p><p>Sold out</p>", False),
        ('<p>49,00 kr</p><a href="/cart?add=1">Add to cart</a>', False),
        ("<p>CHF 4.00</p><button>Add to cart</button>", False),
        ("<p>Free delivery over £30.00</p>", True),
    ],
)
def test_a_page_that_shows_its_offer_needs_no_browser(offer, expected):
    html = f'{FRAME}<h1>Mugs</h1>{offer}<div id="result"></div>{FILLS.format("result")}'
    assert needs_browser(Page(f"{SITE}/?id=4", html)) is expected


@pytest.mark.parametrize(
    "content",
    [
        '<h1>Oat cookies</h1><p>Bake the cookies.</p><a href="/r/2">Continue</a><button>Save',
        '<h1>Oat cookies</h1><p>Our cookies are fresh.</p><a href="/range">All cookies</a>',
        '<h1>Datenschutz</h1><p>Wir nutzen Cookies.</p><form action="/"><button>Weiter',
    ],
)
def test_a_page_about_cookies_is_no_question(content):
    assert not asks_only_for_consent(Page(f"{SITE}/p/1", FRAME + content))


EVERY_PAGE = '<meta property="og:type" content="book"><a href="/"><h1>Library</h1></a>'
ADVANCED = """<form><table><tr><td>Title:</td><td><input name="t"></td></tr><tr><td>Author:</td>
<td><input name="a"></td></tr>
<tr><th>Subject</th><td><select name="s"></select></td></tr></table>"""
HIT = """<div class="results"><div><h5><a href="/?p=show&id=2">Optics</a></h5>
<dl><dt>Edition</dt><dd>2</dd><dt>ISBN</dt><dd>9780306406157</dd></dl></div></div>"""


@pytest.mark.parametrize(
    ("content", "kind"),
    [(HIT, PageKind.RESULTS), ("<p>No result.</p>", PageKind.EMPTY), ("", PageKind.EMPTY)],
)
def test_an_echo_beside_an_advanced_search_is_no_item(content, kind):
    html = f"{EVERY_PAGE}<p>You asked for ISBN: 9780306406157</p>{content}{ADVANCED}"
    assert kind_of(Page(f"{SITE}/?keywords=9780306406157", html), "9780306406157") is kind


@pytest.mark.parametrize("path", ["/p/1", "/?p=show&id=1&keywords=9780306406157"])
def test_a_sidebar_headed_search_leaves_an_item_an_item(path):
    side = '<div><h3>Search</h3><form><input name="q"></form><a href="/find">Advanced</a></div>'
    assert kind_of(Page(SITE + path, side + book("Optics")), "9780306406157") is PageKind.DETAIL


AGE = '<p>Are you over 18?</p><form method="post"><button name="age">Yes</button></form>'
MARKETS = '<ul><li><a href="/en-gb/">Britain</a><li><a href="https://de.example/">Germany</a></ul>'
WINES = '<ul><li><a href="/wine/loire">Loire</a><li><a href="/wine/rioja">Rioja</a></ul>'


@pytest.mark.parametrize(
    ("html", "named"),
    [
        (PAGES[PageKind.CAPTCHA][0], "captcha"),
        ("<title>Verifying your connection...</title><h1>One moment</h1>", "captcha"),
        ("<p>Please wait while your request is being verified...</p>", "captcha"),
        (f"<title>Un instant…</title>{SCRIPT}", "captcha"),
        ("<h1>Robot or human?</h1><p>Hold the button.</p>", "captcha"),
        ("<p>Your IP address has been temporarily blocked.</p>", "captcha"),
        (book("Un instant"), None),
        (f"{FRAME}<h1>Access denied</h1><p>A board game.</p><p>199,00 zł</p>", None),
        ("<h1>18+</h1><button>I am 18+</button>", "age"),
        ("<p>What year were you born?</p><input name=y><button>Go</button>", "age"),
        (f'{FRAME}<h1>Age check</h1><p>Our driver asks for it.</p><a href="/">Continue</a>', None),
        (book("Verifying Your Connection"), None),
        (LOGIN, "login"),
        (AGE, "age"),
        (f"<h1>The Cellar</h1>{AGE}", "age"),
        (f"{MENU}<main><h1>Age verification</h1>{AGE}</main>", "age"),
        ('<p>Bist du schon 18?</p><a href="/ja">Ja</a> <a href="/nein">Nein</a>', "age"),
        (f"<h1>Choose your country</h1>{MARKETS}", "country"),
        (f"{MENU}<h2>Select a region</h2>{MARKETS}", "country"),
        ("<title>Wählen Sie Ihr Land</title><form><select name=c></select></form>", "country"),
        (book("Wine", f"<div>{AGE}</div>"), None),
        (book("How Old Are You"), None),
        (f"{FRAME}<h1>Results</h1><p>No results for Age Check</p>", None),
        (results("Choose your country"), None),
        (f"{FRAME}<h1>Rioja</h1><p>£9.00</p>{AGE}", None),
        (f"{FRAME}<h1>Welcome</h1><div>{AGE}</div>", None),
        (f'{FRAME}<p>Welcome</p><div class="modal"><h1>Age check</h1>{AGE}</div>', None),
        (f"{FRAME}<h1>Welcome</h1><footer>You must be 18 to buy from us.</footer>", None),
        (f"{FRAME}<h1>Welcome</h1><p>You must be 18 to buy from us.</p>{WINES}", None),
        (f'<div id="app"></div><div>{AGE}</div>{SCRIPT}', None),
        (f"{FRAME}<h1>Select a region</h1>{WINES}", None),
        (f"{FRAME}<h1>Welcome</h1><footer>Choose your country {MARKETS}</footer>", None),
        (f"{FRAME}<h1>Welcome</h1><p>Choose your country:</p>{MARKETS}{WINES}", None),
    ],
)
def test_a_wall_is_named(html, named):
    wall = wall_of(Page(f"{SITE}/p/1", html))
    assert named in wall if named else wall is None


def test_the_text_of_an_ordinary_page_is_not_made_to_look_for_walls():
    links = "".join(f'<a href="/{n}">Aisle {n}</a>' for n in range(130))
    page = Page(f"{SITE}/p?id=1", book("Optics", LOGIN + SCRIPT + links))
    assert not any(check(page) for check in (wall_of, asks_only_for_consent, needs_browser))
    assert "text" not in vars(page)
