import os
import shutil
import subprocess
import sys

from tests.conftest import PROJECT
from tests.shops import Shop, isbn


def test_the_wheel_holds_everything_and_runs_outside_the_checkout(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    litter = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")
    shutil.copytree(PROJECT, source, ignore=litter)
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--no-compile"]
    subprocess.run(
        [sys.executable, "-m", "pip", *install, "--target", installed, source], check=True
    )

    def files(folder):
        return {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")}

    homeless = [
        f"{top}/{name}"
        for top in ("spiders", "pipelines", "settings")
        for name in files(source / top)
    ]
    assert files(installed / "crawler") == files(source / "crawler") | set(homeless)
    assert not (installed / "settings").exists()

    command = [sys.executable, installed / "bin/wrapsmith", "crawl", "bookstore", "-a"]
    result = subprocess.run(
        [*command, f"isbns={source / 'seed.txt'}"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert "wrapsmith export records" in result.stdout


def output_and_imports(wrapsmith, *call):
    result = wrapsmith(*call, cold=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "scrapy" in imported
    return result.stdout, imported


def test_listing_spiders_imports_nothing_heavy(wrapsmith):
    output, imported = output_and_imports(wrapsmith, "list")
    assert "bookstore" in output
    assert not imported & {"sqlalchemy", "rapidfuzz", "rich", "playwright", "numpy", "openpyxl"}


def test_a_crawl_does_not_load_the_remote_control_server(wrapsmith, serve):
    call = wrapsmith.crawl_arguments("bookstore", isbns=isbn(1), site=serve(Shop()).url)
    _, imported = output_and_imports(wrapsmith, *call)
    assert "aiohttp.web" not in imported


def test_an_xpath_can_be_tried_on_a_saved_page_in_the_shell(wrapsmith):
    (wrapsmith.folder / "page.html").write_text("<h1>Saved</h1>")
    code = "response.xpath('//h1/text()').get()"
    assert wrapsmith("shell", "./page.html", "-c", code).stdout.strip() == "Saved"
