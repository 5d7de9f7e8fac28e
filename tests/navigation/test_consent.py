import pytest

from crawler.documents.page import Page
from crawler.navigation.consent import asks_only_for_consent, least_consent

SITE = "https://shop.example"
QUESTION = "<p>We use cookies to remember you and to measure our adverts.</p>"
TWO_BUTTONS = """<form method="post" action="/c"><input type="hidden" name="to" value="/s">
<button name="v" value="all">{}</button><button name="v" value="min">{}</button></form>"""
BANNER = f'<div id="banner">{QUESTION}{TWO_BUTTONS.format("Accept", "Reject")}</div>'


def answer(html):
    page = Page(f"{SITE}/consent", html)
    assert asks_only_for_consent(page)
    request = least_consent(page)
    return request and f"{request.method} {request.url.removeprefix(SITE)} {request.body.decode()}"


@pytest.mark.parametrize(
    ("accept", "refuse"),
    [
        ("Accept all", "Reject all"),
        ("I agree", "Accept only necessary cookies"),
        ("OK", "Continue without accepting"),
        ("Alle akzeptieren", "Nur notwendige"),
        ("Tout accepter", "Tout refuser"),
        ("Aceptar", "Rechazar"),
        ("Accetta", "Rifiuta"),
        ("Aceitar", "Rejeitar"),
        ("Akkoord", "Weigeren"),
        ("Akceptuję", "Odrzuć"),
        ("Godkänn alla", "Endast nödvändiga"),
        ("Принять", "Отклонить"),
        ("同意する", "同意しない"),
    ],
)
def test_the_button_that_agrees_to_least_is_pressed(accept, refuse):
    assert answer(QUESTION + TWO_BUTTONS.format(accept, refuse)) == "POST /c to=%2Fs&v=min"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<a href="/c?ok=1">Accept</a> <a href="/c?ok=0">Decline</a>', "GET /c?ok=0 "),
        ('<a href="/policy">Learn more</a> <a href="/c?ok=1">I agree</a>', "GET /c?ok=1 "),
        ('<a href="/pay">Reject and subscribe</a> <a href="/c?ok=1">Accept</a>', "GET /c?ok=1 "),
        ('<form><input type="submit" name="no" value="Reject"></form>', "GET /consent?no=Reject "),
        ("<button onclick=\"location='/c/0'\">Reject</button><a href=/c/1>Accept</a>", "GET /c/0 "),
        ('<button onclick="agree()">Accept</button><a href="#">Reject</a>', None),
        (
            """<form method="post"><input type="checkbox" name="essential" checked>
            <input type="checkbox" name="ads" checked>
            <input type="radio" name="s" value="1" checked>
            <input type="radio" name="s" value="0"><button name="all">Accept all</button>
            <button name="save">Save my choices</button></form>""",
            "POST /consent essential=on&s=0&save=",
        ),
    ],
)
def test_other_ways_of_asking(html, expected):
    assert answer(f"<h1>Before you continue</h1>{QUESTION}{html}") == expected


def test_a_wall_within_the_sites_template():
    menu = "".join(f'<li><a href="/c/{n}">All books of shelf {n}</a></li>' for n in range(20))
    html = f"""<header><nav><ul>{menu}</ul></nav><form><input name="q"></form></header>
    <main><h1>Your privacy</h1>{BANNER}</main>"""
    assert answer(html) == "POST /c to=%2Fs&v=min"


@pytest.mark.parametrize(
    "content",
    [
        "<h1>Optics</h1><p>£7.99</p>",
        "<h1>Cookies</h1><dl><dt>Author</dt><dd>Ann</dd><dt>ISBN</dt><dd>9780306406157</dd></dl>",
        "<h1>Results for cookies</h1><p>No results found.</p>",
        '<h1>Cookies</h1><ul><li><a href="/p/1">Oat</a> £2<li><a href="/p/2">Nut</a> £3</ul>',
        '<form action="/search"><input name="q"></form>',
        f"<p>{'Welcome to our shop. ' * 20}</p>",
        '<div id="app"></div><script src="/app.js"></script>',
    ],
)
def test_a_banner_over_a_page_is_no_wall(content):
    assert not asks_only_for_consent(Page(f"{SITE}/", content + BANNER))


def test_terms_of_use_that_mention_cookies_are_not_agreed_to():
    terms = "By registering you accept these rules. " * 20
    html = f"<div>{terms} We set a cookie. {TWO_BUTTONS.format('I agree', 'No')}</div>"
    assert not asks_only_for_consent(Page(f"{SITE}/join", html))


POLICY = "<title>Privacy and cookie policy</title><h1>Privacy and cookie policy</h1>"


@pytest.mark.parametrize(
    "html",
    [
        f'<div>{POLICY}{QUESTION}<a href="/index.php">Continue</a></div>',
        f'<div>{POLICY}{QUESTION}<a href="/mugs">Continue shopping</a></div>',
        f'<div><h1>Cookies</h1>{QUESTION}<a href="/?route=common/home">Continue</a></div>',
        f"{POLICY}<p>{'We keep your address for a year. ' * 10}</p>{BANNER}",
    ],
)
def test_a_policy_is_a_page_like_any_other(html):
    assert not asks_only_for_consent(Page(f"{SITE}/privacy", html))


def test_a_wall_may_call_itself_a_policy():
    assert answer(POLICY + BANNER) == "POST /c to=%2Fs&v=min"
    assert answer(f'{POLICY}{QUESTION}<a href="/c?ok=1">Continue</a>') == "GET /c?ok=1 "
