"""Result pages in the style of common shop engines and catalogues."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.navigation.results.main_list import result_list

SITE = "https://shop.example"
ISBN = "9780306406157"
NAMES = "Salt Amber Winter Harbour Glass Orchard Iron River Paper Lantern".split()  # noqa: SIM905
TITLES = [f"{a} {b}" for a in NAMES[:2] for b in NAMES]


def box(heading, href="/top/{n}"):
    items = "".join(
        f'<li><a href="{href.format(n=900 + n, slug=f"big-{n}")}">A Very Big Seller {n}</a></li>'
        for n in range(6)
    )
    return f"<h3>{heading}</h3><ul>{items}</ul>"


MENU = "".join(f'<li><a href="/{name.lower()}">{name} books</a></li>' for name in NAMES)

# Name: (search URL, a result's href, a row, the page around the rows, the page's empty notice)
LAYOUTS = {
    "shopify": (
        "/search?q={query}&type=product",
        "/products/{slug}?_pos={n}&_sid=4f2&_ss=r",
        """<li class="grid__item"><div class="card-wrapper"><div class="card__media"><img></div>
        <div class="card__content"><h3 class="card__heading"><a href="{href}">{title}</a></h3>
        <span class="badge">Bestseller</span><a href="/collections/vendors?q=Ann{n}">Ann</a>
        </div></div></li>""",
        """<header><ul>{menu}</ul><a href="/cart">0 items</a></header><main id="MainContent">
        <h1>Search results</h1>{notice}<div class="facets-container"><a
        href="/search?q=x&filter.v=1">
        In stock</a></div><ul class="grid product-grid">{rows}</ul>
        <div class="product-recommendations">{box}</div></main>""",
        '<p role="status">No results found for “{query}”. Check the spelling.</p>',
    ),
    "woocommerce": (
        "/?s={query}&post_type=product",
        "/product/{slug}/",
        """<li class="product post-{n} featured product_cat-bestsellers"><a href="{href}"
        class="woocommerce-LoopProduct-link"><img><h2>{title}</h2><span>£5</span></a>
        <a href="?add-to-cart={n}" class="button">Add to basket</a></li>""",
        """<div class="site right-sidebar"><ul class="menu">{menu}</ul>
        <div class="widget_shopping_cart"><p>No products in the basket.</p></div>
        <div id="primary"><header><h1>Search results: “{query}”</h1></header>{notice}
        <ul class="products columns-4">{rows}</ul></div>
        <div id="secondary" class="widget-area">{box}</div></div>""",
        '<p class="woocommerce-info">No products were found matching your selection.</p>',
    ),
    "magento": (
        "/catalogsearch/result/?q={query}",
        "/{slug}.html",
        """<li class="item product product-item"><div class="product-item-info">
        <a href="{href}" class="product photo"><img></a><div class="product details">
        <strong class="product name"><a class="product-item-link" href="{href}">{title}</a></strong>
        <a class="action view" href="{href}#reviews">3 Reviews</a>
        <a href="/wishlist/index/add/product/{n}/">Add to Wish List</a></div></div></li>""",
        """<nav><ul>{menu}</ul></nav><main><h1>Search results for: '{query}'</h1>
        <div class="columns"><div class="column main">{notice}<div class="search results">
        <div class="toolbar"><a href="?q={query}&p=2">2</a></div><ol class="products
        list">{rows}</ol>
        </div><dl class="block"><dt>Related search terms</dt>
        <dd><a href="/catalogsearch/result/?q=other">other</a></dd></dl></div>
        <div class="sidebar sidebar-main">{box}<div>You have no items to compare.</div></div>
        </div></main>""",
        '<div class="message notice"><div>Your search returned no results.</div></div>',
    ),
    "prestashop": (
        "/fr/recherche?controller=search&s={query}",
        "/fr/romans/{n}-{slug}.html",
        """<div class="js-product product"><article class="product-miniature">
        <a href="{href}" class="thumbnail"><img></a><h2 class="h3 product-title">
        <a href="{href}">{title}</a></h2><a class="quick-view" href="#">Aperçu</a></article>
        </div>""",
        """<main><header id="header"><ul>{menu}</ul></header><div id="left-column">{box}</div>
        <section id="main"><h2>Résultats de la recherche</h2>{notice}<section id="products">
        <div class="products row">{rows}</div></section></section></main>""",
        "<h4>Aucun résultat pour votre recherche</h4>",
    ),
    "opencart": (
        "/index.php?route=product/search&search={query}",
        "/index.php?route=product/product&product_id={n}&search=x",
        """<div class="product-layout"><div class="image"><a href="{href}"><img></a></div>
        <div class="caption"><h4><a href="{href}">{title}</a></h4></div></div>""",
        """<nav><ul>{menu}</ul></nav><div id="content"><h1>Search - {query}</h1>
        <h2>Products meeting the search criteria</h2>{notice}
        <a href="/index.php?route=product/compare">Product Compare (0)</a>
        <div class="row">{rows}</div>{box}</div>""",
        "<p>There is no product that matches the search criteria.</p>",
    ),
    "koha": (
        "/cgi-bin/koha/opac-search.pl?idx=&q={query}",
        "/cgi-bin/koha/opac-detail.pl?biblionumber={n}",
        """<tr><td><input type="checkbox"></td><td class="bibliocol"><div id="title_summary_{n}">
        <a class="title" href="{href}">{title}</a> by
        <a href="/cgi-bin/koha/opac-search.pl?q=au:Ann{n}">Ann Lee</a><span class="results_summary">
        Publisher: Ash</span><div class="actions-menu">
        <a href="/cgi-bin/koha/opac-reserve.pl?biblionumber={n}">Place hold</a></div></div>
        </td></tr>""",
        """<div class="main"><div id="search-facets"><ul>{menu}</ul></div>{notice}
        <div class="searchresults"><table>{rows}</table></div></div>""",
        '<h1 id="numresults">No results found!</h1>',
    ),
    "vufind": (
        "/Search/Results?lookfor={query}&type=AllFields",
        "/Record/{n}",
        """<li id="result{n}" class="result"><div class="media"><div class="result-body">
        <div><a href="{href}" class="title getFull">{title}</a></div>
        <div>by <a href="/Author/Home?author=Lee{n}">Lee, Ann Margaret Elizabeth</a></div></div>
        <div class="result-links"><a href="/Record/{n}/Save">Save to List</a></div></div></li>""",
        """<div role="main"><div class="mainbody left">{notice}<ol class="record-list">{rows}</ol>
        </div><div class="sidebar right"><h2>Narrow Search</h2><ul>{menu}</ul></div></div>""",
        "<p>Your search - <b>{query}</b> - did not match any resources.</p>",
    ),
    "webforms": (
        "/Default.aspx",
        "/Show.aspx?b={n}",
        """<tr class="Row{n}"><td><a href="/List.aspx?writer={n}">Ann Lee</a></td>
        <td><a id="grid_ctl{n}_lnk" href="{href}">{title} and other stories</a></td>
        <td><a href="javascript:__doPostBack('buy','{n}')">Buy</a></td></tr>""",
        """<form id="aspnetForm"><table><tr><td id="ctl00_leftNav"><ul>{menu}</ul>{box}</td><td>
        {notice}<table id="ctl00_grid"><tr><th><a href="?sort=t">Title</a></th></tr>{rows}</table>
        </td></tr></table></form>""",
        '<span id="ctl00_msg">Keine Treffer</span>',
    ),
    "data table": (
        "/library/items?_search={query}",
        "/library/items/{n}",
        '<tr><td><a href="{href}">{n}</a></td><td>{title}</td></tr>',
        """<div class="not-footer"><h1>items</h1><p>This data as
        <a href="/library/items.json?_search={query}">json</a>
        <a href="/library?sql=select+1">View and edit SQL</a></p>{notice}<table><thead><tr><th>
        <a href="/library/items?_search={query}&_sort=id">id</a></th></tr></thead>
        <tbody>{rows}</tbody></table></div>""",
        "<p>0 records</p>",
    ),
    "bare lists": (
        "/find?w={query}",
        "/b/{n}",
        '<li><a href="{href}">{title}</a> by <a href="/people/{n}">Ann</a></li>',
        "<div>{box}</div><div><h1>{query}</h1>{notice}<ul>{rows}</ul></div>",
        "<p>Sorry, we could not find anything.</p>",
    ),
    "lines": (
        "/cgi-bin/find.cgi?word={query}",
        "/cgi-bin/show.cgi?no={n}",
        '<a href="{href}">{title}</a> 1,200円<br>',
        '<a href="/">トップ</a><h2>検索結果</h2>{notice}{rows}<hr>{box}',
        "該当する商品はありません。",
    ),
}


def slug(title):
    return title.lower().replace(" ", "-")


def result_page(layout, count, query=ISBN, heading="Bestsellers"):
    url, href, row, around, notice = LAYOUTS[layout]
    hrefs = [href.format(n=n, slug=slug(title)) for n, title in enumerate(TITLES[:count], 1)]
    rows = "".join(row.format(href=h, title=TITLES[n], n=n + 1) for n, h in enumerate(hrefs))
    html = around.format(
        menu=MENU,
        box=box(heading, href),
        rows=rows,
        query=query,
        notice="" if count else notice.format(query=query),
    )
    return Page(SITE + url.format(query=query), f"<title>Shop</title>{html}"), hrefs


def result_links(page, query=None, **options):
    found = result_list(page, query, **options)
    return found.links if found else []


def hrefs_of(links):
    return [link.href for link in links]


@pytest.mark.parametrize("count", [0, 1, 2, 20])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_result_once_and_nothing_else(layout, count):
    page, hrefs = result_page(layout, count)
    assert hrefs_of(result_links(page, ISBN)) == hrefs
    assert kind_of(page, ISBN) is (PageKind.RESULTS if count else PageKind.EMPTY)


@pytest.mark.parametrize("count", [0, 1, 20])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_frame_exposes_a_box_in_an_unknown_language(layout, count):
    home, _ = result_page(layout, 0, heading="Vinsælast")
    page, hrefs = result_page(layout, count, heading="Vinsælast")
    template_links = frozenset(link.url for link in home.links)
    assert hrefs_of(result_links(page, ISBN, template_links=template_links)) == hrefs


@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_results_that_the_home_page_links_to_as_well_are_kept(layout, count):
    page, hrefs = result_page(layout, count)
    template_links = frozenset(link.url for link in page.links)
    assert hrefs_of(result_links(page, ISBN, template_links=template_links)) == hrefs


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_hinted_title_comes_first(layout):
    page, hrefs = result_page(layout, 20)
    found = hrefs_of(result_links(page, ISBN, hints=["amber iron"]))
    assert found[0] == hrefs[TITLES.index("Amber Iron")]
    assert sorted(found) == sorted(hrefs)


def listing(rows, before=""):
    return Page(f"{SITE}/search?q=x", f"<h1>Results</h1>{before}<ul>{rows}</ul>")


def test_the_row_with_the_query_comes_first_whatever_its_hyphens():
    page = listing(
        f'<li><a href="/b/1?q={ISBN}&pos=1">Optics</a> 978-0-8044-2957-3</li>'
        f'<li><a href="/b/2?q={ISBN}&pos=2">Optics</a> 978-0-306-40615-7</li>'
    )
    assert result_links(page, ISBN)[0].href.startswith("/b/2")


def test_an_exact_title_comes_before_a_longer_one():
    page = listing('<li><a href="/c/1">EX-S8BK</a></li><li><a href="/c/2">EX-S8</a></li>')
    assert hrefs_of(result_links(page, "ex-s8")) == ["/c/2", "/c/1"]


@pytest.mark.parametrize(
    "before",
    [
        '<p style="display: none">No results found</p>',
        "<template><p>No results found</p></template>",
        "<p>There are no items in your basket.</p>",
        "<p>10 results</p>",
        "<p>Found 1 result. No results in e-books.</p>",
    ],
)
def test_other_denials_do_not_empty_the_list(before):
    assert hrefs_of(result_links(listing('<li><a href="/b/1">Optics</a></li>', before))) == ["/b/1"]


@pytest.mark.parametrize("title", ["No Matches", "Popular Science", "The Cart Driver", "About"])
def test_a_title_is_only_a_title(title):
    href = f"/book/{slug(title)}-7"
    page = listing(f'<li><h3><a href="{href}">{title}</a></h3><p>No books were found.</p></li>')
    assert hrefs_of(result_links(page, ISBN)) == [href]


def test_suggestions_under_an_empty_result_are_not_results():
    page = listing('<li><a href="/b/1">Optics</a></li>', "<p>Found <b>0</b> results. Try:</p>")
    assert result_links(page, ISBN) == []


def test_a_side_column_is_the_list_only_when_nothing_else_is():
    column = '<div class="left-col"><ul><li><h3><a href="/book/1">Optics</a></h3></ul></div>'
    url = f"{SITE}/search?q=x"
    assert hrefs_of(result_links(Page(url, column), ISBN)) == ["/book/1"]
    assert result_links(Page(url, f"{column}<p>Nothing found</p>"), ISBN) == []


def test_rows_whose_title_is_not_the_link():
    rows = "".join(
        f'<div class="hit"><h3>{title}</h3><p><a href="/b/{n}">Details</a></p></div>'
        for n, title in enumerate(["Optics", "Popular Science", "Filters", "Related Lives"])
    )
    page = Page(f"{SITE}/search?q=x", f"<h1>Results</h1>{rows}")
    assert hrefs_of(result_links(page)) == ["/b/0", "/b/1", "/b/2", "/b/3"]


def test_a_search_for_authors_finds_authors():
    page = listing("".join(f'<li><a href="/author/{n}">Ann Lee {n}</a></li>' for n in range(3)))
    assert len(result_links(page, "Ann Lee")) == 3


FRAGMENTS = st.sampled_from(
    [
        *("<ul>", "<li>", "</ul>", "<h1>", "</h1>", "<h3>Bestsellers</h3>", "<main>", "<!-- c -->"),
        *(
            "<div class=results>",
            "</div>",
            "<table><tr><td>",
            "no results",
            "Next",
            "1",
            "²",
            "</a>",
        ),
        *("<a href=/b/1>", "<a href=/b/2#x>", "<a href='http://[x'>", "<a href=?page=2>2", "<a>"),
        *("<form>", "<input name=q>", "<input type=password>", "<script></script>", "<?pi x?>"),
    ]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(FRAGMENTS, max_size=25), st.none() | st.text(max_size=5))
def test_any_markup_gives_distinct_links_of_the_page(fragments, query):
    page = Page(f"{SITE}/search?q=x", "".join(fragments))
    urls = [link.url for link in result_links(page, query)]
    assert len(set(urls)) == len(urls)
    assert set(urls) <= {link.url for link in page.links} - {page.url}
    assert kind_of(page, query) is not PageKind.RESULTS or urls


def test_a_paid_result_comes_last():
    rows = "".join(
        f'<li>{badge}<h3><a href="/book/{n}">{TITLES[n]}</a></h3></li>'
        for n, badge in enumerate(["<span>Sponsored</span>", "", ""])
    )
    page = Page(f"{SITE}/search?q={ISBN}", f"<main><h1>Search results</h1><ul>{rows}</ul></main>")
    assert [link.href for link in result_links(page, ISBN)] == ["/book/1", "/book/2", "/book/0"]


def test_a_word_in_one_address_does_not_split_the_list():
    slugs = ["emma", "the-book-thief", "kim", "middlemarch"]
    rows = "".join(f'<li><a href="/catalogue/{slug}/">{slug}</a>' for slug in slugs)
    page = Page("https://shop.example/search?q=novel", f"<h1>Results</h1><ol>{rows}</ol>")
    assert [link.text for link in result_links(page, "novel")] == slugs


def cards(count, href="/p/{n}", kind="card"):
    return "".join(
        f'<div class="{kind}"><a href="{href.format(n=n)}"><img src="{n}.jpg"><p>{TITLES[n]}</p>'
        f"<p>${n + 1}.99</p></a></div>"
        for n in range(count)
    )


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("route", ["#/", "#!/"])
def test_routes_are_different_pages(route, count):
    html = f'<main><h1>Results for x</h1><a href="#top">Top</a>{cards(count, route + "p/{n}")}'
    page = Page(f"{SITE}/{route}search?q=x", f'{html}<a href="{route}search?q=x&sort=a">Sort</a>')
    assert hrefs_of(result_links(page, "x")) == [f"{route}p/{n}" for n in range(count)]
    assert kind_of(page, "x") is PageKind.RESULTS


@pytest.mark.parametrize(
    "around",
    [
        '<h1>Search</h1><p>18 results found for "Bleach"</p><h2>Filters</h2><div>{}</div>',
        '<div><h2>Refine</h2><input type="checkbox"></div><div class="pagination-area">{}</div>',
        '<div class="sidebar-layout">{}</div>',
    ],
)
def test_a_grid_is_the_list_whatever_stands_around_it(around):
    page = Page(f"{SITE}/search?q=Bleach", around.format(cards(18)))
    assert len(result_links(page, "Bleach")) == 18
    assert kind_of(page, "Bleach") is PageKind.RESULTS


def test_a_category_has_its_odd_cards_but_not_its_banners_or_tiles():
    tiles = "".join(f'<li><h3><a href="/{name}"><img>{name}</a></h3></li>' for name in NAMES)
    odd = '<div class="deal"><span><a href="/p/odd">Odd One</a></span> $5</div>'
    banner = '<div class="card"><a href="/newsletter"><img><p>Join our club</p></a></div>'
    html = f"<h1>Mugs</h1><ul>{tiles}</ul><div>{odd}{cards(4)}{banner}</div>"
    html += f"<section><h2>You may also like</h2><div>{cards(8, '/p/other-{n}')}</div></section>"
    found = hrefs_of(result_links(Page(f"{SITE}/mugs", html)))
    assert found == ["/p/odd", "/p/0", "/p/1", "/p/2", "/p/3"]


def test_a_home_pages_bestsellers_count_only_on_request():
    page = Page(SITE, f"<h1>Shop</h1><h2>Bestsellers</h2><div>{cards(4)}</div>")
    assert result_links(page) == []
    assert len(result_links(page, suggestions=True)) == 4


def test_a_page_of_bestsellers_is_a_list():
    assert len(result_links(Page(f"{SITE}/top", f"<h1>Bestsellers</h1><div>{cards(4)}</div>"))) == 4


@pytest.mark.parametrize("caption", ['<i class="icon"></i>', "By this"])
def test_links_that_repeat_the_search_in_another_order_are_no_results(caption):
    orders = ("newest", "oldest", "az", "za", "cheapest", "dearest", "rated", "named")
    bar = "".join(f'<a href="/search/{order}?q=It">{caption}</a>' for order in orders)
    html = f'<h2>1 result for It</h2><div>{bar}</div><div><a href="/work/7">It</a></div>'
    found = result_list(Page(f"{SITE}/search/best?q=It", html), "It")
    assert [link.url for link in found.links] == [f"{SITE}/work/7"]


@pytest.mark.parametrize("href", ["/search/7?q=It", "/search/show?q=It&n=1", "/shop/it?q=It"])
def test_a_result_may_carry_the_query(href):
    html = f'<h2>1 result for It</h2><div><h3><a href="{href}">It</a></h3></div>'
    found = result_list(Page(f"{SITE}/search/best?q=It", html), "It")
    assert [link.url for link in found.links] == [SITE + href]
