"""The Scrapy add-on that installs the components which a run needs."""

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object


class Addon:
    """Adds REQUIRED_COMPONENTS to the user's pipelines and extensions.

    A component that the user has given another place, or switched off, stays so.
    """

    @classmethod
    def enable(cls, settings: BaseSettings) -> None:
        """Add it to ADDONS. As a default there, `-s ADDONS=...` would replace it."""
        settings.setdefault_in_component_priority_dict("ADDONS", cls, 0)

    def update_settings(self, settings: BaseSettings) -> None:
        for name, components in settings.getdict("REQUIRED_COMPONENTS").items():
            for path, order in components.items():
                settings.setdefault_in_component_priority_dict(name, load_object(path), order)
