"""A SOCKS5 proxy on loopback, through which every connection of the browser passes the guard.

Chromium shows us no WebSocket of a worker, and it could resolve a name to another address than
the one that the guard has checked.
"""

from __future__ import annotations

import asyncio
from contextlib import closing, suppress
from ipaddress import ip_address

from scrapy.exceptions import CannotResolveHostError

from crawler.network.browser.chromium import Check
from crawler.network.errors import RequestError
from crawler.network.guard import resolve

_NO_LOGIN = b"\x05\x00"
_CONNECTED, _REFUSED = (bytes([5, status, 0, 1, 0, 0, 0, 0, 0, 0]) for status in (0, 5))
_IPV4, _NAME = 1, 3
_BYTES_PER_READ = 65536


class Relay:
    """Owns the listening socket, and the connections that it relays."""

    def __init__(self, check: Check) -> None:
        self._check = check
        self._connections: set[asyncio.Task[None]] = set()
        self._server: asyncio.Server | None = None
        self.url = ""

    async def start(self) -> None:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def close(self) -> None:
        if self._server:
            self._server.close()
        for connection in self._connections:
            connection.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._relay(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, ValueError):
            host, port = await _read_request(reader, writer)
            try:
                name = f"[{host}]" if ":" in host else host
                await self._check(f"{'https' if port == 443 else 'http'}://{name}:{port}", False)
                site_reader, site_writer = await asyncio.open_connection(await resolve(host), port)
            except (RequestError, CannotResolveHostError, OSError):
                writer.write(_REFUSED)
                return
            writer.write(_CONNECTED)
            await asyncio.gather(_copy(reader, site_writer), _copy(site_reader, writer))


async def _read_request(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> tuple[str, int]:
    """Answer the greeting, and return the host and the port that the browser asks for."""
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_LOGIN)
    *_, kind = await reader.readexactly(4)
    if kind == _NAME:
        (length,) = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode("ascii").strip("[]")
    else:
        host = str(ip_address(await reader.readexactly(4 if kind == _IPV4 else 16)))
    return host, int.from_bytes(await reader.readexactly(2))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(_BYTES_PER_READ):
            writer.write(data)
            await writer.drain()
