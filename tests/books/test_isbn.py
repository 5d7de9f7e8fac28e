import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import ean
from stdnum import isbn as reference

from crawler.text.codes import find_isbns, isbn_spellings, to_isbn10, to_isbn13

BOOK = "9780804429573"
OTHER = "9791090636071"

quick = settings(derandomize=True, deadline=None, max_examples=100)
isbns = st.from_regex(r"97[89][0-9]{8}", fullmatch=True).flatmap(
    lambda stem: st.sampled_from([stem + d for d in "0123456789" if d != stem[3]]).map(
        lambda digits: digits + ean.calc_check_digit(digits)
    )
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("080442957x", BOOK),
        ("0-8044-2957-X", BOOK),
        ("ISBN 978-0-8044-2957-3", BOOK),
        ("isbn-10: 080442957X", BOOK),
        ("ISBN13:9780804429573", BOOK),
        ("urn:isbn:9780804429573", BOOK),
        (" 978 0 8044 2957 3\n", BOOK),
        ("978–0–8044–2957–3", BOOK),
        ("\u200e978-0804429573", BOOK),
        ("９７８０８０４４２９５７３", BOOK),
        ("ISBN 1032123451", "9781032123455"),
        (OTHER, OTHER),
        ("9780804429574", None),
        ("4006381333931", None),
        ("0000000000", None),
        ("439023483.0", None),
        ("", None),
    ],
)
def test_to_isbn13(text, expected):
    assert to_isbn13(text) == expected


def test_spellings():
    assert isbn_spellings(BOOK) == {
        "isbn13": BOOK,
        "isbn10": "080442957X",
        "hyphenated": "978-0-8044-2957-3",
    }
    assert isbn_spellings(OTHER) == {"isbn13": OTHER, "hyphenated": "979-10-90636-07-1"}
    assert to_isbn10(OTHER) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"See {OTHER}, then 0-8044-2957-X.", [OTHER, BOOK]),
        (f"ISBN-10 080442957X ISBN-13 {BOOK}", [BOOK]),
        (f"https://shop.example/volume-2-{BOOK}?ref=1", [BOOK]),
        (f"https://shop.example/?q=isbn%3A{BOOK}", [BOOK]),
        (f"https://shop.example/?q=ISBN%20{BOOK}", [BOOK]),
        (f"ISBN13{BOOK}", [BOOK]),
        ("ISBN 10 0 8044 2957 X", [BOOK]),
        (f"978 {BOOK}", [BOOK]),
        (f"2011 {BOOK} 345 pages", [BOOK]),
        (f"order 55{BOOK}", []),
        (f"{BOOK}0", []),
        ("978-0-439-02348-3", []),
        ("call 043-902-3483", []),
        ("page 0 4 3 9 0 2 3 4 8 3", []),
    ],
)
def test_find_isbns(text, expected):
    assert find_isbns(text) == expected


@quick
@given(isbns)
def test_every_spelling_leads_back(isbn13):
    for spelling in isbn_spellings(isbn13).values():
        assert reference.is_valid(spelling)
        assert to_isbn13(spelling) == isbn13
        assert find_isbns(f"ISBN: {spelling} (paperback)") == [isbn13]


@quick
@given(isbns, st.integers(0, 12), st.integers(1, 9))
def test_one_wrong_digit_is_noticed(isbn13, place, shift):
    wrong = f"{isbn13[:place]}{(int(isbn13[place]) + shift) % 10}{isbn13[place + 1 :]}"
    assert to_isbn13(wrong) is None
