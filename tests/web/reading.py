"""Reading pages and sending their forms, for tests that need no browser."""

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
