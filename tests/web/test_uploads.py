"""Lists whose addresses decide what the second step asks for."""

from crawler.web.launcher import Launcher
from tests.web.conftest import visiting
from tests.web.reading import page, send, texts

RIVALS = "Product,Selling price,Tern,Quill\nMug,4.50,https://tern.test/1,https://quill.test/1"


def test_a_sheet_of_rivals_pages_needs_no_other_shop(tmp_path, monkeypatch):
    crawls = []
    monkeypatch.setattr(Launcher, "crawl", lambda _, *call: crawls.append(call) or "web-1")
    with visiting(tmp_path) as client:
        step = send(client, "/start/watch", text=RIVALS)
        found = page(client, step)
        assert texts(found, "th .badge") == ["Title", "My price", "Rival's page", "Rival's page"]
        assert '"Selling price" as price' in texts(found, "main")[0]
        send(client, step, name="Ours", mine="Selling price", event="drop")
        send(client, send(client, "/start/lookup", text=RIVALS))
    assert [(spider, list(arguments)) for spider, arguments in crawls[1:]] == [
        ("products", ["codes"])
    ]


def test_names_beside_one_column_of_addresses_are_pages_to_read(tmp_path):
    with visiting(tmp_path) as client:
        found = page(client, send(client, "/start/lookup", text="Name,URL\nMug,https://a.test/1"))
    assert texts(found, "th .badge") == ["Title", "Page to read"]
