import pytest
from parsel import Selector

from crawler.store.database import Store
from tests.search.library import save_page, save_record
from tests.web.conftest import visiting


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
    assert {client.post(rule.rule, data=form).status_code for rule in changing} == {403}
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
        assert all(link.startswith(("/", "http://a.test/")) for link in links)


@pytest.mark.parametrize("path", ["/", "/missing", "/download/records.json"])
def test_every_answer_forbids_scripts_and_frames(client, path):
    with client.get(path) as response:
        policy = response.headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy)
    assert not any("script" in part or "unsafe" in part for part in policy)
