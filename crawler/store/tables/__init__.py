"""The store's tables, one module a topic. Times are Unix seconds.

A change here needs a new revision in `migrations/versions`; a test compares the two.
"""

import importlib
import pkgutil

from sqlalchemy import MetaData

metadata = MetaData()


def all_tables() -> MetaData:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return metadata
