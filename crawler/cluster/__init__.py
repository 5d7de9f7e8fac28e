"""Several workers on one crawl, with Redis beside a PostgreSQL store.

The modules need a Redis client, so they are imported only if REDIS_URL is set.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy.settings import BaseSettings

from crawler.errors import InputError, missing_extra
from crawler.store.database import Store

if TYPE_CHECKING:
    from crawler.cluster.cluster import Cluster


def join_cluster(settings: BaseSettings, store: Store, job: str, *, shared: bool) -> Cluster | None:
    """Join the job's workers, or return None for a crawl that runs alone."""
    if not settings["REDIS_URL"]:
        return None
    if store.is_sqlite:
        raise InputError("Workers share a store, so REDIS_URL needs a PostgreSQL STORE_URL.")
    try:
        from crawler.cluster.cluster import Cluster
    except ImportError as error:
        raise missing_extra("REDIS_URL", "cluster") from error
    settings.set("SITE_RATE_LIMIT", "crawler.cluster.cluster.SharedRateLimit", "spider")
    return Cluster(settings, job, shared=shared)
