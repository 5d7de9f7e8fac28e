"""scrapyd-deploy builds its egg through this file. pyproject.toml has the other metadata."""

from pathlib import Path

from setuptools import setup

required, _, _ = Path("requirements.txt").read_text().partition("# The extra")
setup(install_requires=required.splitlines())
