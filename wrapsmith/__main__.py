"""The `wrapsmith` script. In a project with the add-on, it has that project's settings."""

import os
import sys

from wrapsmith._name_clash import hidden_by

_MODULE_VARIABLE = "SCRAPY_SETTINGS_MODULE"


def main() -> None:
    if sentence := hidden_by():
        sys.exit(f"Error: {sentence}")
    from scrapy.utils.project import get_project_settings

    from crawler.addon import DownloadTables, adopt_defaults
    from crawler.io.command_line import run_command_line
    from wrapsmith._addon import is_enabled

    named = os.environ.get(_MODULE_VARIABLE)
    try:
        settings = get_project_settings()
    except Exception:
        if named:
            raise
        settings = None  # Some other project's folder, whose settings do not load here.
    if not (settings and is_enabled(settings)) or {"-h", "--help"} & set(sys.argv):
        os.environ[_MODULE_VARIABLE] = named or "crawler.settings"
        run_command_line()
    else:
        if sys.argv[1:2] not in (["crawl"], ["list"]):  # These two find the add-on themselves.
            adopt_defaults(settings)
            DownloadTables().update_settings(settings)
            settings.set("COMMANDS_MODULE", "crawler.commands", "cmdline")
        run_command_line(settings)


if __name__ == "__main__":
    main()
