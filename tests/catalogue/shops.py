"""Made shops in the shapes of common engines. Their stock follows from each product's number."""

import json
import re
from dataclasses import dataclass, field
from html import escape
from urllib.parse import unquote

from crawler.text.codes import check_digit
from tests.serving import Reply

LOOKS = ["Copper", "Linen", "Walnut", "Slate", "Amber", "Birch", "Cobalt"]
THINGS = ["Kettle", "Lamp", "Stool", "Basin", "Mirror", "Trivet", "Ladle", "Clock", "Vase"]
ROOMS = ["kitchen", "garden", "study"]

SHOPIFY_ROBOTS = """User-agent: *
Disallow: /admin
Disallow: /cart
Disallow: /orders
Disallow: /checkouts/
Disallow: /checkout
Disallow: /account
Disallow: /collections/*sort_by*
Disallow: /collections/*+*
Disallow: /collections/*%2B*
Disallow: */collections/*filter*&*filter*
Disallow: /*?*oseid=*
Disallow: /policies/
Disallow: /search
Disallow: /recommendations/products
Sitemap: {origin}/sitemap.xml
"""


def gtin(number):
    stem = f"50123{number:07d}"
    return stem + check_digit(stem)


def product(number):
    title = f"{LOOKS[number % 7]} {THINGS[number % 9]} No. {number + 1}"
    cents = 599 + number * 131 % 4000
    return {
        "number": number,
        "title": title,
        "slug": re.sub(r"\W+", "-", title.lower()),
        "sku": f"HW-{1000 + number}",
        "gtin": gtin(number),
        "cents": cents,
        "was": cents + 500 if number % 5 == 2 else None,
        "in_stock": number % 7 != 3,
        "room": ROOMS[number % 3],
    }


def truth(numbers):
    return sorted(
        (
            one["sku"],
            one["title"],
            one["cents"] / 100,
            "InStock" if one["in_stock"] else "OutOfStock",
        )
        for one in map(product, numbers)
    )


def offers(records):
    return sorted((one["sku"], one["title"], one["price"], one["availability"]) for one in records)


def as_json(data, status=200, **headers):
    return Reply(json.dumps(data), status, {"Content-Type": "application/json", **headers})


def sitemap(urls, root="urlset"):
    entry = "url" if root == "urlset" else "sitemap"
    entries = "".join(f"<{entry}><loc>{escape(url)}</loc></{entry}>" for url in urls)
    return Reply(
        f'<?xml version="1.0"?><{root}>{entries}</{root}>', headers={"Content-Type": "text/xml"}
    )


def money(cents):
    return f"£{cents / 100:.2f}"


@dataclass
class ListShop:
    """Categories with pagers, sort orders and filters, and neither an API nor a sitemap."""

    size: int = 30
    page_size: int = 4
    loads_more: bool = False
    extra_links: str = ""
    pages: dict = field(default_factory=dict)  # by path: answers that overrule the shop's own
    changes: dict = field(default_factory=dict)  # by number: what differs from `product`
    head = ""
    origin = ""

    def __call__(self, asked):
        self.origin = f"http://{asked.headers['Host']}"
        if asked.path in self.pages:
            answer = self.pages[asked.path]
            return answer(asked) if callable(answer) else answer
        return self.answer(asked.path, asked.fields())

    def answer(self, path, fields):
        if path == "/":
            featured = self.cards(range(min(3, self.size)))
            return self.framed("Hearth Wares", f"<h1>Welcome</h1><h2>Featured</h2>{featured}")
        if path == "/about":
            text = "<h1>About us</h1><p>We began in a shed. Delivery costs £3.95 on any order.</p>"
            return self.framed("About us", text)
        for room in ROOMS:
            if path == self.list_path(room):
                return self.category(room, int(fields.get("page", 1)))
        found = re.search(r"-no-(\d+)", path)
        if found and (number := int(found[1]) - 1) < self.size and self.is_path_of(path, number):
            return self.detail(self.product(number))
        return None

    def product(self, number):
        return product(number) | self.changes.get(number, {})

    def list_path(self, room):
        return f"/category/{room}"

    def path_of(self, one):
        return f"/item/{one['slug']}"

    def is_path_of(self, path, number):
        return path == self.path_of(self.product(number))

    def link_to(self, one):
        return self.path_of(one)

    def framed(self, title, content, body_class=""):
        menu = "".join(f'<a href="{self.list_path(room)}">{room.title()}</a>' for room in ROOMS)
        return (
            f'<!doctype html><html lang="en"><title>{title} | Hearth Wares</title>{self.head}'
            f'<body class="{body_class}"><header><a href="/">Hearth Wares</a><nav>{menu}</nav>'
            '<form action="/search" role="search"><input type="search" name="q"></form>'
            f'<a href="/cart">Basket</a></header><main>{content}</main>'
            f'<footer><a href="/about">About us</a>{self.extra_links}</footer>'
        )

    def cards(self, numbers):
        cards = "".join(
            f'<li class="card"><a href="{self.link_to(one)}"><img src="/i/{one["number"]}.jpg">'
            f'<h3>{one["title"]}</h3></a><span class="price">{money(one["cents"])}</span>'
            f'<a href="?add-to-cart={one["number"]}">Add to basket</a></li>'
            for one in map(self.product, numbers)
        )
        return f'<ul class="products">{cards}</ul>'

    def numbers_in(self, room):
        return range(ROOMS.index(room), self.size, len(ROOMS))

    def category(self, room, page):
        numbers = self.numbers_in(room)
        if not (shown := numbers[(page - 1) * self.page_size : page * self.page_size]):
            return None
        cards, more = self.cards(shown), ""
        if self.loads_more and page > 1:
            return cards
        if shown[-1] != numbers[-1] and self.loads_more:
            more = f'<button data-url="?page={page + 1}">Load more</button>'
        elif shown[-1] != numbers[-1]:
            more = f'<nav class="pagination"><a rel="next" href="?page={page + 1}">Next</a></nav>'
        views = ("sort_by=price", "limit=48", "colour=red", "order=name&dir=desc")
        tools = "".join(f'<a href="?{view}">{view}</a>' for view in views)
        content = f'<h1>{room.title()}</h1><div class="toolbar">{tools}</div>{cards}{more}'
        return self.framed(room.title(), content, self.category_class(room))

    def category_class(self, room):
        return ""

    def detail(self, one):
        was = f"<del>{money(one['was'])}</del> " if one["was"] else ""
        button = "<button>Add to basket" if one["in_stock"] else "<button disabled>Sold out"
        content = (
            f'<article class="product"><h1>{one["title"]}</h1>'
            f'<p class="price">{was}<span class="now">{money(one["cents"])}</span></p>'
            f'<p class="stock">{"In stock" if one["in_stock"] else "Out of stock"}</p>'
            f'<form method="post" action="/cart/add">{button}</button></form>'
            f"<table><tr><th>SKU</th><td>{one['sku']}</td></tr>"
            f"<tr><th>EAN</th><td>{one['gtin']}</td></tr>"
            f"<tr><th>Shelf</th><td>Bay {one['number'] * 3 + 11}</td></tr></table></article>"
        )
        return self.framed(one["title"], content + self.markup(one))

    def markup(self, one):
        return ""


@dataclass
class SitemapShop(ListShop):
    """Products, categories and articles all at the top level, in sitemaps under an index."""

    per_sitemap: int = 20
    robots: str = "User-agent: *\nDisallow: /search\nSitemap: {origin}/sitemap.xml\n"

    def list_path(self, room):
        return f"/{room}.html"

    def path_of(self, one):
        return f"/{one['slug']}.html"

    def answer(self, path, fields):
        if path == "/robots.txt":
            return Reply(
                self.robots.format(origin=self.origin), headers={"Content-Type": "text/plain"}
            )
        if path == "/sitemap.xml":
            starts = range(0, self.size, self.per_sitemap)
            names = ["sitemap_pages_1", *(f"sitemap_products_{start}" for start in starts)]
            return sitemap((f"{self.origin}/{name}.xml" for name in names), "sitemapindex")
        if path == "/sitemap_pages_1.xml":
            paths = ["/", "/about", *(f"/blog/note-{number}" for number in range(40))]
            return sitemap(self.origin + one for one in paths)
        if found := re.fullmatch(r"/sitemap_products_(\d+).xml", path):
            numbers = range(int(found[1]), min(int(found[1]) + self.per_sitemap, self.size))
            paths = [*map(self.list_path, ROOMS), *(self.path_of(self.product(n)) for n in numbers)]
            return sitemap(self.origin + one for one in paths)
        if path.startswith("/blog/"):
            return self.framed("Notes", f"<h1>Notes, {path[6:]}</h1><p>A word on polishing.</p>")
        return super().answer(path, fields)

    def markup(self, one):
        data = {"@type": "Product", "name": one["title"], "offers": self.offers(one)}
        return f'<script type="application/ld+json">{json.dumps(data)}</script>'

    def offers(self, one):
        return [
            {
                "@type": "Offer",
                "sku": variant["sku"],
                "gtin13": variant["gtin"],
                "price": f"{variant['cents'] / 100:.2f}",
                "priceCurrency": "GBP",
                "availability": "https://schema.org/"
                + ("InStock" if variant["in_stock"] else "OutOfStock"),
            }
            for variant in self.variants(one)
        ]

    def variants(self, one):
        return [one]


@dataclass
class ShopifyShop(SitemapShop):
    """With the engine's default robots.txt. Every tenth product also comes in a large size."""

    robots: str = SHOPIFY_ROBOTS
    most_per_page: int = 250
    json_surcharge: int = 0
    head = '<script>window.Shopify = {shop: "hearth"};</script>'

    def list_path(self, room):
        return f"/collections/{room}"

    def path_of(self, one):
        return f"/products/{one['slug']}"

    def link_to(self, one):
        return self.list_path(one["room"]) + self.path_of(one)

    def is_path_of(self, path, number):
        return path in (self.path_of(one := self.product(number)), self.link_to(one))

    def variants(self, one):
        large = {
            "sku": f"{one['sku']}-L",
            "gtin": gtin(one["number"] + 5_000_000),
            "cents": one["cents"] + 300,
        }
        return [one, one | large] if one["number"] % 10 == 0 else [one]

    def answer(self, path, fields):
        if found := re.fullmatch(r"(?:/collections/(\w+))?/products.json", path):
            numbers = self.numbers_in(found[1]) if found[1] else range(self.size)
            size, page = (
                min(int(fields.get("limit", 30)), self.most_per_page),
                int(fields.get("page", 1)),
            )
            shown = map(self.product, numbers[(page - 1) * size : page * size])
            return as_json({"products": list(map(self.row, shown))})
        return super().answer(path, fields)

    def row(self, one):
        variants = [
            {
                "sku": variant["sku"],
                "price": f"{(variant['cents'] + self.json_surcharge) / 100:.2f}",
                "compare_at_price": one["was"] and f"{one['was'] / 100:.2f}",
                "available": variant["in_stock"],
                "featured_image": None,
            }
            for variant in self.variants(one)
        ]
        own = {"title": one["title"], "handle": one["slug"], "vendor": "Hearth", "images": []}
        return own | {"body_html": "<p>Made to last.</p>", "product_type": "", "variants": variants}


@dataclass
class WooShop(ListShop):
    """The Store API, without pretty addresses for it, and with prices to three decimal places.

    The shop hides what is sold out. No page shows a product's variations.
    """

    sizes: dict = field(default_factory=dict)  # by number: how many variations it has
    head = '<link rel="https://api.w.org/" href="/index.php?rest_route=/">'

    def category_class(self, room):
        return f"archive tax-product_cat term-{room} term-{ROOMS.index(room) + 7} woocommerce"

    def __call__(self, asked):
        self.origin = f"http://{asked.headers['Host']}"
        if asked.fields().get("rest_route") != "/wc/store/v1/products":
            return super().__call__(asked)
        return self.store_api(asked.fields(), "stock_status[]=outofstock" in unquote(asked.target))

    def store_api(self, fields, asks_for_sold_out):
        size, page = int(fields.get("per_page", 10)), int(fields.get("page", 1))
        if size > 100:
            return as_json({"code": "rest_invalid_param"}, 400)
        room = ROOMS[int(fields["category"]) - 7] if "category" in fields else None
        numbers = self.numbers_in(room) if room else range(self.size)
        if fields.get("type") == "variation":
            rows = self.variations(self.product(int(fields["parent"])))
        else:
            rows = [self.row(self.product(number)) for number in numbers]
        if not asks_for_sold_out:
            rows = [row for row in rows if row["is_in_stock"]]
        return as_json(rows[(page - 1) * size : page * size], **{"X-WP-Total": len(rows)})

    def variations(self, one):
        return [
            self.row(one | {"sku": f"{one['sku']}-{size}", "cents": one["cents"] + size})
            | {
                "type": "variation",
                "variation": f"Size: {size}",
                "variations": [],
                "categories": [],
            }
            for size in range(self.sizes[one["number"]])
        ]

    def row(self, one):
        prices = {
            "price": str(one["cents"] * 10),
            "regular_price": str((one["was"] or one["cents"]) * 10),
        }
        return {
            "id": one["number"],
            "name": one["title"],
            "permalink": self.origin + self.path_of(one),
            "sku": one["sku"],
            "prices": prices
            | {"currency_code": "GBP", "currency_minor_unit": 3, "price_range": None},
            "categories": [
                {"name": one["room"], "link": self.origin + self.list_path(one["room"])}
            ],
            "variations": [{"id": size} for size in range(self.sizes.get(one["number"], 0))],
            "is_in_stock": one["in_stock"],
            "is_on_backorder": False,
        }


_APP = """<!doctype html><html lang="en"><title>Hearth Wares</title><div id="app"></div><script>
const get = path => fetch("/api/v2/" + path).then(answer => answer.json());
const money = pence => "£" + (pence / 100).toFixed(2), app = document.getElementById("app");
const slug = location.pathname.split("/")[2], price = one => money(one.cost.sale || one.cost.usual);
get("settings");
if (slug) get("items/" + slug).then(({item}) => app.innerHTML = `<main><h1>${item.label}</h1>
  <p class="price">${item.cost.sale ? `<del>${money(item.cost.usual)}</del>` : ""}
  ${price(item)}</p>
  <p>${item.qty ? "In stock" : "Out of stock"}</p><p>SKU: ${item.ref}</p></main>`);
else get("items?limit=8&offset=0").then(({data}) => app.innerHTML = `<main><h1>Our range</h1><ul>${
  data.map(one => `<li><h3><a href="/shop/${one.slug}">${one.label}</a></h3> ${price(one)}</li>`)
  .join("")
}</ul></main>`);
</script>"""


@dataclass
class ScriptedShop(ListShop):
    """Drawn by script. Its list has no codes or stock, and two prices for what is on sale."""

    def answer(self, path, fields):
        if path == "/api/v2/settings":
            return as_json({"banners": [{"label": "Welcome"}]})
        if path == "/api/v2/items":
            numbers = range(self.size)[int(fields["offset"]) :][: int(fields["limit"])]
            return as_json(
                {"data": [self.row(self.product(n)) for n in numbers], "meta": {"total": self.size}}
            )
        if found := re.fullmatch(r"/api/v2/items/.*-no-(\d+)", path):
            if int(found[1]) > self.size:
                return None
            one = self.product(int(found[1]) - 1)
            return as_json(
                {"item": self.row(one) | {"ref": one["sku"], "qty": 4 * one["in_stock"]}}
            )
        return _APP if path == "/" or path.startswith("/shop/") else None

    def row(self, one):
        cost = {"usual": one["was"] or one["cents"], "sale": one["cents"] if one["was"] else 0}
        return {"slug": one["slug"], "label": one["title"], "cost": cost}
