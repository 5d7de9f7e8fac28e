"""Start a local scrapyd with this project deployed, run a job on it, or stop it."""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import requests

PROJECT = "wrapsmith"
DEPLOY = Path(__file__).resolve().parent
SECONDS_TO_WAIT = 120
SECONDS_PER_POLL = 0.25
FILE_ARGUMENTS = ("codes", "isbns", "queries", "samples", "site", "urls", "wrapper")


class Scrapyd:
    def __init__(self, folder: Path, port: int) -> None:
        self.folder = folder.resolve()
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self._pid_file = self.folder / f"scrapyd-{port}.pid"
        self._session = requests.Session()
        self._session.trust_env = False  # A proxy cannot reach this machine's loopback.

    def start(self) -> None:
        if self._is_ours():
            return
        if self._is_listening():
            sys.exit(f"Error: something else listens on port {self.port}; choose another.")
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n")
        shutil.copy(DEPLOY / "scrapyd.conf", self.folder)
        search_path = os.pathsep.join(filter(None, [str(DEPLOY), os.environ.get("PYTHONPATH")]))
        self._pid_file.unlink(missing_ok=True)
        with (self.folder / "scrapyd.log").open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "scrapyd", f"--pidfile={self._pid_file}"],
                cwd=self.folder,
                env=os.environ | {"SCRAPYD_HTTP_PORT": str(self.port), "PYTHONPATH": search_path},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + SECONDS_TO_WAIT
        while not self._is_listening():
            if process.poll() is not None or time.monotonic() > deadline:
                process.kill()
                sys.exit(f"Error: scrapyd did not start; {self.folder}/scrapyd.log says why.")
            time.sleep(SECONDS_PER_POLL)

    def deploy(self) -> None:
        with TemporaryDirectory() as folder:
            egg = Path(folder) / "project.egg"
            build = [sys.executable, "-m", "scrapyd_client.deploy", "--build-egg", str(egg)]
            built = subprocess.run(build, cwd=DEPLOY.parent, capture_output=True, text=True)
            if built.returncode:
                sys.exit(f"Error: the egg could not be built.\n{built.stderr}")
            version = {"version": str(int(time.time()))}
            answer = self._call("addversion", version, files={"egg": egg.read_bytes()})
        print(f"scrapyd runs at {self.url}, with {answer['spiders']} spiders of {PROJECT}.")

    def run(self, spider: str, arguments: Sequence[str], settings: Sequence[str]) -> int:
        """Schedule a job, wait for it, print its log and return its exit status."""
        fields: dict[str, Any] = dict(one.split("=", 1) for one in arguments)
        for name in FILE_ARGUMENTS:  # The job runs in scrapyd's folder, not in this one.
            if os.path.isfile(fields.get(name, "")):  # noqa: PTH113  # Path refuses a long list.
                fields[name] = str(Path(fields[name]).resolve())
        job = self._call("schedule", {**fields, "spider": spider, "setting": settings})["jobid"]
        try:
            print(f"Scheduled job {job}.", flush=True)
            self._wait_for(job)
        except KeyboardInterrupt:
            self._call("cancel", {"job": job})
            self._wait_for(job)
        answer = self._session.get(f"{self.url}/logs/{PROJECT}/{spider}/{job}.log")
        log = answer.content.decode(errors="replace") if answer.ok else ""
        print(log, end="")
        for feed in self.folder.glob(f"feeds/{spider}/{job}.*"):
            print(f"Its feed is {feed}")
        if verdict := re.search(rf"Job {job} (?:succeeded|failed with exit status (\d+))\.$", log):
            return int(verdict[1] or 0)
        print(f"Job {job} was killed or never started.")
        return 1

    def stop(self) -> None:
        if not self._is_ours():
            print(f"No scrapyd of {self.folder} runs on port {self.port}.")
            return
        for job in self._session.get(f"{self.url}/listjobs.json").json()["running"]:
            self._call("cancel", {"job": job["id"]})
            self._wait_for(job["id"])
        os.kill(int(self._pid_file.read_text()), signal.SIGTERM)
        deadline = time.monotonic() + SECONDS_TO_WAIT
        while self._pid_file.exists() and time.monotonic() < deadline:
            time.sleep(SECONDS_PER_POLL)
        print("scrapyd has stopped.")

    def _wait_for(self, job: str) -> None:
        # A job is in none of scrapyd's lists for a moment as it starts, and for good if it was
        # cancelled before that.
        misses = 0
        while misses < 20:
            state = self._session.get(f"{self.url}/status.json", params={"job": job}).json()
            if state["currstate"] == "finished":
                return
            misses += state["currstate"] is None
            time.sleep(SECONDS_PER_POLL)

    def _call(self, service: str, fields: dict[str, Any], **options: Any) -> dict[str, Any]:
        address, fields = f"{self.url}/{service}.json", {**fields, "project": PROJECT}
        answer: dict[str, Any] = self._session.post(address, fields, **options).json()
        if answer["status"] != "ok":
            print(f"Error: scrapyd says: {answer['message']}", file=sys.stderr)
            sys.exit(2 if answer["message"].startswith("spider ") else 1)
        return answer

    def _is_ours(self) -> bool:
        """After a reboot the file may remain, while the port and its number are others'."""
        if not self._pid_file.exists():
            return False
        try:
            answer = self._session.get(f"{self.url}/daemonstatus.json", timeout=SECONDS_TO_WAIT)
            return "node_name" in answer.json()
        except requests.RequestException:
            return False

    def _is_listening(self) -> bool:
        try:
            self._session.get(f"{self.url}/daemonstatus.json", timeout=SECONDS_TO_WAIT)
        except requests.ConnectionError:
            return False
        return True


def _pair(text: str) -> str:
    if "=" not in text:
        raise argparse.ArgumentTypeError(f"use NAME=VALUE, not {text!r}")
    return text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=DEPLOY.parent / ".scrapyd")
    parser.add_argument("--port", type=int, default=6800)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("start", help="start scrapyd unless it runs, and deploy the project")
    commands.add_parser("stop", help="cancel the running jobs and stop scrapyd")
    crawl = commands.add_parser("crawl", help="run a job, and end with its exit status")
    crawl.add_argument("spider")
    for flag, name in (("-a", "arguments"), ("-s", "settings")):
        crawl.add_argument(
            flag, dest=name, type=_pair, action="append", default=[], metavar="NAME=VALUE"
        )
    options = parser.parse_args()
    if not 0 < options.port < 65536:
        parser.error("--port must be from 1 to 65535")
    scrapyd = Scrapyd(options.folder, options.port)
    try:
        if options.command == "crawl":
            return scrapyd.run(options.spider, options.arguments, options.settings)
        if options.command == "start":
            scrapyd.start()
            scrapyd.deploy()
        else:
            scrapyd.stop()
    except requests.RequestException:
        sys.exit(f"Error: no scrapyd answers at {scrapyd.url}; `make scrapyd` starts one.")
    except OSError as error:
        sys.exit(f"Error: {error}.")
    except KeyboardInterrupt:
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
