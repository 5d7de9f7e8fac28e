import pytest

from crawler.documents.page import Page
from crawler.navigation.forms.search_forms import form_leads
from crawler.navigation.link_text import forbids_following
from crawler.navigation.results.main_list import result_list
from crawler.navigation.side_effects import has_side_effects, is_worth_a_request
from tests.focused.web import GOOD, fetched, page, plain, site_of_pages
from tests.serving import Reply

SITE = "https://shop.example"
UNSAFE = """/?add-to-cart=7 /product/mug/?add_to_wishlist=7 /cart/ /checkout/ /lost-password/
    /my-account/orders/ /basket?remove_item=4f /wp-login.php?action=logout /cart/add?id=3 /cart/7:1
    /account/logout /index.php?main_page=product_info&action=buy_now&products_id=7
    /index.php?main_page=logoff /index.php?main_page=shopping_cart /index.php?route=checkout/cart
    /index.php?route=account/wishlist /index.php?dispatch=checkout.add /index.php?fnc=tobasket
    /fr/panier?add=1 /index.php?controller=cart /?mylogout= /wishlist/index/add/product/7/
    /catalog/product_compare/add/product/7 /customer/account/login/ /cart.php?action=add
    /en-gb/basket/ /shop/basket/add/7/ /books/basket/add/7 /logoff.php /shopping_cart.php
    /on/store/Sites-a/en_US/Cart-AddProduct?pid=7 /Warenkorb /de/merkzettel /abmelden
    /mon-compte /d%C3%A9connexion /carrito /finalizar-compra /carrello /carrinho /winkelwagen
    /koszyk /varukorg /AddToCart.aspx?id=7 /product/7/add-to-basket /#/checkout /users/sign_out
    /cgi-bin/koha/opac-reserve.pl?biblionumber=7 /cart;jsessionid=1A
    /personal/basket.php /wishlist-2/ /int_en/customer/account/ /do?submit.addToCart=1""".split()  # noqa: SIM905
SAFE = """/ /product/golf-cart /wiki/Basket /wiki/Logout /product/basket /collections/basket
    /product-category/bag/ /books/checkout-19 /the-cart-driver /home/storage/basket /tag/checkout
    /search?q=cart /?s=log+out /blog/how-to-checkout /accounting /cartography /p/register
    /index.php?main_page=product_info&products_id=7 /index.php?route=product/product&product_id=7
    /?page=2&order=price /?action=search /add-ons /femme/basket /#/p/2 /#cart""".split()  # noqa: SIM905


@pytest.mark.parametrize("path", UNSAFE + SAFE)
def test_side_effects(path):
    assert has_side_effects(SITE + path) is (path in UNSAFE)


SWITCHES = """/currency?code=EUR /?currency=EUR /mugs?currency=EUR /?___store=de /localization
    /setlang/fr /i18n/setlang/?language=fr /de/currency/eur /lang/fr /?lang=fr /change-country/gb
    /index.php?set_currency=USD /index.php?select_lang=th_TH /directory/currency/switch/currency/EUR
    /stores/store/redirect/___store/de /index.php?route=common/currency.save&code=EUR
    /index.php?route=common/language/language /?SubmitCurrency=1&id_currency=2 /?wmc-currency=EUR
    /prefs?country=GB&return=/mugs /index.php?route=common/home&language=de-de""".split()  # noqa: SIM905
NO_SWITCHES = """/currency /currency?page=2 /currency/old /currency.php?id=5 /wiki/Localization
    /books/language/fr /store/switch /products/language-switch /market-update /wine?country=FR
    /mugs?cur=2 /index.php?route=product/product&language=en-gb&product_id=7 /de/""".split()  # noqa: SIM905


@pytest.mark.parametrize("path", SWITCHES + NO_SWITCHES)
def test_a_switch_of_currency_country_or_language(path):
    alone_on_a_page = Page(f"{SITE}/cups", f'<a href="{path}">Go</a>')
    assert has_side_effects(SITE + path) is (path in SWITCHES)
    assert has_side_effects(SITE + path, alone_on_a_page) is (path in SWITCHES)


@pytest.mark.parametrize("address", ["/", "/cups", "/cups?{own}"])
@pytest.mark.parametrize(
    ("own", "other"), [("language=en-gb", "language=de-de"), ("currency=USD", "currency=EUR")]
)
def test_what_all_links_carry_is_no_switch(address, own, other):
    cards = "".join(
        f'<li><h3><a href="/mug-{n}?{own}">Mug {n}</a></h3> $5.00</li>' for n in range(4)
    )
    here = address.partition("?")[0]
    html = f'<a href="{here}?{other}">Other</a> <a href="/tea?{other}">Tea</a><ul>{cards}</ul>'
    shown = Page(SITE + address.format(own=own), html)
    mugs = [f"{SITE}/mug-{n}?{own}" for n in range(4)]
    assert [link.url for link in shown.links if is_worth_a_request(link.url, shown)] == mugs
    assert [link.url for link in result_list(shown).links] == mugs
    assert sorted(url for _, url in form_leads(shown)) == mugs


def test_a_single_hit_may_name_its_currency():
    hit = Page(f"{SITE}/search?q=mug", '<a href="/products/mug?currency=USD">Mug</a>')
    assert not has_side_effects(hit.links[0].url, hit)


@pytest.mark.parametrize("path", ["/trolley.html", "/shopping-bag.html", "/basket", "/cart.html"])
def test_goods_that_are_named_like_the_basket(path):
    assert is_worth_a_request(SITE + path, in_sitemap=True)
    cards = "".join(f'<li><a href="{one}">Blue thing</a> £9.00</li>' for one in ("/mug", path))
    listing = Page(SITE, f"<main><ul>{cards}</ul></main>")
    assert [link.href for link in result_list(listing).links] == ["/mug", path]
    menu = Page(SITE, f'<ul><li><a href="/help">Help</a><li><a href="{path}">Bag</a> £0.00</ul>')
    assert not is_worth_a_request(SITE + path, menu)


@pytest.mark.parametrize("path", ["/cart/", "/basket?add=7", "/basket.php", "/my-account/bag"])
def test_a_sitemap_does_not_excuse_the_basket_itself(path):
    assert not is_worth_a_request(SITE + path, in_sitemap=True)


def test_no_such_link_leads_to_a_search_form():
    html = "".join(f'<a href="{path}">Search</a>' for path in UNSAFE + SWITCHES)
    assert form_leads(Page(SITE, html)) == []


@pytest.mark.parametrize(
    ("header", "forbids"),
    [
        ("nofollow", True),
        ("noindex, NoFollow", True),
        ("none", True),
        ("wrapsmith: noindex, nofollow", True),
        ("unavailable_after: Fri, 25 Jun 2030 15:00:00 GMT, nofollow", True),
        ("noindex", False),
        ("otherbot: noindex, nofollow", False),
        ("max-image-preview: none", False),
    ],
)
def test_robots_header(header, forbids):
    fetched_page = Page(SITE, "<p>Text")
    fetched_page.robots_tags = (header,)
    assert forbids_following(fetched_page) is forbids


@pytest.mark.parametrize("spider", ["focused", "deepweb"])
def test_a_crawl_asks_for_none_of_them_and_obeys_the_header(wrapsmith, serve, spider):
    closed = page("Closed planets", "/never", text=GOOD)
    pages = {
        "/": page("Planets", *UNSAFE, "/product/golf-cart", "/closed", text=GOOD),
        "/product/golf-cart": page("Golf cart", text=GOOD),
        "/closed": Reply(closed, headers={"X-Robots-Tag": "nofollow"}),
    }
    site = serve(site_of_pages(pages))
    listed = "".join(f"<url><loc>{site.url}{path}</loc></url>" for path in ("/cart/", "/logout"))
    pages["/robots.txt"] = plain(f"Sitemap: {site.url}/map.xml")
    pages["/map.xml"] = plain(f"<urlset>{listed}</urlset>", "text/xml")
    wrapsmith.crawl(spider, keywords="planet, orbit", urls=site.url)
    asked = set(fetched(site)) - {"/map.xml"}
    assert {"/", "/closed"} <= asked <= {"/", "/closed", "/product/golf-cart"}


def test_the_start_of_a_robots_txt_over_the_size_limit_is_obeyed(wrapsmith, serve):
    rules = "User-agent: *\nDisallow: /private\n" + "# padding\n" * 1_200_000 + "Disallow: /open\n"
    pages = {"/": page("Planets", "/private", "/open"), "/open": page("Open")}
    site = serve(site_of_pages({**pages, "/robots.txt": plain(rules)}))
    wrapsmith.crawl("focused", keywords="planet", urls=site.url)
    assert fetched(site) == ["/", "/open"]
