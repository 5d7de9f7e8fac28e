"""The options by which `watch` and `compare` read the user's own prices."""

import argparse

PRICE_OPTIONS = {
    "mine": ("COLUMN", "the list's column with your own price"),
    "cost": ("COLUMN", "the list's column with what the item costs you"),
    "currency": ("CODE", "your currency, if not that of your cells' signs or of most offers"),
    "rates": ("RATES", "what other currencies are worth in yours, as in EUR=0.85,USD=0.79"),
}


def add_price_options(parser: argparse.ArgumentParser) -> None:
    for name, (metavar, help_text) in PRICE_OPTIONS.items():
        parser.add_argument(f"--{name}", metavar=metavar, help=help_text)
