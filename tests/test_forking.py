"""The tests' own processes behave as those of `subprocess` do."""

import os
import signal
import subprocess
import sys

import pytest

from tests.conftest import PROJECT
from tests.forking import ForkedProcess

TELLS = """
import atexit, os, sys
atexit.register(print, "ended", file=sys.stderr)
print(os.getcwd(), os.environ["WORD"], sys.argv, sys.stdout.seekable(), "é" * 100_000)
sys.exit(7)
"""
SLEEPS = "import time; print('ready', flush=True); time.sleep(60)"


def test_a_fork_does_what_a_new_interpreter_does(tmp_path):
    (tmp_path / "tells.py").write_text(TELLS)
    options = {"cwd": tmp_path, "env": os.environ | {"WORD": "own"}}
    call = ["tells", "a b"]
    cold = subprocess.run([sys.executable, "-m", *call], capture_output=True, text=True, **options)
    with ForkedProcess(*call, **options) as process:
        assert process.communicate(60) == (cold.stdout, cold.stderr)
    assert process.returncode == cold.returncode == 7


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_it(tmp_path, number):
    (tmp_path / "sleeps.py").write_text(SLEEPS)
    with ForkedProcess("sleeps", cwd=tmp_path) as process:
        assert (process.stdout.readline(), process.poll()) == ("ready\n", None)
        process.send_signal(number)
        assert process.wait(30) == -number


def test_a_killed_test_leaves_no_process(tmp_path):
    (tmp_path / "sleeps.py").write_text(
        "import fcntl; fcntl.flock(held := open('lock', 'w'), fcntl.LOCK_EX); " + SLEEPS
    )
    dies = (
        "import os, sys; from tests.forking import ForkedProcess;"
        "print(ForkedProcess('sleeps', cwd=sys.argv[1]).stdout.readline(), flush=True); os._exit(0)"
    )
    assert b"ready" in subprocess.check_output([sys.executable, "-c", dies, tmp_path], cwd=PROJECT)
    takes = "import fcntl; fcntl.flock(open('lock', 'w'), fcntl.LOCK_EX)"
    subprocess.run([sys.executable, "-c", takes], cwd=tmp_path, timeout=20, check=True)
