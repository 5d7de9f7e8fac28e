import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.extraction.kinds import Kind, ValueType, infer_type


@pytest.mark.parametrize(
    ("name", "samples", "kind"),
    [
        ("title", ["1984"], Kind.TEXT),
        ("pages", ["345", "1,024"], Kind.NUMBER),
        ("pages", ["345", "12", "96", "many"], Kind.NUMBER),
        ("price", ["12.50", "8"], Kind.PRICE),
        ("rent", ["$950", "1.200 €"], Kind.PRICE),
        ("year", ["1998"], Kind.YEAR),
        ("posted", ["11-23-2010", "3 März 2011"], Kind.DATE),
        ("isbn", ["978-0-306-40615-7"], Kind.ISBN),
        ("phone", ["0306406152"], Kind.IDENTIFIER),
        ("sku", ["002.937.72"], Kind.IDENTIFIER),
        ("image", ["https://a.example/1.jpg", "/2.png"], Kind.URL),
        ("height", ["6-5"], Kind.TEXT),
    ],
)
def test_the_kind_is_inferred(name, samples, kind):
    assert infer_type(name, samples).kind is kind


@pytest.mark.parametrize(
    ("name", "sample", "text", "value"),
    [
        ("price", "12.50", "Save 20% now 1.299,00 €", "1299.00"),
        ("price", "12.50", "CHF 1'299.5", "1299.50"),
        ("price", "12.50", "₹1,23,456", "123456.00"),
        ("price", "12,50", "$8.99", "8,99"),
        ("price", "9,970", "MSRP $11995", "11,995"),
        ("price", "$5.00", "£7.25 each", "£7.25"),
        ("price", "5,00 €", "7.25", "7,25 €"),
        ("price", "12.50", "Call us", None),
        ("pages", "345", "1.024 Seiten", "1024"),
        ("ratio", "0.5", "3.142", "3.142"),
        ("low", "4", "-12 °C", "-12"),
        ("year", "1998", "No. 120105, June 2010", "2010"),
        ("isbn", "9781861972712", "ISBN 0-306-40615-2", "9780306406157"),
        ("isbn", "1861972717", "978-0-306-40615-7", "0306406152"),
        ("isbn", "9781861972712", "9780306406158", None),
        ("sku", "A-113", "N/A", None),
        ("date", "2010-06-01", "le 14 juillet 2019", "2019-07-14"),
        ("date", "2010-06-01", "2019-07-14T10:00:00Z", "2019-07-14"),
        ("date", "2010-06-01", "31/02/2019", None),
        ("image", "https://a.example/1.jpg", "javascript:void(0)", None),
    ],
)
def test_a_value_is_checked_and_written_like_the_samples(name, sample, text, value):
    assert next(iter(infer_type(name, [sample]).find(text)), None) == value


@pytest.mark.parametrize(
    ("kind", "one", "other", "least", "most"),
    [
        (Kind.PRICE, "1,299", "1299.00", 1, 1),
        (Kind.NUMBER, "345", "346", 0, 0),
        (Kind.ISBN, "9780306406157", "978", 0, 0),
        (Kind.IDENTIFIER, "002.937.72", "00293772", 1, 1),
        (Kind.TEXT, "Jose Ibanez", "JOSÉ IBÁÑEZ", 0.95, 0.99),
        (Kind.TEXT, "Okafor, Mira", "Mira Okafor", 0.75, 0.95),
        (Kind.TEXT, "Moth Season (Wings #2)", "Moth Season", 0.75, 0.95),
        (Kind.TEXT, "Volume 11", "Volume 12", 0, 0.7),
        (Kind.TEXT, "Northlight", "Foxglove", 0, 0),
    ],
)
def test_similarity_is_typed(kind, one, other, least, most):
    assert least <= ValueType(kind).similarity(one, other) <= most


@given(st.integers(0, 10**11), st.sampled_from(["1234.50", "$1,234.50", "1.234,50 €", "1 234,50"]))
def test_a_price_keeps_its_amount_in_every_form(cents, form):
    plain = f"{cents // 100}.{cents % 100:02}"
    (written,) = ValueType(Kind.PRICE, form).find(plain)
    assert ValueType(Kind.PRICE, "1234.50").find(written) == [plain]


@given(st.text("0123456789٣.,-/ $€aXmarç年月", min_size=1, max_size=24))
def test_any_sample_has_a_type_whose_values_equal_themselves(text):
    for kind in Kind:
        value_type = infer_type("field", [text], kind)
        assert all(value_type.similarity(value, value) == 1 for value in value_type.find(text))
