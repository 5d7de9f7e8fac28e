"""One line against one product, as a card shows it: the least that the matcher has to go by."""

import pytest

from crawler.matching.description import Description
from crawler.matching.matcher import Matcher

SAME = [
    ("MSR PocketRocket 2 Stove", "PocketRocket 2 Stove by MSR - 2026 Model"),
    ("MSR PocketRocket 2 Stove", "MSR Pocket Rocket II Camping Stove"),
    ("Petzl Actik Core Headlamp", "PETZL ACTIK® CORE Head Torch"),
    ("Darn Tough Hiker Socks", "Hiker Sock by Darn Tough"),
    ("Rab Power Stretch Glove", "Rab Power Stretch Gloves"),
    ("Petzl Tikkina", "Petzl Tikkina Stirnlampe"),
    ("Osprey Talon 22 Backpack S/M", "Osprey Talon 22L Rucksack, Size S/M"),
    ("Nalgene Wide Mouth Bottle 1 L", "Nalgene Wide-Mouth Water Bottle 1000ml"),
    ("Hydro Flask Standard Mouth 21 oz", "Hydro Flask Standard Mouth Bottle 621 ml"),
    ("Garmin inReach Mini 2", "Garmin inReach Mini 2 Satellite Communicator"),
    ("Therm-a-Rest NeoAir XLite Regular", "Thermarest NeoAir XLite Sleeping Pad - Regular"),
    ("Black Diamond Spot 400 Headlamp", "Spot 400 Headlamp | Black Diamond"),
    ("Jetboil Flash Cooking System", "Jetboil Flash Cooking System (New) - Free Shipping"),
    ("Big Agnes Copper Spur HV UL2 Tent", "Big Agnes Copper Spur HV UL 2 Backpacking Tent"),
    ("Patagonia Men's Nano Puff Jacket - M / Black", "Patagonia Nano Puff Men, Black, Medium"),
    ("Salomon Speedcross 6 UK 9", "Salomon Speedcross 6 Running Shoes - UK 9 / EU 43"),
    ("Levi's 501 Original Jeans W32 L34", "Levis 501 Original Fit Jeans 32W 34L"),
    ("Icebreaker Oasis Top XXL Grey", "Icebreaker Oasis Top - Gray - 2XL"),
    ("Heinz Tomato Ketchup 570g", "Heinz Tomato Ketchup Bottle 570 g"),
    ("Coca-Cola Zero 1.5 L", "Coca Cola Zero 1,5l Flasche"),
    ("Nutella 1 kg", "Nutella Glas 1.000 g"),
    ("Lavazza Qualità Rossa Coffee Beans 1kg", "Lavazza Qualita Rossa Kaffee Bohnen 1000 g"),
    ("Evian Water 6 x 1.5 L", "Evian Water 1,5 L (Pack of 6)"),
    ("Makita DHP482Z Combi Drill 18V", "Makita DHP 482 Z Akku-Schlagbohrschrauber 18 V"),
    ("Bosch GSR 12V-15 Drill Driver", "Bosch Professional GSR 12V-15 Cordless Drill Driver"),
    ("Knipex Cobra Pliers 250 mm", "KNIPEX Cobra Zange 250mm"),
    ("LEGO Star Wars 75192 Millennium Falcon", "LEGO® 75192 Star Wars™ Millennium Falcon Set"),
    ("Catan Board Game", "CATAN - Brettspiel"),
    ("Ticket to Ride Europe", "Ticket to Ride: Europe Board Game"),
    ("Le Creuset Signature Casserole 24cm Red", "Cocotte Le Creuset Signature 24 cm rouge"),
    ("Pioneer KURO 50' Plasma TV - PDP5020FD", 'Pioneer PDP-5020FD 50" Plasma HDTV'),
    ("SanDisk Ultra microSD 16GB", "SanDisk 16 GB Ultra microSD Memory Card"),
    ("LG OLED55C3 55-inch TV", 'LG 55" OLED55C3 Smart Television'),
    ("Sony MDREX55BK Black Earbuds", "Sony MDR-EX55/BLK Earphones"),
    ("Чайник Bosch TWK3A011 белый", "Электрический чайник Bosch TWK 3A011"),
]
OTHER = [
    ("MSR PocketRocket 2 Stove", "MSR PocketRocket Deluxe Stove"),
    ("MSR PocketRocket 2 Stove", "MSR PocketRocket 2 Deluxe Stove"),
    ("MSR PocketRocket 2 Stove", "MSR PocketRocket Stove"),
    ("MSR PocketRocket 2 Stove", "MSR PocketRocket 2 Mini Stove Kit"),
    ("MSR PocketRocket 2 Stove", "Case for MSR PocketRocket 2 Stove"),
    ("MSR PocketRocket 2 Stove", "MSR PocketRocket 2 Stove Carry Case"),
    ("MSR PocketRocket 2 Stove", "Windscreen for MSR PocketRocket 2"),
    ("MSR PocketRocket 2 Stove", "MSR PocketRocket 2 Stove Igniter"),
    ("MSR Hubba Hubba 2 Tent", "MSR Hubba Hubba 2 Tent Footprint"),
    ("MSR Hubba Hubba 2 Tent", "MSR Hubba Hubba 3 Tent"),
    ("MSR Hubba Hubba 2 Tent", "MSR Hubba Hubba 2 Tent Poles"),
    ("Nalgene Wide Mouth Bottle", "Nalgene Wide Mouth Bottle Cap"),
    ("MSR PocketRocket 2 Stove", "MSR PocketRocket 2 Stove + Gas"),
    ("MSR PocketRocket 2 Stove", "MSR PocketRocket 2 Stove & Cookset"),
    ("MSR PocketRocket 2 Stove", "MSR PocketRocket 2 Stove with Pot"),
    ("Heron Trail Trekking Poles", "Heron Trail Trekking Pole (Single)"),
    ("Garmin inReach Mini 2", "inReach Mini 2 Backpack Tether by Garmin"),
    ("Primus Lite Stove", "Primus Lite XL Stove"),
    ("Petzl Actik Core Headlamp", "Petzl Actik Headlamp"),
    ("Petzl Actik Headlamp", "Petzl Actik Core Headlamp"),
    ("Petzl Actik Headlamp", "Petzl Tikka Headlamp"),
    ("Black Diamond Spot 400 Headlamp", "Black Diamond Spot 400-R Headlamp"),
    ("Osprey Talon 22 Backpack", "Osprey Talon 33 Backpack"),
    ("Osprey Talon 22 Backpack", "Osprey Talon Velocity 22 Backpack"),
    ("Osprey Talon 22 S/M", "Osprey Talon 22 L/XL"),
    ("Osprey Talon 22 S/M", "Osprey Talon 22"),
    ("Nalgene Wide Mouth 1 L", "Nalgene Wide Mouth 500 ml"),
    ("Nalgene Wide Mouth 1 L", "Nalgene Narrow Mouth 1 L"),
    ("Nalgene Wide Mouth 1 L", "Nalgene Wide Mouth Bottle"),
    ("Nalgene Wide Mouth 1 L", "Replacement Lid Nalgene Wide Mouth 1 L"),
    ("Garmin inReach Mini", "Garmin inReach Mini 2"),
    ("Patagonia Men's Nano Puff Jacket", "Patagonia Women's Nano Puff Jacket"),
    ("Patagonia Nano Puff Jacket", "Patagonia Kids' Nano Puff Jacket"),
    ("Patagonia Torrentshell 3L Jacket", "Patagonia Torrentshell 3L Pants"),
    ("Patagonia Nano Puff Jacket Black", "Patagonia Nano Puff Jacket Navy"),
    ("Patagonia Nano Puff Jacket Black", "Patagonia Nano Puff Jacke Blau"),
    ("Salomon Speedcross 6 UK 9", "Salomon Speedcross 6 UK 9.5"),
    ("Salomon Speedcross 6 UK 9", "Salomon Speedcross 6 US 9"),
    ("Salomon Speedcross 6", "Salomon Speedcross 6 Gore-Tex"),
    ("Levi's 501 W32 L34", "Levi's 501 W34 L32"),
    ("Levi's 501 Jeans", "Levi's 511 Jeans"),
    ("Heinz Tomato Ketchup 570g", "Heinz Organic Tomato Ketchup 570g"),
    ("Heinz Tomato Ketchup 570g", "Heinz Tomato Ketchup 580g"),
    ("Heinz Tomato Ketchup 570g", "Heinz Tomato Ketchup 570g (Box of 12)"),
    ("Heinz Tomato Ketchup 570g", "Hellmann's Tomato Ketchup 570g"),
    ("Coca-Cola 330 ml", "Coca-Cola Zero 330 ml"),
    ("Coca-Cola 330 ml", "Coca-Cola 24 x 330 ml"),
    ("Coca-Cola 0,5 l", "Coca-Cola 1,5 l"),
    ("Pringles Original 165g", "Pringles Paprika 165g"),
    ("Lurpak Salted Butter 250g", "Lurpak Unsalted Butter 250g"),
    ("Lindt Excellence 70% 100g", "Lindt Excellence 85% 100g"),
    ("Rioja Reserva Muga 2019", "Rioja Reserva Muga 2020"),
    ("Rioja Reserva Muga 2009", "Rioja Reserva Muga 2005"),
    ("Makita DHP482Z Combi Drill", "Makita DHP484Z Combi Drill"),
    ("Makita DHP482Z Combi Drill", "Makita DHP482RTJ Combi Drill"),
    ("Makita DHP482 Drill", "Makita DHP482 Drill Kit"),
    ("Bosch GSR 12V-15 Drill", "Bosch GSB 12V-15 Drill"),
    ("Bosch GSR 12V-15 Drill", "Akku für Bosch GSR 12V-15"),
    ("Knipex Cobra 250 mm", "Knipex Cobra 300 mm"),
    ("LEGO 75192 Millennium Falcon", "LEGO 75257 Millennium Falcon"),
    ("LEGO 75192 Millennium Falcon", "Light Kit for LEGO 75192 Millennium Falcon"),
    ("Catan Board Game", "Catan Junior Board Game"),
    ("Catan Board Game", "Catan Seafarers Expansion"),
    ("Ticket to Ride", "Ticket to Ride Europe"),
    ("Samsung Galaxy S8 64GB", "Samsung Galaxy S8+ 64GB"),
    ("Apple iPhone 15 128GB", "Apple iPhone 15 256GB"),
    ("Apple iPhone 15 128GB", "Apple iPhone 15 Pro 128GB"),
    ("Apple iPhone 15", "Coque pour Apple iPhone 15"),
    ("Apple AirPods 2nd Generation", "Apple AirPods (3rd Generation)"),
    ("Sony WH-1000XM4 Headphones", "Sony WH-1000XM5 Headphones"),
    ("Sony WH-1000XM4 Headphones", "Sony WH-1000XM4 Replacement Ear Pads"),
    ("Sony WH-1000XM4 Headphones", "Sony WH-1000XM4 Headphones Hard Case"),
    ("Audio-Technica ATH-M50 Headphones", "Audio-Technica ATH-M50x Headphones"),
    ("Canon EOS R6", "Canon EOS R6 Mark II"),
    ("Sigma 35mm f/1.4 Art for Canon", "Sigma 35mm f/1.4 Art for Nikon"),
    ("Nikon 50mm f/1.4 Lens", "Nikon 50mm f/1.8 Lens"),
    ("Duracell Plus AA Batteries", "Duracell Plus AAA Batteries"),
    ("Solgar Vitamin C 500 mg", "Solgar Vitamin E 500 mg"),
    ("Solgar Vitamin A 500 mg", "Solgar Vitamin E 500 mg"),
    ("Heron Copy Paper A4", "Heron Copy Paper A3"),
    ("Heron Bath Towel 70 x 140 cm", "Heron Bath Towel 70 x 130 cm"),
    ("Heron Parka HP8421 - Moss", "Heron Parka HP8421 - Rust"),
    ("WD-40 Multi-Use Spray 400 ml", "WD-40 Specialist Silicone Spray 400 ml"),
    ("Heron Omega-3 Fish Oil", "Plover Omega-3 Krill Oil"),
    ("Heron Kettle", "Kettle"),
    ("Black Diamond Spot - Black", "Black Diamond Spot - Red"),
    ("Anker PowerCore 10000 Power Bank", "Deluxe Anker PowerCore 10000 Power Bank"),
    ("Heron QK170 Kettle", "Heron QK170 Kettle Deluxe"),
    ("Heron Quill Mat - Regular", "Heron Quill Mat - Large"),
    ("Heron Trail Shoe 42", "Heron Trail Shoe 43"),
]


def judged(mine, theirs):
    item = Description.of({"title": mine})
    return Matcher([item]).judge(item, [Description.of({"title": theirs})])


@pytest.mark.parametrize(("mine", "theirs"), SAME)
def test_one_thing_in_two_spellings_is_matched(mine, theirs):
    verdict = judged(mine, theirs)
    assert verdict.status == "matched", (theirs, *verdict[1:3])


@pytest.mark.parametrize(("mine", "theirs"), OTHER)
def test_a_near_twin_is_never_matched(mine, theirs):
    verdict = judged(mine, theirs)
    assert verdict.status != "matched", (theirs, *verdict[1:3])


def test_among_all_of_them_each_line_still_gets_its_own():
    lines = [Description.of({"title": mine}) for mine, _ in SAME]
    products = [theirs for _, theirs in SAME]
    products += [theirs for mine, theirs in OTHER if mine in dict(SAME)]
    matcher = Matcher(lines)
    matcher.add(Description.of({"title": title}) for title in products)
    for line in lines:
        verdict = matcher.judge(line)
        assert verdict.status == "matched", (line.title, *verdict[1:3])
        assert (line.title, products[verdict.candidates[0].position]) in SAME


@pytest.mark.parametrize(
    ("mine", "theirs", "status", "reason"),
    [
        ("Osprey Talon 22 S/M", "Osprey Talon 22 L/XL", "none", "(yours: S/M, theirs: L/XL)"),
        ("Osprey Talon 22 S/M", "Osprey Talon 22", "review", "only yours names a size (S/M)"),
        (
            "Oat Bar 50 g",
            "Oat Bar 50 g, Box of 12",
            "review",
            "size differs (yours: 1, theirs: 12)",
        ),
        ("Heron Kettle", "Heron Kettle Deluxe", "review", 'only their title says "deluxe"'),
        ("Heron Kettle", "Plover Garden Chair", "none", "no product is like it"),
        ("Heron Quill Kettle", "Heron Quill Kettle (Used)", "matched", "the product is used"),
    ],
)
def test_the_reason_names_what_differs(mine, theirs, status, reason):
    verdict = judged(mine, theirs)
    assert verdict.status == status
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("theirs", "price", "status"),
    [
        ("Heron Quill Pillow", 10, "matched"),
        ("Heron Quill Pillow", 90, "matched"),
        ("Heron Quill Camping Pillow", 15, "matched"),
        ("Heron Quill Camping Pillow", 44, "matched"),
        ("Heron Quill Down Pillow", 60, "review"),
        ("Heron Quill Pillow Set", 75, "review"),
        ("Heron Quill Pillow - Valve", 18, "review"),
    ],
)
def test_an_extra_word_at_another_price_leaves_a_doubt(theirs, price, status):
    item = Description("Heron Quill Pillow", price=40)
    assert Matcher([item]).judge(item, [Description(theirs, price=price)]).status == status


def test_a_miss_names_the_nearest_product_though_unrelated_ones_were_weighed():
    item = Description("Heron Quill Bottle 500 ml")
    products = [Description("Plover Garden Bottle Brush"), Description("Heron Quill Bottle 16 oz")]
    assert Matcher([item]).judge(item, products).reason == (
        'the nearest product is "Heron Quill Bottle 16 oz", '
        "but the volume differs (yours: 500 ml, theirs: 16 oz)"
    )


def test_the_same_sku_settles_an_extra_noun():
    item = Description("Heron Quill Drill", sku="17")
    product = item._replace(title="Heron Quill Drill Driver")
    assert Matcher([item]).judge(item, [product]).status == "matched"
