import pytest

from crawler.documents.page import Page
from crawler.navigation.forms.discovery import opensearch_links, opensearch_recipes, recipes
from crawler.navigation.forms.search_forms import form_leads, search_forms

SITE = "https://shop.example"


def page(html, path="/"):
    return Page(SITE + path, html)


def sent(html, path="/", hints=()):
    """Each candidate's request for the query "x", as one line."""
    requests = (recipe.submission("x") for recipe in recipes(page(html, path), hints=hints))
    return [f"{r.method} {r.url.removeprefix(SITE)} {r.body.decode()}".strip() for r in requests]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<form action="/s"><input name="q"></form>', "GET /s?q=x"),
        ('<form><input name="a"><button>Suchen</button></form>', "GET /?a=x"),
        ('<form><input name="a" placeholder="Rechercher un livre"></form>', "GET /?a=x"),
        ('<form><label for="i">Поиск</label><p><input id="i" name="a"></form>', "GET /?a=x"),
        ('<form><input name="a"><input type="submit" value="検索"></form>', "GET /?a=x"),
        ('<form id="f" action="/s"></form><input form="f" name="q">', "GET /s?q=x"),
        ('<base href="/en/"><form action="find"><input name="a"></form>', "GET /en/find?a=x"),
        ('<form action="/cart.php"><input name="search"></form>', "GET /cart.php?search=x"),
        ('<form><input name="q"><button formaction="/s">Go</button></form>', "GET /s?q=x"),
        ('<form method="post" action="/buscar?l=es"><input name="q">', "POST /buscar?l=es q=x"),
        ('<form method="post" action="/s"><input name="isbn"><button>Look up', "POST /s isbn=x"),
        (
            """<form><input name="q"><input type="hidden" name="h" value="1">
            <select name="s"><option>a<option selected value="b">B</select>
            <input type="checkbox" name="off"><input type="checkbox" name="on" checked>
            <input name="gone" disabled><input name="author" value="Author...">
            <button name="add">Add to basket</button><button name="go" value="1">Search</button>""",
            "GET /?q=x&h=1&s=b&on=on&author=&go=1",
        ),
        ('<form><input name="q"><input type="image" name="go"></form>', "GET /?q=x&go.x=1&go.y=1"),
    ],
)
def test_search_forms_are_sent_as_a_browser_would(html, expected):
    assert sent(html) == [expected]


def test_an_empty_action_replaces_the_query_of_the_page():
    assert sent('<form action=""><input name="q">', "/s?q=old&page=3#top") == ["GET /s?q=x"]


@pytest.mark.parametrize(
    "html",
    [
        '<form action="/search"><input name="q"><input type="password" name="p"></form>',
        '<form method="post"><input name="q" placeholder="Your e-mail"><button>Go</button></form>',
        '<form class="search-box" method="post"><input name="s"><button>Subscribe</button></form>',
        '<form action="/basket/add" method="post"><input name="isbn" class="search"></form>',
        '<form action="/cart" method="post"><input name="q" type="search"></form>',
        '<form method="post"><input name="keywords"><textarea name="comment"></textarea></form>',
        '<form action="/contact"><input name="query"><button>Go</button></form>',
        '<form action="/db"><textarea name="sql"></textarea><button>Run SQL</button></form>',
        '<form action="/db"><textarea name="query"></textarea><button>Go</button></form>',
        '<form action="/search/save" method="post"><input name="q"></form>',
        '<form action="/search-alerts" method="post"><input name="q"><button>Go</button></form>',
        '<form method="post"><input name="q"><button>Save this search</button></form>',
        '<form><input name="q"><input type="hidden" name="action" value="delete"></form>',
        '<form><input name="keyword"><button>Löschen</button></form>',
        '<form method="post"><input name="q"></form>',
        '<form action="/research"><input name="topic"></form>',
        '<form action="/find-a-store"><input name="zip"></form>',
        '<form action="/wishlist"><input name="isbn"><button>Add</button></form>',
    ],
)
def test_forms_that_may_change_something_are_never_offered(html):
    assert search_forms(page(html)) == []
    assert recipes(page(html), hints=["isbn"]) == []


def test_the_index_counts_every_form():
    html = '<form><input name="email"></form><form role="search"><input name="k"></form>'
    assert [(form.index, form.field) for form in search_forms(page(html))] == [(1, "k")]


WEBFORM = """<form method="post" action="./Default.aspx">
<input type="hidden" name="__VIEWSTATE" value="abc"><input type="hidden" name="__EVENTTARGET">
<div><input name="c$User"><input type="password" name="c$Pw">
<input type="submit" name="c$In" value="Log in"></div>
<div><input name="c$txtSearch">{}</div>
<div><input type="submit" name="c$News" value="OK"></div></form>"""


@pytest.mark.parametrize(
    ("button", "pressed"),
    [
        ('<input type="submit" name="c$Go" value="Go">', "c%24Go=Go"),
        ("<a href=\"javascript:__doPostBack('c$Find','')\">Search</a>", "__EVENTTARGET=c%24Find"),
    ],
)
def test_a_form_around_the_whole_page_presses_only_its_search_button(button, pressed):
    (recipe,) = recipes(page(WEBFORM.format(button)))
    body = recipe.submission("x").body.decode()
    assert recipe.needs_session
    assert body.startswith("c%24txtSearch=x&__VIEWSTATE=abc&")
    assert body.endswith(f"c%24User=&c%24Pw=&{pressed}")


@pytest.mark.parametrize(
    ("controls", "expected"),
    [
        ('<input name="q"><p>ISBN: <input name="f3">', ["GET /s?q=x&f3=", "GET /s?f3=x&q="]),
        (
            '<input name="q"><select name="in"><option>all<option value="nb">ISBN</select>',
            ["GET /s?q=x&in=all", "GET /s?q=x&in=nb"],
        ),
        (
            '<input name="q"><input type="radio" name="in" value="2"> ISBN-13',
            ["GET /s?q=x", "GET /s?q=x&in=2"],
        ),
        (
            '<input name="q"><p><select name="c"><option><option>isbn13</select><input name="v">',
            ["GET /s?q=x&c=&v=", "GET /s?v=x&q=&c=isbn13"],
        ),
    ],
)
def test_a_hint_gives_a_further_candidate(controls, expected):
    assert sent(f'<form action="/s">{controls}</form>', hints=["isbn"]) == expected


def test_a_repeated_form_is_tried_once():
    assert sent('<form action="/s"><input name="q"></form>' * 2) == ["GET /s?q=x"]


@pytest.mark.parametrize(
    ("charset", "attribute", "expected"),
    [
        ("windows-1251", "", "%EC%E8%F0"),
        ("windows-1251", 'accept-charset="UTF-8"', "%D0%BC%D0%B8%D1%80"),
        ("utf-16", "", "%D0%BC%D0%B8%D1%80"),
        ("iso-8859-1", "", "%26%231084%3B%26%231080%3B%26%231088%3B"),
    ],
)
def test_the_query_is_sent_in_the_charset_of_the_form(charset, attribute, expected):
    body = f'<form {attribute}><input name="q"></form>'.encode(charset)
    (recipe,) = recipes(Page.from_bytes(SITE, body, f"text/html; charset={charset}"))
    assert recipe.submission("мир").url == f"{SITE}/?q={expected}"


@pytest.mark.parametrize(
    "html",
    [
        """<script type="application/ld+json">{"@type": "WebSite", "potentialAction":
        {"@type": "SearchAction", "target": "/s/{search_term_string}"}}</script>""",
        """<script type="application/ld+json">{"@graph": [{"potentialAction": [{"@type":
        "SearchAction", "target": {"urlTemplate": "https://shop.example/s/{q}"}}]}]}</script>""",
        """<div itemscope itemtype="https://schema.org/SearchAction">
        <meta itemprop="target" content="/s/{query}"></div>""",
    ],
)
def test_search_action(html):
    assert sent(html) == ["GET /s/x"]


@pytest.mark.parametrize(
    "html",
    [
        '<input id="it\'s" placeholder="Search &quot;all&quot;"><input name="other">',
        '<div class="search"><input><button>Go</button></div>',
        '<form><input type="search"></form>',
        '<form action="javascript:void(0)"><input name="q"></form>',
    ],
)
def test_a_box_with_no_form_behind_it_needs_a_browser(html):
    home = page(html)
    (recipe,) = recipes(home)
    assert (recipe.render, recipe.form_page) == (True, home.url)
    assert home.root.xpath(recipe.box) == home.root.xpath("(//input)[1]")


def test_opensearch():
    link = '<link rel="search" type="application/opensearchdescription+xml" href="os.xml">'
    assert opensearch_links(page(link)) == [f"{SITE}/os.xml"]
    description = b"""<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
    <Url type="application/rss+xml" template="/rss?q={searchTerms}"/>
    <Url type="text/html" template="/s?q={searchTerms}&amp;p={startPage?}&amp;g={geo:box?}"/>
    <Url type="text/html" template="/t"><Param name="k" value="{searchTerms}"/></Url>
    <Url type="text/html" template="file:///{searchTerms}"/></OpenSearchDescription>"""
    urls = [r.submission("x").url for r in opensearch_recipes(description, f"{SITE}/os.xml")]
    assert urls == [f"{SITE}/s?q=x&p=1&g=", f"{SITE}/t?k=x"]


@pytest.mark.parametrize("body", [b"", b"Not found", b"\xff\x00", b"<html><p>Gone"])
def test_a_broken_opensearch_description_offers_nothing(body):
    assert opensearch_recipes(body, SITE) == []


def test_leads_go_from_search_words_to_small_print_and_skip_the_rest():
    links = {
        "/privacy": "Privacy",
        "/a/b/c": "Poems",
        "/a": "Fiction",
        "/k": "Katalog",
        "/d/t": "1,200 records",
        "/x": "Erweiterte Suche",
        "/logout": "Leave",
        "/basket": "Your books",
        "/search.pdf": "Search guide",
        "https://other.example/search": "Search",
        "#search": "Search",
    }
    html = "".join(f'<a href="{href}">{text}</a>' for href, text in links.items())
    leads = [url.removeprefix(SITE) for _, url in form_leads(page(html))]
    assert leads == ["/x", "/d/t", "/k", "/a", "/a/b/c", "/privacy"]


def test_the_sites_own_search_comes_before_another_hosts():
    html = (
        '<form action="https://web.example/search" role="search"><input type="search" name="q">'
        '</form><form action="/s"><input name="q"></form>'
    )
    assert [form.index for form in search_forms(page(html))] == [1, 0]


@pytest.mark.parametrize(
    ("controls", "expected"),
    [
        ('<select name="c"><option disabled selected>Choose<option>a</select>', ""),
        ('<select name="c"><option disabled>Choose<option>a</select>', "&c=a"),
        ('<select name="c"><optgroup disabled><option>a</optgroup><option>b</select>', "&c=b"),
        ('<fieldset disabled><input type="hidden" name="h" value="1"></fieldset>', ""),
        ('<fieldset disabled><legend><input type="checkbox" name="c" checked></legend>', "&c=on"),
        ('<input type="number" name="limit" value="20">', "&limit=20"),
        ('<input name="shelf" value="a" readonly>', "&shelf=a"),
    ],
)
def test_other_controls_are_sent_as_a_browser_would(controls, expected):
    assert sent(f'<form action="/s"><input name="q">{controls}</form>') == [f"GET /s?q=x{expected}"]


def test_a_box_for_numbers_takes_the_query():
    assert sent('<form action="/s"><input type="number" name="isbn"></form>') == ["GET /s?isbn=x"]
    assert sent('<form action="/find"><input type="number" name="qty"></form>') == []


@pytest.mark.parametrize(
    "html",
    [
        """<table><tr><td><form action="/s"><input type="hidden" name="h" value="1"></td>
        <td><input name="q"></td><td><input type="submit" value="Go"></form></td></tr></table>""",
        """<script>"<form><input>"</script><!-- <input> --><table><form action="/s"><tr><td>
        <input type="hidden" name="h" value="1"></td></tr>
        <tr><td><input name="q"></tr></form></table>""",
        """<div><form action="/s"><input type="hidden" name="h" value="1"></div>
        <div><input name="q"></form></div>""",
    ],
)
def test_a_form_ends_at_its_end_tag_wherever_that_is(html):
    assert sent(html + '<input type="hidden" name="outside" value="1">')[0] == "GET /s?q=x&h=1"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<form data-url="/find"><input name="q"></form>', "GET /find?q=x"),
        ('<form action="#" data-action="/i.php?r=find"><input name="q">', "GET /i.php?q=x&r=find"),
        ('<form><input name="q" data-search-url="/find?term="></form>', "GET /find?term=x"),
        ('<form data-url="/find/{term}"><input name="q"></form>', "GET /find/x"),
        ('<form method="post" data-url="/find"><input name="q"></form>', "POST /find q=x"),
        ('<div data-url="/find?q="><input type="search"></div>', "GET /find?q=x"),
    ],
)
def test_an_address_for_a_script_is_tried_first_and_the_browser_last(html, expected):
    assert sent(html)[0] == expected
    assert recipes(page(html))[-1].box


def test_an_address_for_suggestions_is_no_action():
    assert sent('<form data-suggest-url="/hints" data-action="submit"><input name="q">') == [
        "GET /?q=x"
    ]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ('template="/s?q={searchTerms}&amp;i={startIndex}" indexOffset="0"/>', "/s?q=x&i=0"),
        ('template="/s?q={searchTerms}&amp;p={startPage?}" pageOffset="0"/>', "/s?q=x&p=0"),
        ('template="/s?q={searchTerms?}&amp;n={count?}&amp;l={language?}"/>', "/s?q=x&n=&l="),
        ('template="/s?q={os:searchTerms}&amp;n={count}" rel="self results"/>', "/s?q=x&n=20"),
        ('template="/s?q={searchTerms}&amp;n={other:count?}"/>', "/s?q=x&n="),
        ('template="/s?q={searchTerms}&amp;k={other:key}"/>', None),
        ('template="/s?a=1"><Param name="q" value="{searchTerms}"/></Url>', "/s?q=x&a=1"),
    ],
)
def test_opensearch_parameters(entry, expected):
    body = f"""<OpenSearchDescription xmlns:os="http://a9.com/-/spec/opensearch/1.1/"
    xmlns:other="urn:other"><Url type="text/html" {entry}</OpenSearchDescription>"""
    urls = [recipe.submission("x").url for recipe in opensearch_recipes(body.encode(), SITE)]
    assert urls == ([SITE + expected] if expected else [])


def test_a_route_may_lead_to_the_search():
    assert form_leads(page('<a href="#/search">Search</a>'))[0][1] == f"{SITE}/#/search"


@pytest.mark.parametrize(
    "controls",
    [
        '<input type="hidden" name="r" value="s"><input name="q" disabled>',
        '<fieldset disabled><input type="hidden" name="r" value="s"><input name="q"></fieldset>',
    ],
)
def test_a_box_that_a_script_enables_is_used(controls):
    form = f'<form action="/find">{controls}</form>'
    assert sent(f"{form}<script>wake()</script>") == ["GET /find?q=x&r=s"]
    assert sent(form) == []
