import pytest

from crawler.documents.urls import is_home_page, market_of, product_identity, url_template

SITE = "https://www.shop.example"


@pytest.mark.parametrize(
    "step", ["de", "uk", "us", "ch", "no", "en-ca", "hi-in", "en_GB", "ca-fr", "en-eu", "zh-Hans"]
)
def test_a_market_is_the_first_step_in_lower_case(step):
    for rest in ("", "/", "/collections/garden", "?page=2"):
        assert market_of(f"{SITE}/{step}{rest}") == step.lower()
    assert market_of(f"{SITE}/shop/{step}/") == ""


@pytest.mark.parametrize("step", ["", "p", "tv", "cd", "dp", "pc", "my-tv", "hi-fi", "de-icer"])
def test_other_short_steps_are_no_market(step):
    assert market_of(f"{SITE}/{step}/7") == ""


@pytest.mark.parametrize(
    ("path", "is_home"),
    [
        ("", True),
        ("/#top", True),
        ("/#/", True),
        ("/hi-in/", True),
        ("/de/Default.aspx", True),
        ("/?utm_source=mail&lang=fr", True),
        ("/index.php?route=common/home&language=en-gb", True),
        ("/index.php?main_page=index&cPath=3", False),
        ("/?p=12", False),
        ("/?q=home", False),
        ("/?blue-mug", False),
        ("/#/mugs", False),
        ("/tv/", False),
    ],
)
def test_home_page(path, is_home):
    assert is_home_page(SITE + path) is is_home


@pytest.mark.parametrize(
    ("path", "stored"),
    [
        ("/", ""),
        ("/collections/sale/products/mug/?utm_source=a", "/products/mug"),
        ("/mug?size=2&colour=red", "/mug?colour=red&size=2"),
        ("/index.php?route=product&path=3&product_id=7", "/index.php?product_id=7&route=product"),
    ],
)
def test_a_products_identity_stays_as_stores_have_it(path, stored):
    assert product_identity(SITE + path) == f"shop.example{stored}"


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("/en-ca/products/mug.html", "products/*.html"),
        ("/2031/mug", "*/*"),
        ("/?route=product&id=7", "?id?route=product"),
    ],
)
def test_template(path, template):
    assert url_template(SITE + path) == template


@pytest.mark.parametrize(
    ("one", "other", "are_alike"),
    [
        ("/products/mug", "/products/cup?variant=2", True),
        ("/book.php?id=1", "/book.php?id=2&from=search", True),
        ("/book.php?id=1", "/author.php?id=1", False),
        ("/?route=book&id=1", "/?route=author&id=1", False),
        ("/en/book/1", "/en/author/1", False),
    ],
)
def test_the_links_of_one_list_share_a_template(one, other, are_alike):
    templates = {url_template(SITE + path, all_parameters=False) for path in (one, other)}
    assert (len(templates) == 1) is are_alike
