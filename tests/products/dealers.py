"""Invented pages of dealers and marketplaces, each with the offers that it has."""

from tests.products.pages import BUY, offer, stated

USED = "https://schema.org/UsedCondition"
IN, OUT = "InStock", "OutOfStock"
NEW_PRICE = f'<p class="price">£9.00</p>{BUY}'
NEW = ("new", 9, None, IN)
OTHERS = "".join(
    f'<li><a href="/p/{name}">{name} Toaster</a> <span>Very Good</span> <b>£{price}.00</b></li>'
    for name, price in (("Tern", 1), ("Gull", 2), ("Wren", 6))
)


def table(headings, *rows):
    head = "".join(f"<th>{one}</th>" for one in headings.split(","))
    cells = ("".join(f"<td>{one}</td>" for one in row) for row in rows)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def tile(number, grade, price, shipping):
    return f"""<div class="result" data-listing-id="{number}">
      <a href="/copy/{number}"><img src="/{number}.jpg" alt="Heron Kettle"></a>
      <div class="about"><h3><a href="/copy/{number}">Heron Kettle</a></h3>
        <p>Seller: <a href="/shops/{number}">Attic {number}</a>, Leeds</p>
        <p>Condition: {grade}. Light marks from use, as the photos show.</p></div>
      <div class="box"><p class="item-price">£{price}</p><p>{shipping}</p>{BUY}</div></div>"""


def options(*variants):
    rows = [
        {"@type": "Product", "name": name, "sku": f"HK-{price}", "offers": offer(price)}
        for name, price in variants
    ]
    group = stated(hasVariant=rows).replace('"Product"', '"ProductGroup"', 1)
    return f'{group}<p class="price">£{variants[0][1]}.00</p>{BUY}'


# By layout: the page's body, and each offer's condition, price, shipping and stock.
LAYOUTS = {
    "one copy, in markup": (
        stated(offer(4, itemCondition=USED)) + f'<p class="price">£4.00</p>{BUY}',
        [("used", 4, None, IN)],
    ),
    "one copy, in a meta tag": (
        f'<meta property="product:condition" content="refurbished"><p class="price">£4.00</p>{BUY}',
        [("refurbished", 4, None, IN)],
    ),
    "one copy, in a row": (
        f'<p class="price">£4.00</p><p>+ £2.50 delivery</p>{BUY}<p>Condition: Very Good</p>',
        [("used", 4, 2.5, IN)],
    ),
    "one copy, in a list of facts": (
        f'<p>RRP: £20.00</p><p class="price">£4.00</p>{BUY}<dl><dt>Condition<dd>Fine</dl>',
        [("used", 4, None, IN)],
    ),
    "one copy, whose theme states that all is new": (
        stated(offer(4, itemCondition="https://schema.org/NewCondition"))
        + f'<p class="price">£4.00</p>{BUY}<table><tr><th>Condition<td>Good</table>',
        [("used", 4, None, IN)],
    ),
    "one copy, with a badge": (
        f'<div class="badge">Pre-owned</div><p>One owner</p><p class="price">£4.00</p>{BUY}',
        [("used", 4, None, IN)],
    ),
    "one copy, sold": (
        '<p class="price">£4.00</p><p>SOLD</p><p><b>Condition:</b> Near Fine</p>',
        [("used", 4, None, OUT)],
    ),
    "one copy, above other products": (
        f'<p class="price">£4.00</p>{BUY}<p>Zustand: Gut</p><ul>{OTHERS}</ul>',
        [("used", 4, None, IN)],
    ),
    "new, above other products": (f"{NEW_PRICE}<ul>{OTHERS}</ul>", [NEW]),
    "new, in a row": (f"{NEW_PRICE}<p>Condition: New</p>", [NEW]),
    "used from": (
        f"{NEW_PRICE}<p><a href='/used'>3 used from £3.25</a></p>",
        [NEW, ("used", 3.25, None, None)],
    ),
    "a table of copies": (
        table(
            "Condition,Notes,Price,Postage,",
            ("Fine", "Signed", "£12.00", "Free", BUY),
            ("Good", "New endpapers", "£4.00", "£2.50", BUY),
            ("Good", "", "£4.00", "£2.50", BUY),
            ("Fair", "", "<s>£3.00</s>", "£2.50", "Sold"),
            ("Poor", "", "", "", "Sold"),
        ),
        [
            ("used", 12, 0, IN),
            *[("used", 4, 2.5, IN)] * 2,
            ("used", 3, 2.5, OUT),
            ("used", None, None, OUT),
        ],
    ),
    "a table under its lowest price": (
        '<p class="price">£4.00</p><table><tr><td>Good<td class="price">£4.00'
        '<tr><td>Fine<td class="price">£6.00</table>',
        [("used", 4, None, None), ("used", 6, None, None)],
    ),
    "a table of one copy, under the new price": (
        NEW_PRICE + table("Condition,Price", ("Very Good", "£4.00")),
        [NEW, ("used", 4, None, None)],
    ),
    "labelled copies, under the new price": (
        f"{NEW_PRICE}<ul><li>Condition: Good <b>£4.00</b> + £2.50 postage"
        "<li>Condition: Fair <b>£3.00</b> Free delivery</ul>",
        [NEW, ("used", 4, 2.5, None), ("used", 3, 0, None)],
    ),
    "a long table, far below": (
        NEW_PRICE
        + "<p>It boils.</p>" * 200
        + table("Condition,Price", *(("Good", f"£{price}.00") for price in range(10, 70))),
        [NEW, *(("used", price, None, None) for price in range(10, 70))],
    ),
    "sellers": (
        NEW_PRICE
        + table(
            "Seller,Price,Delivery,Total",
            ('<a href="/s/1">Attic Stores</a>', "£8.00", "£2.50", "£10.50"),
            ('<a href="/s/2">Quay Goods</a>', "£9.50", "Free over £25", "£9.50"),
        ),
        [NEW, ("new", 8, 2.5, None), ("new", 9.5, None, None)],
    ),
    "a marketplace's tiles": (
        tile(71, "Very Good", "5.00", "£2.50 shipping") + tile(72, "Fair", "3.00", "Free shipping"),
        [("used", 5, 2.5, IN), ("used", 3, 0, IN)],
    ),
    "rows of spans, with numbers for links": (
        "".join(
            f'<div class="copy"><a href="/c/{n}">Copy {n}</a> <span>{grade}</span> <b>£{n}.00</b>'
            f" <span>+ £2.50 p&amp;p</span> <span>{stock}</span></div>"
            for n, grade, stock in ((4, "Good", "In stock"), (6, "Fine", "Sold"))
        ),
        [("used", 4, 2.5, IN), ("used", 6, 2.5, OUT)],
    ),
    "a table whose links describe the copies": (
        table(
            "Copy,Condition,Price",
            ('<a href="/c/1">Boxed, with its lid</a>', "VG", "£6.00"),
            ('<a href="/c/2">Heron Kettle, 1970 model</a>', "Fair", "£4.00 + £2.50 postage"),
        ),
        [("used", 6, None, None), ("used", 4, 2.5, None)],
    ),
    "a table of other products": (
        NEW_PRICE
        + table(
            "Title,Condition,Price",
            ('<a href="/p/1">Tern Toaster</a>', "Good", "£6.00"),
            ('<a href="/p/2">Oak Board</a>', "Fair", "£4.00"),
        ),
        [NEW],
    ),
    "new and used in one table": (
        table(
            "Seller,Condition,Price,Shipping,Stock",
            ("Attic", "Used - Good", "£4.00", "£2.50", "Sold out"),
            ("Quay", "New", "£9.00", "", "In stock"),
            ("Wick", "Refurbished", "£7.00", "Free", "2 available"),
        ),
        [("used", 4, 2.5, OUT), NEW, ("refurbished", 7, 0, IN)],
    ),
    "copies for sale, under a new price that is sold out": (
        '<p class="price">£9.00</p><p class="stock">Out of stock</p>'
        + table("Condition,Price,Stock,", *[("Good", f"£{n}.00", "In stock", BUY) for n in (4, 5)]),
        [("new", 9, None, OUT), ("used", 4, None, IN), ("used", 5, None, IN)],
    ),
    "one copy, in microdata": (
        '<div itemscope itemtype="https://schema.org/Product"><meta itemprop="name" content="Heron'
        ' Kettle"><div itemprop="offers" itemscope itemtype="https://schema.org/Offer">'
        f'<link itemprop="itemCondition" href="{USED}"><span itemprop="price">£4.00</span>'
        f"<p>Postage: £2.50</p>{BUY}</div></div>",
        [("used", 4, 2.5, IN)],
    ),
    "one copy, beside the price of a new one": (
        f'<p class="price">£4.00</p><p>Price when new: £20.00</p><p>Condition: Good</p>{BUY}',
        [("used", 4, None, IN)],
    ),
    "one copy, graded above its price": (
        f'<p>Used - Very Good</p><p class="price">£4.00</p><p>In stock</p>{BUY}',
        [("used", 4, None, IN)],
    ),
    "one copy, graded below its price": (
        f'<p class="price">£4.00</p><p class="condition">Used - Very Good</p>{BUY}',
        [("used", 4, None, IN)],
    ),
    "copies in a drop-down list": (
        f'<p class="price">£4.00</p><select name="copy"><option>Good - £4.00'
        f"<option>Very Good - £6.00</select>{BUY}",
        [("used", 4, None, None), ("used", 6, None, None)],
    ),
    "conditions as variants": (
        options(("Used - Good", 4), ("New", 9), ("Fine", 6)),
        [NEW, ("used", 4, None, IN), ("used", 6, None, IN)],
    ),
    "a range of copies, in markup": (
        stated({"@type": "AggregateOffer", "lowPrice": 3, "highPrice": 8, "itemCondition": USED})
        + "<p>£3.00 – £8.00</p>",
        [("used", 3, None, None)],
    ),
}
