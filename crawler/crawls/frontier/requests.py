"""Requests as JSON, and the key under which each counts as seen."""

from __future__ import annotations

import json
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from scrapy import Request, Spider

from crawler.documents.urls import canonical_url

# Bytes survive a round trip through this encoding.
_BYTES = "latin-1"


def request_key(request: Request) -> str:
    """The canonical URL, unless the request posts, or names a key of its own in `frontier_key`."""
    if key := request.meta.get("frontier_key"):
        return str(key)
    url = canonical_url(request.url)
    if request.method == "GET":
        return url
    return f"{url} {request.method} {blake2b(request.body, digest_size=12).hexdigest()}"


def request_to_json(request: Request) -> dict[str, Any]:
    """Callbacks must be methods of the spider, and `meta` and `cb_kwargs` must be JSON."""
    data = {
        "callback": request.callback and request.callback.__name__,
        "errback": request.errback and request.errback.__name__,
        "method": request.method,
        "body": request.body.decode(_BYTES),
        "headers": {
            name.decode(_BYTES): [value.decode(_BYTES) for value in values]
            for name, values in request.headers.items()
        },
        "encoding": request.encoding,
        "cookies": request.cookies,
        "meta": request.meta,
        "cb_kwargs": request.cb_kwargs,
        "priority": request.priority,
    }
    # Now, not when the batch commits: a bad value then fails one request and not the store.
    return dict(json.loads(json.dumps(data)))


def request_from_json(url: str, data: Mapping[str, Any], spider: Spider) -> Request:
    methods = {name: data[name] and getattr(spider, data[name]) for name in ("callback", "errback")}
    headers = {
        name: [value.encode(_BYTES) for value in values] for name, values in data["headers"].items()
    }
    raw = {"body": data["body"].encode(_BYTES), "headers": headers}
    return Request(url, **{**data, **methods, **raw})
