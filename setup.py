"""scrapyd-deploy builds its egg through this file. pyproject.toml has the other metadata."""

from pathlib import Path

from setuptools import find_packages, setup

required, _, _ = Path("requirements.txt").read_text().partition("# The extra")
setup(
    install_requires=required.splitlines(),
    packages=[
        *find_packages(include=["crawler*", "wrapsmith"]),
        *(f"crawler.{name}" for name in ("spiders", "pipelines", "settings")),
    ],
)
