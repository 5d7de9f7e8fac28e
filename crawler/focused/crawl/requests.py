"""Requests as JSON, and the key under which each counts as seen."""

from __future__ import annotations

import json
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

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


def request_to_json(request: Request, spider: Spider | None = None) -> dict[str, Any]:
    """The request as JSON data. Its callbacks must be the spider's, and its `meta` JSON."""
    data = request.to_dict(spider=spider)
    data["body"] = request.body.decode(_BYTES)
    data["headers"] = {
        name.decode(_BYTES): [value.decode(_BYTES) for value in values]
        for name, values in request.headers.items()
    }
    # Now, not when the batch commits: a bad value then fails one request and not the store.
    return dict(json.loads(json.dumps(data)))


def request_from_json(data: Mapping[str, Any], spider: Spider | None = None) -> Request:
    """The request that `request_to_json` described, always as a plain `Request`."""
    headers = {
        name: [value.encode(_BYTES) for value in values] for name, values in data["headers"].items()
    }
    fields = {**data, "body": data["body"].encode(_BYTES), "headers": headers}
    fields.pop("_class", None)  # Scrapy would import whatever it names.
    return request_from_dict(fields, spider=spider)
