"""Parquet has one type for each column, loses no value, and is never left half written."""

import io
import os
import signal
import tracemalloc
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.io.outputs.cells import Cell
from crawler.io.outputs.exporters import export_rows
from tests.runs.test_crashes import Tripwire
from tests.shops import Shop, isbn, isbns

MONEY, TIME = "decimal128(18, 4)", "timestamp[us, tz=UTC]"
NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)


def as_table(rows, header=()):
    file = io.BytesIO()
    export_rows(rows, file, "parquet", header)
    return pq.read_table(io.BytesIO(file.getvalue()), use_threads=False)


def types(table):
    return {field.name: str(field.type).replace("element: ", "") for field in table.schema}


@pytest.mark.parametrize(
    ("name", "values", "kind", "expected"),
    [
        ("price", [12.3, 5, None], MONEY, [Decimal("12.30"), 5, None]),
        ("salary", [Decimal("0.123456"), 7, 0.5], "decimal128(18, 6)", None),
        ("salary", [Decimal(10**20), Decimal("-1.5")], "decimal128(38, 4)", None),
        ("salary", [Decimal(10**40)], "string", [str(10**40)]),
        ("rooms", [3, "", 2**60], "int64", [3, None, 2**60]),
        ("rooms", [2**70], "decimal128(38, 4)", None),
        ("rating", [4, 4.5], "double", None),
        ("rating", [2**60 + 1, 4.5], "decimal128(38, 4)", None),
        ("is_open", [True, None], "bool", None),
        ("posted", ["2026-05-01", date(2026, 5, 1)], "date32[day]", [NOON.date()] * 2),
        ("seen", ["2026-05-01T12:00:00Z", "2026-05-01T14:00+02:00"], TIME, [NOON, NOON]),
        ("seen", ["2026-05-01 12:00"], "timestamp[us]", [NOON.replace(tzinfo=None)]),
        ("posted", ["2026-05-01", "2026-05"], "string", None),
        ("posted", ["2026-05-01", "2026-05-01T12:00:00Z"], "string", None),
        ("posted", ["2026-13-45"], "string", None),
        ("sku", ["2026-05-01"], "string", None),
        ("gtin", ["036000291452", ""], "string", None),
        ("old", [Decimal("1.50"), "InStock", True], "string", ["1.50", "InStock", "True"]),
        (
            "cast",
            [["Ann", "Bo"], "Cy", [], None],
            "list<string>",
            [["Ann", "Bo"], ["Cy"], [], None],
        ),
        ("days", [["2026-05-01"]], "list<date32[day]>", [[NOON.date()]]),
        ("offers", [[{"price": Decimal("1.5")}]], "list<string>", [['{"price": 1.5}']]),
        ("title", ["half \ud83d"], "string", ["half ?"]),
        ("My price", [Cell("£4.50", Decimal("4.50"), "GBP"), ""], MONEY, [Decimal("4.5"), None]),
        ("list_price", [None], MONEY, None),
        ("ended_at", [None], TIME, None),
        ("authors", [None], "list<string>", None),
        ("colour", [None], "string", None),
    ],
)
def test_a_columns_type(name, values, kind, expected):
    table = as_table({name: value} for value in values)
    assert types(table) == {name: kind}
    assert table[name].to_pylist() == (expected or values)


def test_the_last_row_may_bring_a_column_or_another_type():
    last = {"number": "n/a", "late": Decimal("2.5"), "new": ["a"]}
    table = as_table([*({"number": number, "late": None} for number in range(10_500)), last])
    assert table.slice(10_499).to_pylist() == [{"number": "10499", "late": None, "new": None}, last]


SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.decimals(allow_nan=False),
    st.text(min_size=1),
    st.dates().map(date.isoformat),
    st.datetimes(),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(SCALARS | st.lists(SCALARS, max_size=2), min_size=1, max_size=4))
def test_any_mix_of_values_is_written_and_none_becomes_blank(values):
    column = as_table({"any": value} for value in values)["any"]
    assert column.is_null().to_pylist() == [value is None for value in values]


def test_memory_does_not_grow_with_the_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("crawler.io.outputs.parquet._CHARACTERS_PER_GROUP", 500_000)
    rows = ({"text": f"{number}" + "x" * 20_000} for number in range(2000))
    with (tmp_path / "rows.parquet").open("wb") as file:
        tracemalloc.start()
        export_rows(rows, file, "parquet")
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 10_000_000
    assert pq.read_metadata(tmp_path / "rows.parquet").num_rows == 2000


def test_a_shops_prices_stay_amounts_beside_its_words():
    price = Decimal("4.50")
    cells = [Cell(price, price, "GBP", "https://a.test/1"), Cell("sold out"), None]
    assert as_table({"Tern": cell} for cell in cells).to_pydict() == {
        "Tern": [price, None, None],
        "Tern (note)": [None, "sold out", None],
    }


def test_a_table_with_no_rows_has_its_columns():
    assert types(as_table([], ("url", "price"))) == {"url": "string", "price": MONEY}
    assert as_table([]).num_rows == 0


def test_a_crawl_that_is_killed_and_stopped_ends_with_each_record_once(wrapsmith, serve):
    site = serve(tripwire := Tripwire(Shop(size=30)))
    job = {"isbns": isbns(range(30)), "site": site.url}
    feeds = ("-o", "added.parquet", "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=1")
    call = wrapsmith.crawl_arguments("bookstore", *feeds, **job)
    tripwire.stop(wrapsmith, call, after=12, signal_number=signal.SIGKILL)
    assert not list(wrapsmith.folder.glob("*.parquet"))
    wrapsmith(*call, "-s", "CLOSESPIDER_ITEMCOUNT=2", status=1)
    assert pq.read_metadata(wrapsmith.folder / "added.parquet").num_rows >= 2
    wrapsmith(*call)
    (wrapsmith.folder / "new.parquet").write_text("replaced")
    wrapsmith(*wrapsmith.crawl_arguments("bookstore", "-O", "new.parquet", **job))
    wrapsmith("export", "records", "-O", "export.parquet")
    for name in ("added", "new", "export"):
        table = pq.read_table(wrapsmith.folder / f"{name}.parquet", use_threads=False)
        assert sorted(table["isbn13"].to_pylist()) == sorted(map(isbn, range(30)))
        wanted = {"price": MONEY, "fetched_at": TIME, "authors": "list<string>", "year": "int64"}
        assert wanted.items() <= types(table).items()

    before = (wrapsmith.folder / "added.parquet").read_bytes()
    site.asked.clear()
    assert "Parquet cannot be appended to" in wrapsmith(*call, status=1).stderr
    assert ((wrapsmith.folder / "added.parquet").read_bytes(), site.asked) == (before, [])


def test_without_pyarrow_nothing_starts(wrapsmith, serve):
    (wrapsmith.folder / "pyarrow.py").write_text("raise ImportError")
    site = serve(Shop())
    path = [str(wrapsmith.folder), *filter(None, [os.environ.get("PYTHONPATH")])]
    hidden = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
    crawl = wrapsmith.crawl_arguments("bookstore", isbns=isbn(1), site=site.url)
    for call in (crawl, ("read", site.url)):
        result = wrapsmith(*call, "-O", "out.parquet", status=2, cold=True, env=hidden)
        assert 'pip install ".[parquet]"' in result.stderr
    assert not site.asked
