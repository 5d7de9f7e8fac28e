"""Serving the bundled shops for as long as the process lasts.

A port is part of a site's name. So the state folder lists the ports that the shop has had, and a
later run finds its rules and records there again.
"""

import atexit
from collections.abc import Container
from contextlib import ExitStack, suppress
from pathlib import Path

from crawler.demo.brands import BRANDS, THIMBLE_LANE, Brand
from crawler.demo.server import serving


def open_demo_shop(state_folder: Path, brand: Brand = THIMBLE_LANE) -> str:
    """The shop's URL."""
    earlier = _earlier_ports(state_folder, brand)
    for port in (*earlier, brand.usual_port):
        with suppress(OSError):
            url = _serve(port, brand)
            break
    else:
        url = _serve(0, brand)
    port = int(url.rpartition(":")[2])
    if port not in earlier:
        with suppress(OSError):  # The store says what is wrong with the folder.
            state_folder.mkdir(parents=True, exist_ok=True)
            with (state_folder / brand.ports_file).open("a") as file:
                print(port, file=file)
    return url


def reopen_demo_shops(state_folder: Path, sites: Container[str]) -> None:
    """Serve each shop under any of these names that it has had."""
    for brand in BRANDS:
        for port in _earlier_ports(state_folder, brand):
            if f"127.0.0.1:{port}" in sites:
                with suppress(OSError):  # Another crawl may be serving it.
                    _serve(port, brand)


def demo_sites(state_folder: Path) -> set[str]:
    """Every name that the bundled shops have had."""
    return {f"127.0.0.1:{port}" for one in BRANDS for port in _earlier_ports(state_folder, one)}


def _earlier_ports(state_folder: Path, brand: Brand) -> list[int]:
    try:
        ports = [int(word) for word in (state_folder / brand.ports_file).read_text().split()]
    except (OSError, ValueError):
        return []
    return [port for port in ports if 0 < port < 2**16]


def _serve(port: int, brand: Brand) -> str:
    shop = ExitStack()
    url = shop.enter_context(serving(port, brand))
    atexit.register(shop.close)
    return url
