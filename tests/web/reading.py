"""Reading pages and sending their forms, for tests that need no browser."""

import time

from parsel import Selector


def page(client, path, status=200):
    response = client.get(path)
    assert response.status_code == status, path
    return Selector(response.text)


def texts(found, css):
    return [" ".join(one.xpath("string()").get().split()) for one in found.css(css)]


def rows(found):
    return [texts(row, "td") for row in found.css("tbody tr")]


def send(client, path, status=303, **fields):
    """Where the form leads or, if it is refused, the page that says why."""
    token = page(client, "/profiles").css("[name=token]::attr(value)").get()
    form = {"token": token, **fields}
    response = client.post(path, data=form, content_type="multipart/form-data")
    assert response.status_code == status, texts(Selector(response.text), "main")
    return response.location if status == 303 else Selector(response.text)


def submit(client, found, button, status=303, **typed):
    """Press the first button with this text, with its form's fields as the page has them."""
    pressed = found.xpath("//form//button[normalize-space()=$text]", text=button)[0]
    form, fields = pressed.xpath("ancestor::form")[0], {}
    shown = form.css("input[name]:not([type=checkbox]), input[checked]")
    for one in (*shown, *pressed.xpath("self::*[@name]")):
        fields.setdefault(one.attrib["name"], []).append(one.attrib.get("value", ""))
    for one in form.css("textarea"):
        fields[one.attrib["name"]] = one.css("::text").get("")
    for one in form.css("select"):
        fields[one.attrib["name"]] = (one.css("[selected]") or one.css("option")).attrib["value"]
    answer = send(client, form.attrib["action"], status, **fields | typed)
    return settled(client, answer.partition("#")[0]) if status == 303 else answer


def settled(client, path):
    """The page, once it follows no crawl."""
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        response = client.get(path, follow_redirects=True)
        assert response.status_code == 200, path
        if "data-live" not in response.text:
            return Selector(response.text)
        time.sleep(0.3)
    raise TimeoutError(path)


def link(found, text):
    return found.xpath("//main//a[normalize-space()=$text]/@href", text=text).get()


def notice(found):
    return texts(found, ".notice > span")[0]
