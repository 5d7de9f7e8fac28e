import re
import socket
from io import BytesIO

import pytest
from parsel import Selector

from crawler.store.database import Store
from crawler.web.guards import LARGEST_UPLOAD, Access
from tests.search.library import save_page, save_record
from tests.web.conftest import visiting
from tests.web.reading import send, texts


@pytest.fixture
def client(tmp_path):
    with visiting(tmp_path) as client:
        yield client


def token_of(client):
    return Selector(client.get("/profiles").text).css("[name=token]::attr(value)").get()


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("127.0.0.1:8700", 200),
        ("localhost:9", 200),
        ("rebound.test:8700", 400),
        ("127.0.0.1.rebound.test", 400),
        ("rebound.localhost", 400),
    ],
)
def test_only_the_loopback_names_are_answered(client, host, status):
    response = client.get("/profiles", headers={"Host": host})
    assert response.status_code == status
    assert ("token" in response.text) == (status == 200)


@pytest.mark.parametrize("token", [{}, {"token": ""}, {"token": "wröng"}])
def test_no_change_is_made_without_the_token(client, tmp_path, token):
    rules = client.application.url_map.iter_rules()
    changing = [rule for rule in rules if rule.methods - {"GET", "HEAD", "OPTIONS"}]
    form = {"name": "ada", "add": "http://a.test/", **token}
    paths = [re.sub(r"<int.*?>", "1", re.sub(r"<any.*?>", "watch", one.rule)) for one in changing]
    assert {client.post(path, data=form).status_code for path in paths} == {403}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("back", "location"),
    [
        ("/?q=a+b#result-2", "/?q=a+b#result-2"),
        *((other, "/") for other in ("//a.test", "/\\a.test", "/\t/a.test", "http://a.test", "")),
    ],
)
def test_a_change_leads_back_to_this_site_only(client, back, location):
    response = client.post("/profiles", data={"token": token_of(client), "name": "a", "back": back})
    assert (response.status_code, response.location) == (303, location)


def test_making_a_profile_again_does_not_wipe_it(client):
    form = {"token": token_of(client), "name": "ada", "new": "yes"}
    client.post("/profiles", data=form | {"profession": "glassblower"})
    assert client.post("/profiles", data=form | {"profession": ""}).status_code == 400
    assert "glassblower" in client.get("/profiles").text


@pytest.mark.parametrize("url", ["javascript:alert(1)", " JavaScript:alert(1)//http://", "data:,x"])
def test_only_web_addresses_become_links(client, tmp_path, url):
    with Store(tmp_path / ".wrapsmith") as store:
        save_page(store, "Yeast", "Yeast", url=url)
        save_record(store, "a.test", "k", subject="by-name", name="Yeast", cover=url)
    for path in ("/?q=yeast", "/record?subject=by-name&key=k", "/records"):
        response = client.get(path)
        assert url in response.text
        links = Selector(response.text).css("::attr(href)").getall()
        assert all(link.startswith(("/", "#", "http://a.test/")) for link in links)


@pytest.mark.parametrize("path", ["/", "/missing", "/download/records.json"])
def test_every_answer_forbids_frames_and_all_scripts_but_our_file(client, path):
    with client.get(path) as response:
        policy = response.headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "frame-ancestors 'none'", "script-src 'self'"} <= set(policy)
    assert not any("unsafe" in part for part in policy)


@pytest.mark.parametrize("option", [("--host", "0.0.0.0"), ("--allow-host", "shop.test")])
def test_other_machines_are_let_in_only_with_a_password(wrapsmith, option):
    assert "WRAPSMITH_PASSWORD" in wrapsmith("serve", "--port", 0, *option, status=2).stderr


def test_a_password_guards_every_answer_and_cannot_be_guessed_at_speed(tmp_path):
    with visiting(tmp_path, access=Access(password="sésame")) as client:
        for path in ("/", "/download/records.csv", "/page.js", "/missing"):
            refusal = client.get(path)
            assert refusal.status_code == 401
            assert refusal.headers["WWW-Authenticate"].startswith("Basic")
            assert "token" not in refusal.text
        assert client.get("/", auth=("anyone", "sésame")).status_code == 200
        guesses = [client.get("/", auth=("", str(n))).status_code for n in range(11)]
        assert guesses == [401] * 10 + [429]
        assert client.get("/", auth=("", "sésame")).status_code == 429


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((name, 200) for name in ("192.0.2.7:8700", "[::1]:1", "Till.test", socket.gethostname())),
        *((name, 400) for name in ("rebound.test", "till.test.rebound.test", "")),
    ],
)
def test_with_a_password_the_host_is_still_checked(tmp_path, host, status):
    with visiting(tmp_path, access=Access(password="p", names=["till.test"])) as client:
        assert client.get("/", auth=("", "p"), headers={"Host": host}).status_code == status


@pytest.mark.parametrize("excess", [1, 1_000_000])
@pytest.mark.parametrize("field", ["file", "text"])
def test_a_list_past_the_limit_is_refused_and_not_kept(client, tmp_path, field, excess):
    content = "9" * (LARGEST_UPLOAD + excess)
    given = (BytesIO(content.encode()), "big.csv") if field == "file" else content
    refusal = send(client, "/start/lookup", status=413, **{field: given})
    assert "limit of 10 MB" in texts(refusal, ".empty p")[0]
    assert not (tmp_path / ".wrapsmith/lists").exists()


@pytest.mark.parametrize("path", ["/start/lookup", "/start/watch", "/start/catalogue"])
@pytest.mark.parametrize("address", ["file://{}", "{}", "Mine = {}", "ftp://a.test", "data:,x"])
def test_a_shop_is_an_http_address_and_never_a_file(client, tmp_path, path, address):
    (file := tmp_path / "shops.txt").write_text("http://127.0.0.1:9/private")
    if "catalogue" not in path:
        path = send(client, path, text="9781916993174")
    refusal = send(client, path, status=400, name="w", event="drop", shops=address.format(file))
    assert re.search("only http and https|not a web address", texts(refusal, ".problem")[0])
    assert not (tmp_path / ".wrapsmith/logs").exists()


def test_an_upload_cannot_choose_its_place_nor_a_pasted_text_name_a_file(client, tmp_path):
    send(client, "/start/lookup", file=(BytesIO(b"9781800000001"), "../../.x/../own.txt"))
    [kept] = tmp_path.rglob("own.txt")
    assert kept.parent.parent == tmp_path / ".wrapsmith/lists"
    assert "9781800000001" not in send(client, "/start/lookup", 400, text=str(kept)).get()
