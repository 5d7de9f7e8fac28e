"""Requests as JSON for scrapy-redis, whose default, pickle, would run what anyone put in Redis."""

import json
from typing import Any

from crawler.lookup.key_lookup import KeyLookup

_BYTES = "latin-1"


def dumps(request: dict[str, Any]) -> str:
    headers = {
        name.decode(_BYTES): [value.decode(_BYTES) for value in values]
        for name, values in request["headers"].items()
    }
    meta = request["meta"] | {"hunt": request["meta"]["hunt"].to_json()}
    body = request["body"].decode(_BYTES)
    return json.dumps(request | {"headers": headers, "body": body, "meta": meta})


def loads(text: bytes) -> dict[str, Any]:
    request: dict[str, Any] = json.loads(text)
    request.pop("_class", None)  # Scrapy would import whatever it names.
    headers = {
        name: [value.encode(_BYTES) for value in values]
        for name, values in request["headers"].items()
    }
    meta = request["meta"] | {"hunt": KeyLookup.from_json(request["meta"]["hunt"])}
    return request | {"headers": headers, "body": request["body"].encode(_BYTES), "meta": meta}
