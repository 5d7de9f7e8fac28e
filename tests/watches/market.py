"""Shops that sell out, and a receiver that keeps what it is sent."""

import json

from tests.serving import Reply
from tests.shops import Shop, table_design


def with_stock(design):
    def page(one):
        stock = "Out of stock" if one.get("sold_out") else "In stock"
        return design(one) + f'<p class="stock">{stock}</p>'

    return page


def stocked_shop(size, **habits):
    return Shop(size=size, design=with_stock(table_design), **habits)


class Receiver:
    def __init__(self):
        self.messages = []
        self.is_down = False

    def __call__(self, asked):
        if self.is_down:
            return Reply(status=503)
        self.messages.append(json.loads(asked.body))
        return "ok"
