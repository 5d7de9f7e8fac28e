"""What each column of a list was taken for, in words."""

from collections import defaultdict

from crawler.io.inputs.lists import InputList
from crawler.wording import counted, some_of

_WORDS = {
    "isbn": "ISBN",
    "mpn": "part number",
    "sku": "your SKU",
    "url": "page to read",
    "rival": "rival's page",
    "authors": "author",
    "variant": "option",
}
_NAMES_SHOWN = 4


def role_words(role: str) -> str:
    return _WORDS.get(role, role.replace("_", " "))


def describe_columns(found: InputList) -> list[str]:
    """Return a line or two on how a table was read. A plain list needs none."""
    if len(found.columns) == 1 and found.roles[0] != "title":
        return []
    used: dict[str, list[str]] = defaultdict(list)
    kept = []
    for position, (name, role) in enumerate(zip(found.columns, found.roles, strict=True)):
        if role:
            used[role_words(role)].append(f'"{name[:40]}"')
        elif any(row.cells[position] for row in found.rows):
            kept.append(f'"{name[:40]}"')
    source = f"a {found.system} export" if found.system else "the list"
    taken = "; ".join(f"{some_of(names, _NAMES_SHOWN)} as {words}" for words, names in used.items())
    lines = [f"Read {counted(len(found.rows), 'item')} from {source}, with {taken or 'no key'}."]
    remarks = [f"Kept, but not used: {some_of(kept, _NAMES_SHOWN)}."] if kept else []
    if "regular_price" in found.roles:
        remarks.append(f'"{found.columns[-1]}" is added: the sale price, or else the regular one.')
    return [*lines, " ".join(remarks)] if remarks else lines
