"""What the tests ask of a page in a browser."""

PHONE = {"width": 375, "height": 700}
PATIENCE = 120_000  # milliseconds, since a crawl may have to start on a busy machine
_SMALL_TARGETS = """
[...document.querySelectorAll("a, button, input, select, summary, textarea")]
  .filter(one => one.checkVisibility())
  .filter(one => Math.min(one.offsetWidth, one.offsetHeight) < 44)
  .map(one => one.outerHTML)"""


def check_on_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], page.url
    assert page.evaluate(_SMALL_TARGETS) == [], page.url


def cells(page):
    """The texts of the rows of the page's tables."""
    found = page.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return [[" ".join(cell.split()) for cell in row] for row in found]
