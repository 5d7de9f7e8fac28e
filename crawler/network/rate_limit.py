"""When each site may next be asked. The SITE_TURNS setting names the class."""

from time import time


class LocalRateLimit:
    """Spaces the requests of one process. Owns the time of each site's next request.

    A replacement may have a `from_crawler`, and must answer fast.
    """

    def __init__(self) -> None:
        self._next: dict[str, float] = {}

    def reserve(self, site: str, gap: float) -> float:
        """Allow a request now and the next after `gap`, and return 0; or the seconds to wait."""
        now = time()
        if (wait := self.ready_at(site) - now) > 0:
            return wait
        self._next[site] = now + gap
        return 0

    def pause(self, site: str, seconds: float) -> None:
        """Allow no request for at least this long."""
        self._next[site] = max(self.ready_at(site), time() + seconds)

    def ready_at(self, site: str) -> float:
        """The Unix time from which the next request is allowed."""
        return self._next.get(site, 0)
