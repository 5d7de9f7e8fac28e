"""How to search one site: learned once, saved as JSON, and turned into a request per query.

Where the address of an item's page follows from its key, the recipe has that template too.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import sha1
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from ada_url import check_url
from lxml import etree

from crawler.documents.page import Page
from crawler.documents.urls import origin_of
from crawler.errors import InputError
from crawler.navigation.forms.controls import Fields, is_token, sent_values, type_of
from crawler.navigation.forms.search_forms import SearchForm, search_forms

FORMAT = 1
QUERY = "{query}"
# What a browser does with a letter that the page's charset lacks.
_UNENCODABLE = "xmlcharrefreplace"
_TEXTS = ("url", "method", "encoding", "spelling")
_OPTIONAL_TEXTS = ("field", "form_page", "box", "detail_url")
_FLAGS = ("multipart", "needs_session", "render")

_AGREEING = 3
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_ADDRESS = re.compile(r"(\w+://[^/?#]*)([^#]*)")


class Submission(NamedTuple):
    url: str
    method: str
    body: bytes
    headers: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    method: str = "GET"
    # A form's action, or a template that holds `{query}`.
    url: str
    field: str | None = None
    fields: Fields = ()
    encoding: str = "utf-8"
    multipart: bool = False
    form_page: str | None = None
    # The fields hold a token, so each run must fetch `form_page` and call `refreshed`.
    needs_session: bool = False
    # XPath of a box on `form_page` that only a browser can use.
    box: str | None = None
    spelling: str = "plain"
    detail_url: str | None = None
    render: bool = False

    @classmethod
    def from_template(cls, url: str) -> Recipe:
        url = url.strip().replace("%7Bquery%7D", QUERY).replace("%7bquery%7d", QUERY)
        if QUERY not in url or not _is_address(url):
            raise InputError(
                f"The search URL {url!r} must be an http(s) address with {QUERY} after the host, "
                f"such as https://shop.example/search?q={QUERY}."
            )
        return cls(url=url)

    def submission(self, query: str) -> Submission:
        """Return the request for `query`. With a `box`, that is the page to type it into."""
        url = self.url.replace(QUERY, quote(query, "", self.encoding, _UNENCODABLE))
        pairs = [(self.field, query), *self.fields] if self.field else list(self.fields)
        if self.box or (self.method == "GET" and not pairs):
            return Submission(url, "GET", b"", {})
        encoded = urlencode(pairs, encoding=self.encoding, errors=_UNENCODABLE)
        url = url.partition("#")[0]
        if self.method == "GET":
            # A form replaces the query string of its action; a template keeps its own.
            path, _, own = url.partition("?")
            kept = f"{own}&" if own and QUERY in self.url else ""
            return Submission(f"{path}?{kept}{encoded}", "GET", b"", {})
        body, content_type = encoded.encode(), "application/x-www-form-urlencoded"
        if self.multipart:
            body, content_type = _multipart(pairs, self.encoding, sha1(body).hexdigest())
        headers = {"Content-Type": content_type}
        if self.form_page:
            headers["Referer"] = self.form_page  # CSRF checks ask for it.
        return Submission(url, "POST", body, headers)

    def refreshed(self, page: Page) -> Recipe | None:
        """This recipe with the tokens that `page` gives today; None if its form is gone."""
        if self.field is None:
            return self
        if (form := self._form_on(page)) is None:
            return None
        hidden = (control for control in form.controls if type_of(control) == "hidden")
        tokens = [pair for control in hidden for pair in sent_values(control) if is_token(*pair)]
        renewed = dict(tokens)
        kept = [pair for pair in self.fields if pair[0] not in renewed and not is_token(*pair)]
        return replace(self, url=form.action, fields=(*kept, *tokens))

    def _form_on(self, page: Page) -> SearchForm | None:
        forms = [
            form
            for form in search_forms(page)
            if form.action
            and form.method == self.method
            and any(control.get("name") == self.field for control in form.controls)
        ]
        return max(forms, key=lambda form: _path(form.action) == _path(self.url), default=None)

    def to_json(self) -> str:
        grouped: dict[str, list[str]] = {}
        for name, value in self.fields:
            grouped.setdefault(name, []).append(value)
        fields = {name: each[0] if len(each) == 1 else each for name, each in grouped.items()}
        saved = {"format": FORMAT, **asdict(self), "fields": fields}
        return json.dumps(saved, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Recipe:
        try:
            recipe = cls(**_arguments(json.loads(text.removeprefix("\ufeff"))))
            recipe._check()
        except json.JSONDecodeError as error:
            raise InputError(
                f"The search recipe is not valid JSON (line {error.lineno}: {error.msg})."
            ) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"The search recipe cannot be used: {error}.") from None
        return recipe

    def _check(self) -> None:
        if self.method not in ("GET", "POST"):
            raise ValueError('"method" must be GET or POST')
        for name in ("url", "form_page", "detail_url"):
            if (url := getattr(self, name)) is not None and not _is_address(url):
                raise ValueError(f'"{name}" must be an http(s) address')
        if not (self.field or self.box or QUERY in self.url):
            raise ValueError(f'it needs a "field", a "box" or {QUERY} in its "url"')
        if self.needs_session and not self.form_page:
            raise ValueError('"needs_session" needs a "form_page"')
        try:
            "".encode(self.encoding, _UNENCODABLE)
            etree.XPath(self.box or ".")
        except (LookupError, UnicodeError):
            raise ValueError(f"the encoding {self.encoding!r} is unknown") from None
        except etree.XPathError:
            raise ValueError('"box" is not valid XPath') from None


def _is_address(url: str) -> bool:
    web = url.lower().startswith(("http://", "https://")) and check_url(url)
    return web and "{" not in origin_of(url).partition("?")[0]


def _path(url: str) -> str:
    return url.partition("?")[0].partition(";")[0]


def _arguments(saved: Any) -> dict[str, Any]:
    if not isinstance(saved, dict) or saved.pop("format", None) != FORMAT:
        raise ValueError(f'it must be an object with "format": {FORMAT}')
    fields = _pairs(saved.pop("fields", {}))
    for name, value in {"url": None, **saved}.items():
        if name in _FLAGS:
            if not isinstance(value, bool):
                raise ValueError(f'"{name}" must be true or false')
        elif name not in _TEXTS + _OPTIONAL_TEXTS:
            raise ValueError(f"it has the unknown key {name!r}")
        elif not isinstance(value, str) and (value is not None or name in _TEXTS):
            raise ValueError(f'"{name}" must be given as text')
    return {**saved, "method": saved.get("method", "GET").upper(), "fields": fields}


def _pairs(fields: Any) -> Fields:
    if not isinstance(fields, dict):
        raise ValueError('"fields" must be an object of names and values')
    pairs = tuple(
        (name, value)
        for name, values in fields.items()
        for value in (values if isinstance(values, list) else [values])
    )
    if not all(isinstance(value, str) for _, value in pairs):
        raise ValueError('the values in "fields" must be text, in quotes')
    return pairs


def _multipart(pairs: list[tuple[str, str]], encoding: str, boundary: str) -> tuple[bytes, str]:
    escapes = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
    parts = "".join(
        f'--{boundary}\r\nContent-Disposition: form-data; name="{name.translate(escapes)}"'
        f"\r\n\r\n{value}\r\n"
        for name, value in pairs
    )
    body = f"{parts}--{boundary}--\r\n".encode(encoding, _UNENCODABLE)
    return body, f"multipart/form-data; boundary={boundary}"


def learn_detail_url(found: Sequence[tuple[Mapping[str, str], str]]) -> str | None:
    """Return a template such as `https://shop.example/book/{isbn13}`, from (spellings, URL) pairs.

    Three different pages must agree, and they must be most of those seen, or misses would cost
    more requests than hits save. URLs that also hold a slug never agree.
    """
    pages: defaultdict[str, set[str]] = defaultdict(set)
    for spellings, url in found:
        for template in _templates(spellings, url):
            pages[template].add(url)
    best = max(pages, key=lambda template: len(pages[template]), default=None)
    if best is None or len(pages[best]) < _AGREEING:
        return None
    return best if 2 * len(pages[best]) > len({url for _, url in found}) else None


def detail_url(template: str, spellings: Mapping[str, str]) -> str | None:
    """Return the template filled in; None if the key has no such spelling."""
    if not all(spellings.get(name, "").strip(".") for name in _PLACEHOLDER.findall(template)):
        return None
    return _PLACEHOLDER.sub(lambda name: quote(spellings[name[1]], safe=""), template)


def _templates(spellings: Mapping[str, str], url: str) -> Iterator[str]:
    if not (address := _ADDRESS.match(url)):
        return
    origin, rest = address[1], address[2].replace("{", "%7B").replace("}", "%7D")
    for name, spelling in spellings.items():
        parts = re.split(rf"(?<!\d){re.escape(quote(spelling, safe=''))}(?!\d)", rest)
        if spelling and len(parts) > 1:
            yield origin + f"{{{name}}}".join(parts)
