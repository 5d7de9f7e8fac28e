import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from crawler.errors import InputError
from tests.inputs.readers import read_book_samples, read_isbns

A, B, C = "9780804429573", "9780520963535", "9791090636071"
WRONG = "9780804429574"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "books.csv"
        path.write_bytes(text.encode())
        return str(path)

    return save


def keys(seeds):
    return [seed.key for seed in seeds]


@pytest.mark.parametrize(
    ("typed", "key", "note"),
    [
        ("520963539", B, "leading zero"),
        ("520963539.0", B, "leading zero"),
        ("520 963 539", B, "leading zero"),
        ("61120081", "9780061120084", "leading zero"),
        ("080442957x", A, ""),
        ("ISBN 978-0-8044-2957-3", A, ""),
        ("978 0 8044 2957 3", A, ""),
        ("9,780,804,429,573", A, ""),
        ("9.780804429573E+12", A, ""),
        (f"{A}.0", A, ""),
        (f"'{A}", A, ""),
        (C, C, ""),
        ("9.78052E+12", None, "spreadsheet rounded"),
        ("9,78052E+12", None, "spreadsheet rounded"),
        ("9780520000000", None, "spreadsheet rounded"),
        (WRONG, None, "check digit"),
        ("97808044295", None, "has 11"),
        ("4006381333931", None, "978 or 979"),
        ("0000000000", None, "placeholder"),
        ("to be announced", None, "not an ISBN"),
    ],
)
@pytest.mark.parametrize("header", ["", "ISBN"])
def test_a_line_is_read_repaired_or_explained(saved, header, typed, key, note):
    before, seed, after = read_isbns(saved(f"{header}\n{C}\n{typed}\n{A}\n"))
    assert (seed.line, seed.query, seed.key) == (3, typed, key)
    assert note in seed.note
    assert bool(seed.note) == bool(note)
    assert keys([before, after]) == [C, A]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"\ufeffISBN\r\n{A}\r\n\r\n{B}\r\n",
        f"isbn13\ttitle\n{A}\tOne, two\n{B}\tThree\n",
        f"Title;ISBN-13\nOne, two;{A}\nThree;{B}\n",
        f"Our ISBNs\n\nISBN\n{A}\n{B}\n",
        f"ISBN,\n,\nTitle,ISBN\nOne,{A}\nTwo,{B}\n",
        f"ISBN,\n{A},\n{B},\n",
        f"# wanted\n{A}  # a gift\n#{C}\n{B}\n",
        f"isbn,title\n{A},One\n#{C},Dropped\n{B},Two\n",
        f"{A}, {B}",
        f"{A},{B}",
        f"{A} {B}\n",
        f"{A} One, or two\n{B} Three\n",
        f"1,One,{A},080442957X\n2,Two,{B},0520963539\n",
        f"{A},One,1234567890123\n{B},Two,1234567890124\n",
        f"Handle,Variant Barcode\none,{A}\ntwo,{B}\n",
        f"isbn\n{A}\nisbn\n{B}\n",
        f"{A}\nisbn\n{B}\n",
        "isbn13,isbn10\n9.7808E+12,080442957X\n,520963539\n",
    ],
)
def test_every_layout_gives_the_same_list(saved, text):
    assert keys(read_isbns(saved(text))) == [A, B]


@pytest.mark.parametrize(
    "text",
    [
        "Book Id,Title,Author,Author l-f,ISBN,ISBN13,Publisher,Number of Pages,Year Published\n"
        f'7,Moss,Ann Lee,"Lee, Ann","=""080442957X""","=""{A}""",Dipper,96,2011\n',
        "Title\tPrimary Author\tPublisher\tPublished\tPage Count\tISBN\tISBNs\n"
        f"Moss\tAnn Lee\tDipper\t2011\t96\t[080442957X]\t080442957X, {A}\n",
        "authors,isbn,pubdate,publisher,title,#pages\n"
        f'"Ann Lee & Bo Wu","{A}","2011-03-01T00:00:00+00:00","Dipper","Moss","96"\n',
        "Key,Publication Year,Author,Title,ISBN,Pages,Num Pages,Publisher\n"
        "K1,2011,Ann Lee; Bo Wu,Moss,978-0-8044-2957-3 979-10-90636-07-1,,96,Dipper\n",
        f"EAN;Titel;Autor;Verlag;Jahr;Seiten\n{A};Moss;Ann Lee;Dipper;2011;96\n",
    ],
    ids=["goodreads", "librarything", "calibre", "zotero", "german"],
)
def test_catalogue_exports(saved, text):
    (seed,) = read_isbns(saved(text))
    assert seed.key == A
    assert seed.facts == {
        "title": "Moss",
        "author": "Ann Lee",
        "publisher": "Dipper",
        "year": "2011",
        "pages": "96",
    }


def test_other_columns_pass_through_and_teach_nothing(saved):
    (seed,) = read_isbns(saved(f"SKU,ISBN,Price,Shelf No.,Title\n007,{A},4.50,,Moss\n"))
    assert seed.columns == {"sku": "007", "price": "4.50", "shelf_no": "", "title": "Moss"}
    assert seed.facts == {"title": "Moss"}


def test_a_row_without_an_isbn_is_accounted_for(saved):
    (seed,) = read_isbns(saved('shelf,isbn\ntop,"="""""\n'))
    assert (seed.line, seed.key, seed.note) == (2, None, "the ISBN cell is empty")


def test_a_slipped_row_is_looked_up_but_teaches_nothing(saved):
    seed, _ = read_isbns(saved(f"isbn,title,author\n{A},Yes, Mostly,Ann\n{B},Moss,Bo\n"))
    assert (seed.key, seed.facts) == (A, {})
    assert "quotation marks" in seed.note


def test_numeric_cells_on_a_later_sheet(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet()
    for row in (["ISBN", "Pages"], [int(A), 96], [520963539, 120.0]):
        sheet.append(row)
    workbook.save(tmp_path / "books.xlsx")
    seeds = read_isbns(str(tmp_path / "books.xlsx"))
    assert [(seed.key, seed.facts["pages"]) for seed in seeds] == [(A, "96"), (B, "120")]


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (A, [A]),
        (f"{A}, 0-520-96353-9,,oops", [A, B, None]),
        (WRONG, [None]),
        (f"ISBN {WRONG}", [None]),
        ("123", [None]),
        (",".join([A] * 500), [A] * 500),
    ],
    ids=range(6),
)
def test_list(argument, expected):
    assert keys(read_isbns(argument)) == expected


@pytest.mark.parametrize("name", ["sede.txt", "seed", "seed.tx", "lists/2024", f"{A}.csv"])
def test_a_mistyped_file_name(name):
    with pytest.raises(InputError, match="no such file"):
        read_isbns(name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\n# none\n", "is empty"),
        ("isbn,title\n", "no ISBNs in .*: nothing is below its header"),
        ("title,shelf\nMoss,top\nFerns,low\n", "no column of ISBNs"),
    ],
)
def test_nothing_to_look_up(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_isbns(saved(text))


def test_samples(saved):
    text = f"ISBN13,isbn10,Book Title,Binding,Price,Series Name,Pages\n{A},,Moss,Cloth,£4,Field,\n"
    (seed,) = read_book_samples(saved(text))
    assert seed.key == A
    assert seed.facts == {"title": "Moss", "format": "Cloth", "price": "£4", "series_name": "Field"}


def test_our_own_feed_serves_as_samples(saved):
    text = (
        "\ufeffquery,site,url,isbn13,title,authors,fetched_at,input_sku\r\n"
        f"{A},a.example,https://a.example/1,{A},'=1+1,Ann Lee; Bo Wu,2025-01-01,7\r\n"
    )
    (seed,) = read_book_samples(saved(text))
    assert seed.facts == {"title": "=1+1", "authors": "Ann Lee; Bo Wu"}


@pytest.mark.parametrize(
    ("text", "message"),
    [("title\nMoss\n", "column called isbn"), (f"isbn\n{A}\n", "only ISBNs")],
)
def test_unusable_samples(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_book_samples(saved(text))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.sampled_from([A, WRONG, "isbn", "é", "9.7E+12", *',;\t\n\r"#= |[']), max_size=25)
)
def test_any_file_gives_seeds_or_a_sentence(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes("".join(pieces).encode())
    try:
        seeds = read_isbns(str(path))
    except InputError:
        return
    assert seeds
    assert all(seed.key == A or (seed.key is None and seed.note) for seed in seeds)


@pytest.mark.parametrize(
    "typed", ["978080442957351299", "9780804429573 51299", "9780804429573+51299"]
)
def test_a_scanned_barcode_loses_its_add_on(saved, typed):
    for argument in (typed, saved(f"{typed}\n"), saved(f"isbn,shelf\n{typed},top\n")):
        assert [seed.key for seed in read_isbns(argument)] == ["9780804429573"]


def test_printed_music_is_no_book():
    (seed,) = read_isbns("979-0-2600-0043-8")
    assert (seed.key, "printed music" in seed.note) == (None, True)
