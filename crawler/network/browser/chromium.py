"""Finds and starts Chromium, with a check on every request that it makes."""

from __future__ import annotations

import logging
import shlex
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserType, CDPSession, Error
from scrapy.exceptions import CannotResolveHostError
from scrapy.settings import BaseSettings
from scrapy_playwright.handler import Config  # type: ignore[import-untyped]
from scrapy_playwright.provider import PlaywrightBrowserProvider  # type: ignore[import-untyped]

from crawler.network.errors import RequestError, SiteGivenUpError
from crawler.outcomes import Outcome

logger = logging.getLogger(__name__)

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_HOW_TO_GET = "run `playwright install chromium`, or install your system's chromium package"
_UNWANTED = frozenset({"Image", "Font", "Media", "Ping", "Prefetch", "CSPViolationReport"})
# This list takes the place of Playwright's own, so it repeats what matters there.
_FEATURES_OFF = (
    # These call Google, or other machines on the network.
    "AimEnabled,AutofillServerCommunication,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,PreconnectToSearch,Translate,"
    # These change what is requested, or trip Playwright up.
    "AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,PaintHolding,"
    # These start processes for a window that nobody sees, and more than double a page's cost.
    "InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,"
    "WebUIOmniboxPopup"
)
# Sign-in and updates have no switch, so they get a port that Chromium refuses to dial.
_NOWHERE = "off.invalid"
_ARGUMENTS = (
    f"--disable-features={_FEATURES_OFF}",
    f"--component-updater=url-source=https://{_NOWHERE}:1/",
    f"--gaia-url=https://{_NOWHERE}:1/",
    f"--host-resolver-rules=MAP {_NOWHERE} ~NOTFOUND",
    "--blink-settings=imagesEnabled=false",
    "--disable-gpu",
    "--disable-domain-reliability",
    "--dns-prefetch-disable",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--no-pings",
)

# Given a URL and whether it is a page, raises FetchError if it may not be loaded.
Check = Callable[[str, bool], Awaitable[None]]


class Chromium(PlaywrightBrowserProvider):  # type: ignore[misc]
    """The browser provider that scrapy-playwright calls to start Chromium."""

    browser_type: BrowserType

    def __init__(self, config: Config, settings: BaseSettings, check: Check) -> None:
        super().__init__(config)
        self.check = check
        self.chosen_path: str | None = settings.get("CHROMIUM_PATH")
        arguments = settings.get("CHROMIUM_ARGUMENTS") or []
        self.arguments = shlex.split(arguments) if isinstance(arguments, str) else arguments

    async def launch_browser(self) -> Browser:
        browser = await self._launch(self._find())
        # Playwright's routes miss redirects and workers. The browser's own session sees them.
        session = await browser.new_browser_cdp_session()
        session.on("Fetch.requestPaused", lambda event: self._decide(session, event))
        await session.send("Fetch.enable")
        return browser

    def _find(self) -> str:
        if self.chosen_path:
            if found := shutil.which(Path(self.chosen_path).expanduser()):
                return found
            detail = f"CHROMIUM_PATH ({self.chosen_path}) is not a program: correct it, or"
            raise SiteGivenUpError(Outcome.FAILED, f"{detail} {_HOW_TO_GET}")
        for program in (*_PROGRAMS, self.browser_type.executable_path):
            if found := shutil.which(program):
                return found
        detail = f"the site needs a browser and none was found: {_HOW_TO_GET}, or set CHROMIUM_PATH"
        raise SiteGivenUpError(Outcome.FAILED, detail)

    async def _launch(self, path: str) -> Browser:
        # The sandbox cannot start as root, nor in most containers.
        for sandbox in (True, False):
            try:
                return await self.browser_type.launch(
                    executable_path=path,
                    args=[*_ARGUMENTS, *self.arguments],
                    chromium_sandbox=sandbox,
                    handle_sigint=False,
                )
            except Error as error:
                logger.info("%s did not start (sandbox: %s): %s", path, sandbox, error.message)
        raise SiteGivenUpError(
            Outcome.FAILED, f"the browser {path} does not start; -L INFO shows why"
        )

    async def _decide(self, session: CDPSession, event: dict[str, Any]) -> None:
        reply = {"requestId": event["requestId"]}
        kind = event["resourceType"]
        reason = "BlockedByClient" if kind in _UNWANTED else None
        try:
            if not reason:
                await self.check(event["request"]["url"], kind == "Document")
        except CannotResolveHostError:
            reason = "NameNotResolved"
        except RequestError:
            reason = "BlockedByClient"
        with suppress(Error):  # The page may have closed meanwhile.
            if reason:
                await session.send("Fetch.failRequest", {**reply, "errorReason": reason})
            else:
                await session.send("Fetch.continueRequest", reply)
