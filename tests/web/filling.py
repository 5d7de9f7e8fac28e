"""Sending a page's form as a browser would, with what it shows in its fields."""

from tests.web.reading import send


def values_of(form):
    values = {}
    for name, value in form.root.form_values():
        values.setdefault(name, []).append(value)
    return values


def send_form(client, found, status=303, **changes):
    """Send the page's first form that posts, with some fields changed."""
    form = found.css("main form[method=post]")[0]
    return send(client, form.attrib["action"], status, **values_of(form) | changes)
