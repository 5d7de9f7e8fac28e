"""The rank of a site that the crawl has not visited. Only the order of ranks matters."""

START_RANK = 100.0
HUB_RANK = 1.0
# What one keyword in a link's anchor earns, or a bare link on a page that fits the topic well.
PROMISING = 0.25

_PAGE_WEIGHT = 0.4
_PER_GOOD_NEIGHBOUR = 0.03
_MOST_NEIGHBOURS = 4


def site_rank(link_promise: float, page_score: float) -> float:
    return link_promise + _PAGE_WEIGHT * page_score


def cocited_gain(good_neighbours: int) -> float:
    """The rank that a site gains from being listed beside this many good ones."""
    return _PER_GOOD_NEIGHBOUR * min(good_neighbours, _MOST_NEIGHBOURS)
