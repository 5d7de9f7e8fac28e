"""The store's tables, one module a topic. Times are Unix seconds.

A change here needs a new revision in `migrations/versions`; a test compares the two.
"""

import importlib
import pkgutil
from typing import Any

from sqlalchemy import JSON, Dialect, MetaData, TypeDecorator

from crawler.text.money import with_decimal_money, with_json_numbers

metadata = MetaData()


class RecordJSON(TypeDecorator[Any]):
    """JSON that holds records, offers or changes. Their money is read back as Decimal."""

    impl = JSON
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return with_json_numbers(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return _with_decimals(value)

    def coerce_compared_value(self, op: Any, value: Any) -> Any:
        return self.impl_instance.coerce_compared_value(op, value)


def _with_decimals(value: Any) -> Any:
    if isinstance(value, dict):
        return with_decimal_money({name: _with_decimals(one) for name, one in value.items()})
    return list(map(_with_decimals, value)) if isinstance(value, list) else value


def all_tables() -> MetaData:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return metadata
