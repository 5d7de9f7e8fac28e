"""`python -m crawler`, which a child process runs: `scrapy` with our settings, in any folder."""

import os
import sys

from crawler.engine.child_process import (
    CHILD_FLAG,
    SETTINGS_VARIABLE,
    our_settings_module,
    run_as_child,
)

if __name__ == "__main__":
    if sys.argv[1:2] == [CHILD_FLAG]:
        run_as_child()
    else:
        from scrapy.cmdline import execute

        os.environ.setdefault(SETTINGS_VARIABLE, our_settings_module())
        execute()
