"""`python -m crawler`, which a child process runs: `wrapsmith` with our settings, in any folder."""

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
        from crawler.io.command_line import run_command_line

        os.environ.setdefault(SETTINGS_VARIABLE, our_settings_module())
        run_command_line()
