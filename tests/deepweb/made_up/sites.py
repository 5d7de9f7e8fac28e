"""A made-up web for measuring `deepweb`: which sites it has, and how they link to each other.

It is our own construction. Pages are drawn in `pages`.
"""

import random
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Theme:
    keywords: str  # what a user would type
    trade: str  # what its sites call themselves
    words: str  # commonest first; some are another theme's keywords


THEMES = {
    "books": Theme(
        "books, author, isbn, novel, publisher",
        "Books,Bookshop,Press,Library,Reading Room,& Sons",
        "books author book novel fiction paperback titles publisher reading isbn edition poetry "
        "hardback stories biography signed classics literature history cooking travel music",
    ),
    "hotels": Theme(
        "hotel, rooms, booking, stay, breakfast",
        "Hotel,Stays,Inns,Holidays,Lodge,Escapes",
        "hotel rooms book stay booking night guests breakfast travel suite beach spa resort "
        "restaurant rates holiday city view library tickets dinner",
    ),
    "music": Theme(
        "music, album, vinyl, artist, records",
        "Records,Music,Sound,Audio,Vinyl,Sessions",
        "music album records artist vinyl songs jazz band tracks label live concert titles "
        "edition publisher tickets book classics signed biography",
    ),
    "recipes": Theme(
        "recipes, cooking, ingredients, baking, dinner",
        "Kitchen,Recipes,Table,Pantry,Eats,Larder",
        "recipes cooking dinner ingredients baking soup bread oven dessert salad breakfast "
        "vegetarian chef restaurant author book classics holiday",
    ),
    "jobs": Theme(
        "jobs, salary, vacancies, employer, career",
        "Jobs,Recruitment,Careers,Talent,People,Staffing",
        "jobs vacancies career salary employer apply candidates hiring interview engineer "
        "contract remote manager hotel chef records publisher city",
    ),
    "accounts": Theme(
        "accounting, tax, invoice",
        "Accounting,Ledger,Tax,Partners",
        "tax accounting books invoice payroll records clients audit returns salary business "
        "expenses employer ledger advice",
    ),
    "science": Theme(
        "research, laboratory, experiment",
        "Institute,Lab,Journal,Society",
        "research results laboratory novel author experiment protein data method study journal "
        "cells publisher analysis vacancies",
    ),
    "cars": Theme(
        "cars, engine, mileage",
        "Motors,Cars,Garage,Autos",
        "cars engine used mileage dealer drive service book diesel electric tyres finance "
        "edition classics history records",
    ),
    "garden": Theme(
        "garden, plants, seeds",
        "Gardens,Nursery,Seeds,Growers",
        "garden plants seeds soil flowers trees compost roses bulbs vegetables tools spring "
        "salad cooking books",
    ),
    "sport": Theme(
        "football, match, team",
        "United,Athletic,Club,League",
        "team match football season players league coach goals tickets club score records "
        "career booking live",
    ),
}
NAMES = """Alder Brook Cedar Dove Elm Fable Grove Heron Ivy Juniper Kite Lark Maple North Oak Pike
    Quay Rowan Slate Tern Upton Vale Wren Yarrow"""


@dataclass
class Site:
    number: int
    kind: str  # business, blog, list (of one theme's sites), portal (of all themes) or giant
    theme: str | None
    name: str
    form_depth: int | None = None  # clicks from the home page; 0 is a box on every page
    is_island: bool = False
    links: list["Site"] = field(default_factory=list, repr=False)
    origin: str = ""


def build_sites(seed: int, per_theme: int = 30) -> list[Site]:
    """One in five of a theme's sites is on an island: no link leads there from the rest."""
    chance = random.Random(seed)
    sites: list[Site] = []

    def add(kind: str, theme: str | None, trade: str, **more: object) -> None:
        name = f"{chance.choice(NAMES.split())} {chance.choice(trade.split(','))}"
        sites.append(Site(len(sites), kind, theme, name, **more))

    for theme, about in THEMES.items():
        for number in range(per_theme):
            is_island = number % 5 == 4
            if number < 2 or number == 4:
                add("list", theme, "Guide,Index,Finder", is_island=is_island)
            elif chance.random() < 0.25:
                add("blog", theme, "Notes,Diary,Corner", is_island=is_island)
            else:
                depth = chance.choices([0, 1, 2, 3], [35, 30, 22, 13])[0]
                add("business", theme, about.trade, form_depth=depth, is_island=is_island)
    for _ in range(3):
        add("portal", None, "Web Guide,Portal")
    for _ in range(6):
        add("giant", None, "Social,Video,Pay,Daily", form_depth=0)
    for site in sites:
        site.links = _links_of(site, sites, chance)
    return sites


def _links_of(site: Site, sites: list[Site], chance: random.Random) -> list[Site]:
    reachable = [s for s in sites if s is not site and (site.is_island or not s.is_island)]
    themed = [s for s in reachable if s.theme]
    kin = [s for s in themed if s.theme == site.theme]

    def some(pool: list[Site], share: float) -> list[Site]:
        return chance.sample(pool, round(len(pool) * share))

    if site.kind == "portal":
        return some(themed, 0.25)
    if site.kind == "giant":
        return some(themed, 0.05)
    if site.kind == "list":
        islanders = [s for s in kin if s.is_island]
        listed = islanders + some([s for s in kin if not s.is_island], 0.4) + some(themed, 0.01)
        return chance.sample(listed, len(listed))
    # Half of the ordinary links stay within the theme, and a third of businesses have none.
    count = chance.randint(2, 6) if site.kind == "blog" or chance.random() > 1 / 3 else 0
    friends = [chance.choice(kin if chance.random() < 0.5 else themed) for _ in range(count)]
    return friends + chance.sample([s for s in sites if s.kind == "giant"], 2)
