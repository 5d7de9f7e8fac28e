"""Indexing a long list must not hold up the downloads."""

import asyncio

from crawler.lookup.choice import ShopMatcher


def test_other_work_goes_on_while_a_long_list_is_indexed():
    items = [{"title": f"Trail stove TS-{number} with a case"} for number in range(10_000)]
    shop = ShopMatcher(lambda: items)

    async def turns_while_loading():
        loading, turns = asyncio.create_task(shop.load()), 0
        while not loading.done():
            await asyncio.sleep(0.001)
            turns += 1
        await loading
        return turns

    assert asyncio.run(turns_while_loading()) > 10
