"""What the store keeps of a response, for a later visit."""

import time

from scrapy.http import Response

from crawler.store.records import FetchInfo


def fetch_info(response: Response) -> FetchInfo:
    etag, modified = (response.headers.get(name) for name in (b"ETag", b"Last-Modified"))
    return FetchInfo(
        time.time(),
        len(response.body),
        etag.decode("latin-1") if etag else None,
        modified.decode("latin-1") if modified else None,
    )
