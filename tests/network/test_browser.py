import base64
import re
from types import SimpleNamespace

import pytest

from tests.conftest import require_program
from tests.network.crawling import crawl, step, steps_for
from tests.serving import Reply, free_port, redirect, serving

RENDER = {"render": True}
ONLY_LOOPBACK = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# Never requested. Naming it makes the crawl one that started on a public site.
PUBLIC = "http://1.2.3.4/"
SHOW = "const show = (text) => document.querySelector('p').innerHTML = `<b>${text}</b>`;"


def scripted(script, html=""):
    return f"<body>{html}<p></p><script>{SHOW}{script}</script>"


PAGES = {
    "/robots.txt": "User-agent: *\nDisallow: /private",
    "/data": "from the server",
    "/fetch": scripted("fetch('/data').then((reply) => reply.text()).then(show)"),
    "/timer": scripted("setTimeout(() => show('late'), 700)"),
    "/ticker": scripted("setInterval(() => show('tick'), 20)"),
    "/moves": scripted("location = '/fetch'"),
    "/heavy": "<style>@font-face {font-family: f; src: url(/a.woff)} * {font-family: f}</style>"
    "<img src=/a.png><video src=/a.mp4 autoplay></video>light",
    "/cyrillic": Reply(
        "<p>Книга".encode("cp1251"), headers={"Content-Type": "text/html; charset=windows-1251"}
    ),
    "/enter": scripted(
        "q.onkeydown = (event) => { if (event.key == 'Enter') location = '/echo?q=' + q.value }",
        "<div hidden><input id=q></div>",
    ),
    "/button": scripted(
        "",
        "<div><input id=q><button onclick=\"show('bought')\">Add to basket</button>"
        "<button onclick=\"show('results for ' + q.value)\">Go</button></div>",
    ),
    "/to-private": "<form action=/private><input id=q name=q></form>",
    "/limited": Reply("{}", 429),
    "/starved": scripted("fetch('/limited')"),
    "/gone": Reply(status=404),
    "/file": Reply(b"PK\3\4", headers={"Content-Type": "application/zip"}),
    "/plain-sets": Reply("set", headers={"Set-Cookie": "plain=1"}),
    "/script-sets": scripted("show(document.cookie); document.cookie = 'script=2'"),
}


def typing(text, box="//input[@id='q']"):
    return RENDER | {"type_into": {"box": box, "text": text}}


def shop(other):
    def answer(asked):
        if asked.path == "/echo":
            return f"{asked.method} {asked.fields()} {asked.headers['Content-Type']}"
        if asked.path == "/cookies":
            return asked.headers["Cookie"]
        if asked.path in ("/away", "/script-away"):
            return redirect(f"{other.url}/redirected")
        if asked.path == "/reaches-out":
            return scripted(
                f"fetch('{other.url}/fetch'); open('{other.url}/pop-up');"
                f"new WebSocket('ws://{other.name}/socket');"
                f"new Worker(URL.createObjectURL(new Blob([`fetch('{other.url}/worker')`])));"
                "setTimeout(() => show('done'), 500)",
                f"<iframe src={other.url}/frame></iframe><script src=/script-away></script>",
            )
        return PAGES.get(asked.path)

    return answer


@pytest.fixture(scope="module")
def chromium():
    return require_program("chromium", "chromium")


@pytest.fixture(scope="module")
def run(chromium, tmp_path_factory):
    cookies = tmp_path_factory.mktemp("login") / "cookies.txt"
    net_log = cookies.with_name("net-log.json")
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tme\n")
    with serving(lambda asked: "secret") as other, serving(shop(other)) as site:
        rendered = "/fetch /timer /ticker /moves /heavy /cyrillic /gone /file /away /reaches-out"
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        read = step("read", f"{site.url}/cookies")
        write = step("write", f"{site.url}/script-sets", meta=RENDER, then=read)
        steps = [
            *steps_for(site, *rendered.split(), meta=RENDER),
            *steps_for(site, "/enter", "/button", "/to-private", meta=typing("dune")),
            step("/starved", f"{site.url}/starved", meta=RENDER | {"dont_retry": True}),
            step("no box", f"{site.url}/data", meta=typing("dune")),
            step("post", f"{site.url}/echo", method="POST", body="q=1", headers=form, meta=RENDER),
            step("set", f"{site.url}/plain-sets", then=write),
        ]
        results = crawl(
            steps,
            named=[site.url, PUBLIC],
            CHROMIUM_ARGUMENTS=[*ONLY_LOOPBACK, f"--log-net-log={net_log}"],
            COOKIES_FILE=str(cookies),
            DOWNLOAD_TIMEOUT=90,
        )
        yield SimpleNamespace(results=results, site=site, other=other, net_log=net_log)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("/fetch", "from the server"),
        ("/timer", "late"),
        ("/ticker", "tick"),
        ("/moves", "from the server"),
        ("/cyrillic", "Книга"),
        ("/enter", "GET {'q': 'dune'} None"),
        ("/button", "Add to basket Go results for dune"),
        ("post", "POST {'q': '1'} application/x-www-form-urlencoded"),
    ],
)
def test_the_page_is_taken_when_it_is_drawn(run, name, text):
    assert run.results[name].get("text") == text, run.results[name]


def test_the_result_has_its_own_url_and_charset(run):
    assert run.results["/enter"]["url"] == f"{run.site.url}/echo?q=dune"
    assert run.results["/cyrillic"]["encoding"] == "cp1251"


@pytest.mark.parametrize(
    ("name", "outcome", "detail"),
    [
        ("/gone", "failed", "HTTP 404"),
        ("/file", "failed", "the address gives application/zip, not a page"),
        ("/to-private", "blocked", "robots.txt forbids this address"),
        ("/starved", "blocked", "HTTP 429"),
        ("no box", "failed", "the search box is not on the page"),
    ],
)
def test_failures(run, name, outcome, detail):
    assert run.results[name]["error"] == [outcome, detail, False]


def test_images_fonts_and_media_stay_on_the_server(run):
    assert run.results["/heavy"]["text"] == "light"
    assert not {"/a.png", "/a.woff", "/a.mp4", "/favicon.ico"} & set(run.site.paths)


def test_the_browser_names_itself_honestly(run):
    assert {asked.headers["User-Agent"].split("/")[0] for asked in run.site.asked} == {"wrapsmith"}


def test_the_browser_calls_no_host_of_its_own(run):
    hosts = set(
        re.findall(r'"(?:url|group_id)":"[^"]*?https?://([^/:"]+)', run.net_log.read_text())
    )
    assert hosts - {"off.invalid"} == {"127.0.0.1"}


def test_the_guard_binds_the_browser(run):
    assert run.results["/away"]["error"][:2] == [
        "blocked",
        f"{run.other.name} is a loopback address that you did not name",
    ]
    assert run.results["/reaches-out"]["text"] == "done"
    assert run.other.paths == []


def test_without_rules_for_names_the_relay_binds_even_a_workers_socket(chromium, serve):
    other = serve(lambda asked: "secret")
    worker = f"new WebSocket('ws://{other.name}/socket').onclose = () => postMessage(1)"
    start = f"new Worker(URL.createObjectURL(new Blob([`{worker}`])))"
    wait = "setTimeout(() => {}, 1500)"
    page = scripted(f"{start}.onmessage = () => show('closed'); {wait}")
    site = serve(lambda asked: page if asked.path == "/" else PAGES.get(asked.path))
    dead = free_port()
    steps = steps_for(site, "/", "/fetch", meta=RENDER)
    meta = RENDER | {"dont_retry": True, "dont_obey_robotstxt": True}
    steps.append(step("dead", f"http://localhost:{dead}/", meta=meta))
    results = crawl(
        steps, named=[site.url, f"http://localhost:{dead}", PUBLIC], DOWNLOAD_TIMEOUT=90
    )
    assert (results["/"]["text"], other.paths) == ("closed", [])
    assert results["/fetch"]["text"] == "from the server"
    assert "refused" in results["dead"]["error"][1]


def test_cookies_pass_between_the_file_plain_requests_and_the_browser(run):
    assert set(run.results["write"]["text"].split("; ")) == {"login=me", "plain=1"}
    assert set(run.results["read"]["text"].split("; ")) == {"login=me", "plain=1", "script=2"}


def test_a_hung_page_times_out_and_the_next_one_loads_through_the_proxy(chromium, serve):
    def answer(asked):
        if asked.headers["Proxy-Authorization"] != f"Basic {base64.b64encode(b'me:pw').decode()}":
            return Reply(status=407, headers={"Proxy-Authenticate": 'Basic realm="proxy"'})
        return scripted("while (true);") if asked.path == "/hangs" else PAGES.get(asked.path)

    proxy = serve(answer)
    after = step("after", "http://shop.test/fetch", meta=RENDER)
    results = crawl(
        [
            step(
                "hangs", "http://shop.test/hangs", meta=RENDER | {"download_timeout": 3}, then=after
            )
        ],
        environment={"http_proxy": f"http://me:pw@{proxy.name}"},
        CHROMIUM_ARGUMENTS=ONLY_LOOPBACK,
        BROWSER_PAGES=1,
        RETRY_TIMES=0,
    )
    too_long = "the site took too long to answer (through a proxy)"
    assert results["hangs"]["error"] == ["failed", too_long, False]
    assert results["after"]["text"] == "from the server"


def test_without_chromium_the_request_says_how_to_get_it(serve, tmp_path):
    site = serve(lambda asked: "plain")
    results = crawl(
        [step("rendered", site.url, meta=RENDER, then=step("plain", f"{site.url}/plain"))],
        environment={"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)},
    )
    outcome, detail, final = results["rendered"]["error"]
    assert (outcome, final) == ("failed", True)
    assert "playwright install chromium" in detail
    assert results["plain"]["text"] == "plain"


def test_on_windows_a_site_that_needs_the_browser_fails_with_advice(serve):
    """scrapy-playwright sets this option there."""
    site = serve(lambda asked: "fine")
    done = crawl([step("page", site.url, meta=RENDER)], _PLAYWRIGHT_THREADED_LOOP=True)
    assert "does not work on Windows: run this in WSL" in done["page"]["error"][1]
