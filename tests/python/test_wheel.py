"""A wheel, installed outside the checkout. Installing is slow, so one test walks the whole way."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import requests

from crawler.demo.server import serving
from tests.conftest import PROJECT
from tests.serving import free_port

PIP = (sys.executable, "-m", "pip", "--quiet")


class Installation:
    def __init__(self, folder):
        self.source, self.target = folder / "source", folder / "installed"
        litter = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info", "tests")
        shutil.copytree(PROJECT, self.source, ignore=litter)
        build = ["wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, self.source]
        subprocess.run([*PIP, *build], check=True)
        (wheel,) = folder.glob("*.whl")
        install = ["install", "--no-deps", "--no-compile", "--target", self.target, wheel]
        subprocess.run([*PIP, *install], check=True)
        self.environment = os.environ | {"PYTHONPATH": str(self.target), "no_proxy": "127.0.0.1"}

    def python(self, *arguments, cwd, status=0):
        done = subprocess.run(
            [sys.executable, "-P", *arguments],
            cwd=cwd,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done


def test_the_wheel_holds_everything_and_serves_every_way_in(tmp_path):
    installed = Installation(tmp_path)
    check_contents(installed.source, installed.target)
    (home := tmp_path / "home").mkdir()
    (home / ".wrapsmith").mkdir()
    (home / ".wrapsmith/demo-ports.txt").write_text(f"{free_port()}\n")
    first_job = ("crawl", "bookstore", "-a", f"isbns={PROJECT / 'seed.txt'}")
    script = installed.target / "bin/wrapsmith"
    assert "wrapsmith export records" in installed.python(script, *first_job, cwd=home).stdout
    with serving() as shop:
        run_the_python_examples(installed, home, shop)
        deploy_a_project_with_the_add_on(installed, home, shop)
    check_that_a_project_named_crawler_is_not_taken_over(installed, home)


def check_contents(source, target):
    def files(folder):
        return {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")}

    tops = ("spiders", "pipelines", "settings")
    homeless = {f"{top}/{name}" for top in tops for name in files(source / top)}
    assert files(target / "crawler") == files(source / "crawler") | homeless
    assert files(target / "wrapsmith") == files(source / "wrapsmith")
    assert not (target / "settings").exists()


def run_the_python_examples(installed, home, shop):
    manual = (PROJECT / "docs/python.md").read_text(encoding="utf-8")
    manual = manual.replace("https://shop.example", shop)
    assert set(re.findall(r"https?://[\w.:-]+", manual)) == {shop}
    (home / "python.md").write_text(manual, encoding="utf-8")
    report = installed.python("-m", "doctest", "-v", "python.md", cwd=home).stdout
    assert f"{manual.count('>>> ')} passed" in report


def deploy_a_project_with_the_add_on(installed, home, shop):
    installed.python("-m", "scrapy", "startproject", "theirs", cwd=home)
    with (home / "theirs/theirs/settings.py").open("a") as settings:
        settings.write('ADDONS = {"wrapsmith.Addon": 500}\nDOWNLOAD_DELAY = 0\n')
    egg = home / "theirs.egg"
    installed.python("-m", "scrapyd_client.deploy", "--build-egg", egg, cwd=home / "theirs")
    feed = home / "scheduled.json"
    job = {"spider": "bookstore", "isbns": "9780645990720", "site": shop}
    with scrapyd(installed, home / "scrapyd") as post:
        assert post("addversion", {"version": "1"}, files={"egg": egg.read_bytes()})["spiders"]
        post("schedule", job | {"setting": f"FEEDS={json.dumps({str(feed): {'format': 'json'}})}"})
        wait_for(feed.exists)
    assert [one["isbn13"] for one in json.loads(feed.read_text())] == [job["isbns"]]


@contextmanager
def scrapyd(installed, folder):
    folder.mkdir()
    port = free_port()
    (folder / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.2\n")
    session = requests.Session()
    session.trust_env = False

    def post(service, fields, **options):
        url = f"http://127.0.0.1:{port}/{service}.json"
        answer = session.post(url, {"project": "theirs", **fields}, **options).json()
        assert answer["status"] == "ok", answer
        return answer

    def is_up():
        with suppress(requests.ConnectionError):
            return session.get(f"http://127.0.0.1:{port}/daemonstatus.json").ok

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    call = [sys.executable, "-m", "scrapyd"]
    with session, subprocess.Popen(call, cwd=folder, env=installed.environment, **quiet) as server:
        try:
            wait_for(is_up)
            yield post
        finally:
            server.terminate()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def check_that_a_project_named_crawler_is_not_taken_over(installed, home):
    (package := home / "namesake/crawler").mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "settings.py").touch()
    (package.parent / "scrapy.cfg").write_text("[settings]\ndefault = crawler.settings\n")
    said = installed.python("-m", "scrapy", "list", cwd=package.parent, status=1).stderr
    assert said.startswith(f"Error: Your module {package} is hidden by wrapsmith's package")
    assert said.count("\n") == 1
