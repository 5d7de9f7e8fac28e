"""Starts `python -m module` without the second that its imports take.

Each command is a real process, with its own folder, environment, pipes, signals and exit status.
It is a fork of `tests.fork_server`, so it shares that server's imports and hash seed, and has no
standard input. A test about any of those needs `subprocess`.
"""

import atexit
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def _server():
    ours, theirs = socket.socketpair()
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-m", "tests.fork_server"],
            cwd=Path(__file__).parent.parent,
            stdin=theirs,
            stdout=subprocess.PIPE,  # So that `sys.stdout` is set up for a pipe, as in a command.
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    atexit.register(server.wait)
    atexit.register(ours.close)
    return server, ours


class ForkedProcess:
    """The part of `subprocess.Popen` that tests use, with both outputs piped as text."""

    def __init__(self, module, *arguments, cwd, env=None):
        self._line, theirs = socket.socketpair()
        (stdout, their_stdout), (stderr, their_stderr) = os.pipe(), os.pipe()
        self.stdout, self.stderr = os.fdopen(stdout), os.fdopen(stderr)
        self._server, requests = _server()
        given = [theirs.detach(), their_stdout, their_stderr]
        command = {
            "module": module,
            "arguments": list(map(str, arguments)),
            "cwd": str(cwd),
            "env": dict(os.environ if env is None else env),
        }
        with suppress(ConnectionError):  # `wait` tells why the server has ended.
            socket.send_fds(requests, [b"!"], given)
        for descriptor in given:
            os.close(descriptor)
        self._send(command)
        self._threads = ThreadPoolExecutor(3)
        self._status = self._threads.submit(self._read_status)
        self._outputs = []

    def _send(self, message):
        with suppress(ConnectionError):  # The process has ended.
            self._line.sendall(f"{json.dumps(message)}\n".encode())

    def _read_status(self):
        with suppress(ConnectionError):
            if status := self._line.recv(16):
                return int(status)
        self._server.wait(10)
        raise RuntimeError(f"The fork server has ended.\n{self._server.stderr.read().decode()}")

    @property
    def returncode(self):
        return self._status.result() if self._status.done() else None

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        return self._status.result(timeout)

    def communicate(self, timeout=None):
        pipes = (self.stdout, self.stderr)
        self._outputs = self._outputs or [self._threads.submit(pipe.read) for pipe in pipes]
        self.wait(timeout)
        return tuple(output.result(timeout) for output in self._outputs)

    def send_signal(self, number):
        if not self._status.done():
            self._send(int(number))

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, error, *details):
        if error:
            self.kill()
        with self._line, self.stdout, self.stderr, self._threads:
            try:
                self.communicate(180)
            finally:
                self.kill()
