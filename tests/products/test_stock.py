import pytest

from tests.products.pages import BUY, card, offer, read, stated

PRICE = '<p class="price">£9.00</p>'


@pytest.mark.parametrize(
    ("body", "availability"),
    [
        (stated(offer(9)) + '<span class="badge sold-out">Sold out</span>' + BUY, "InStock"),
        (stated(offer(9)) + '<span class="x">Sold out</span>' + BUY, "InStock"),
        ('<style>.note{display:none}</style><p class="note stock">Sold out</p>' + BUY, "InStock"),
        (
            '<style>.note{display:none}.gone .note{display:block}</style><div class="gone">'
            '<p class="note">Sold out</p></div>',
            "OutOfStock",
        ),
        (
            stated(offer(9, "OutOfStock")) + "<p>Availability: Usually ships in 24 hours</p>",
            "OutOfStock",
        ),
        (stated(offer(9, "OutOfStock")) + BUY, "OutOfStock"),
        (stated(offer(9, "LimitedAvailability")) + "<p>Nicht mehr verfügbar</p>", "OutOfStock"),
        ("<p>5 in stock (can be backordered)</p>", "InStock"),
        ("<p>Não disponível</p>", "OutOfStock"),
        ("<p>Slut på lager</p>", "OutOfStock"),
        ("<p>Stokta yok</p>", "OutOfStock"),
        ("<p>Non più disponibile</p>", "OutOfStock"),
        ("<p>品切れ</p>", "OutOfStock"),
        ("<p>Stock: 0</p>", "OutOfStock"),
        ("<p>Stock: 12</p>", "InStock"),
        ("<p>0 Units in Stock</p>", "OutOfStock"),
        ("<p>10 Units in Stock</p>", "InStock"),
        ("<p>Availability: Out Of Stock</p>" + BUY, "OutOfStock"),
        ('<p class="stock">Available on backorder</p>' + BUY, "BackOrder"),
        ("<button>Pre-order now</button>", "PreOrder"),
        (BUY, "InStock"),
        ("<button>Lägg i varukorgen</button>", "InStock"),
        ('<input type="submit" value="Do koszyka">', "InStock"),
        ('<button class="add-to-cart">Í körfu</button>', "InStock"),
        ("<button disabled>Sold out</button>", "OutOfStock"),
        (stated(offer(9)) + '<button name="add" disabled>Épuisé</button>', "OutOfStock"),
        ("<button disabled>Add to basket</button>", None),
        ("<button>Notify me when available</button>", "OutOfStock"),
        ("<p>Available in three colours</p>", None),
        ("<p>Image not available</p>", None),
        ('<label class="swatch">Large – sold out</label>' + BUY, "InStock"),
        ("<p>Click & collect unavailable</p>" + BUY, "InStock"),
        (card("a", "£1.00") + card("b", "Sold out"), None),
        ("<table><tr><td>Bluetooth<td>Not available</table>", None),
        ("<p>Available to order online</p>", "InStock"),
        ('<a href="/cart?add=1"><img src="b.gif" alt="Add to cart"></a>', "InStock"),
        (stated(offer(0)), None),
        ("", None),
    ],
)
def test_availability(body, availability):
    assert read(PRICE + body)["availability"] == availability
