"""When each site may next be asked. The SITE_TURNS setting names the class."""

from time import time


class LocalRateLimit:
    """The turns of one process. A replacement may have a `from_crawler`, and must answer fast."""

    def __init__(self) -> None:
        self._next: dict[str, float] = {}

    def reserve(self, site: str, gap: float) -> float:
        """Take the turn, put the next `gap` seconds on and return 0; or the seconds to wait."""
        now = time()
        if (wait := self.ready_at(site) - now) > 0:
            return wait
        self._next[site] = now + gap
        return 0

    def pause(self, site: str, seconds: float) -> None:
        """Give no turn for at least this long."""
        self._next[site] = max(self.ready_at(site), time() + seconds)

    def ready_at(self, site: str) -> float:
        """The Unix time of the next turn."""
        return self._next.get(site, 0)
