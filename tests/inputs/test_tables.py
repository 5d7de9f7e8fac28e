import csv
import zipfile
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from crawler.errors import InputError
from crawler.files import MAX_FILE_BYTES
from crawler.io.inputs.samples import read_keyed_samples, read_samples
from crawler.io.inputs.workbook import MAX_UNPACKED_BYTES
from crawler.text.keys import as_key

CLEAN = 'model,note\nCaméra 2,"small, black"\n007,=1+1\n'
VALUES = [{"model": "Caméra 2", "note": "small, black"}, {"model": "007", "note": "=1+1"}]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "samples.csv"


def values(path):
    return [row.facts for row in read_samples(path).rows]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("é", "e\u0301").replace("a 2", "a\u00a02"),
        CLEAN.replace("007,=", '="007",\'='),
        f"Cameras\n\n{CLEAN}",
        f"Cameras,\n,\n{CLEAN},\n",
        f'# one, two,"three\n{CLEAN}',
        f"```csv\n{CLEAN}```\n",
        f"{CLEAN}\ufeffmodel,note\n",
        ' Model , NOTE\nCaméra 2 , "small, black" \n007, =1+1',
        "model;note\nCaméra 2;small, black\n007;=1+1\n",
        "model\tnote\nCaméra 2\tsmall, black\n007\t=1+1\n",
        "sep=:\nmodel:note\nCaméra 2:small, black\n007:=1+1\n",
        ',model,note\n0,Caméra 2,"small, black"\n1,007,=1+1\n',
    ],
)
def test_a_table_as_people_save_it(path, text):
    path.write_bytes(text.encode())
    assert values(path) == VALUES


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("utf-8", "Amélie 👩‍🎨"),
        ("utf-8", "Feë Dârâ-Tuçbô"),
        ("utf-8-sig", "Amélie"),
        ("utf-16", "Amélie"),
        ("cp1252", "Amélie’s café, £5"),
        ("cp1251", "Мастер и Маргарита"),
        ("cp932", "吾輩は猫である"),
    ],
)
@pytest.mark.parametrize("rows_before", [0, 30_000])
def test_encodings(path, encoding, title, rows_before):
    path.write_text("n;title\n" + "1;Plain\n" * rows_before + f"2;{title}\n", encoding=encoding)
    assert values(path)[-1] == {"n": "2", "title": title}


@pytest.mark.parametrize("above", ["Camera,,Sales", "Exported:,1 May", "Stock,2024,"])
def test_rows_above_the_header(path, above):
    path.write_text(f"{above}\nmodel,maker,price\nEX-S8,Casio,99\n")
    assert values(path) == [{"model": "EX-S8", "maker": "Casio", "price": "99"}]


def test_lines_are_those_of_the_file(path):
    path.write_text('page,a,a\n\n1.html,"x\n\n# y",z\n2.html,,\n')
    assert [(row.line, row.facts) for row in read_samples(path).rows] == [
        (3, {"page": "1.html", "a": "x\n\n# y", "a_2": "z"}),
        (6, {"page": "2.html"}),
    ]


def test_tab_separated_text_need_not_be_quoted(path):
    path.write_text('a\tb\n"Heroes" live\t1\n"12 inch\t2\n')
    assert [row["a"] for row in values(path)] == ['"Heroes" live', '"12 inch']


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    workbook = Workbook()
    sheet = workbook.active
    sheet.append(["Cameras"])
    sheet.append(["Code", "Price", "Sum", "Day", "EAN"])
    sheet.append([7, 12.5, 0.1 + 0.2, datetime(2024, 2, 1), 4006381333931])
    sheet["A3"].number_format, sheet["B3"].number_format = "000", "0.00"
    workbook.save(tmp_path / "samples.xlsx")
    assert values(tmp_path / "samples.xlsx") == [
        {"code": "007", "price": "12.50", "sum": "0.3", "day": "2024-02-01", "ean": "4006381333931"}
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n", "no samples"),
        (b'a,b\n1,2\n3,"four\n5,6\n', "line 3: a quotation mark is not closed"),
        (b"a,b\n1,2\n3,4\n5,six, seven\n", "line 4: the row has 3 cells"),
        (b"a,b\n1,two, three\n4,five, six\n", "line 2: the row has 3 cells"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (b"a,b\nThe Third Man\0,1\n", "not text"),
        (b'[\n{"a": 1, "b": 2}\n]', "is JSON"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as .xlsx"),
        (b"PK\x03\x04 cut short", "save it as .xlsx"),
    ],
)
def test_refusals(path, data, message):
    path.write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_samples(path)


def test_a_missing_file_and_a_folder(path):
    with pytest.raises(InputError, match="no such file"):
        read_samples(path)
    with pytest.raises(InputError, match="is a folder"):
        read_samples(path.parent)


def test_limits(path, monkeypatch):
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 50 MB"):
        read_samples(path)
    monkeypatch.setattr("crawler.io.inputs.table.MAX_ROWS", 1000)
    path.write_text("a\n" + "1\n" * 1001)
    with pytest.raises(InputError, match="limit of 1,000 rows"):
        read_samples(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("sheet.xml", "")
        archive.getinfo("sheet.xml").file_size = MAX_UNPACKED_BYTES + 1
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_samples(path)


@pytest.mark.parametrize(
    ("header", "key", "expected"),
    [
        ("Maker,Model No", None, ("maker", "Casio")),
        ("Maker,Key", None, ("key", "EX-S8")),
        ("Key,Model No", "model_no", ("model no", "EX-S8")),
    ],
)
def test_the_key_column(path, header, key, expected):
    path.write_text(f"{header}\nCasio,EX-S8\n")
    column, samples = read_keyed_samples(path, key)
    (seed,) = samples.rows
    assert seed.key == as_key(seed.query)
    assert (column, seed.query) == expected
    assert list(seed.facts.values()) == ["Casio", "EX-S8"]


def test_an_unknown_key_column(path):
    path.write_text(CLEAN)
    with pytest.raises(InputError, match="no column 'sku'; its columns are model, note"):
        read_keyed_samples(path, "sku")


def test_our_own_feed_is_keyed_by_its_first_field(path):
    path.write_text("query,site,url,fetched_at,model,price\nex s8,a,b,c,EX-S8,9\n")
    column, samples = read_keyed_samples(path)
    (seed,) = samples.rows
    assert (column, seed.facts) == ("model", {"model": "EX-S8", "price": "9"})


cells = st.text('ab é,;\t|"\n', max_size=8).map(lambda text: f"x{text}x")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_csv_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("p", "q", "r"), *rows])
    assert values(path) == [dict(zip("pqr", row, strict=True)) for row in rows]


def test_a_row_of_units_or_of_totals_is_no_sample(tmp_path):
    path = tmp_path / "films.csv"
    path.write_text("title,by,gross\n,,$\nTotal,Ana Reyes,12\nHarbour,Li Wen,30\nTotal,,42 USD\n")
    assert [row.facts["gross"] for row in read_samples(path).rows] == ["12", "30"]
