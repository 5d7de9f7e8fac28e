"""Made pages of jobs, rulings and recipes in several designs, with the clutter of real ones."""

import json
from datetime import date, timedelta

from crawler.documents.page import Page
from crawler.extraction.listed import ListedItems
from crawler.extraction.teacher import Example

ROLES = ("Nurse", "Welder", "Data Engineer", "Baker", "Site Surveyor", "Florist", "Pilot")
GRADES = ("Senior", "Junior", "Lead", "Trainee", "Relief", "Chief")
FIRMS = ("Alder Works Ltd", "Birch and Sons", "Cedar Trust", "Damson Foods Ltd", "Elm Logistics")
TOWNS = ("Leeds", "Truro", "Derby", "Perth", "Ely", "Milton Keynes", "Bath")
SLOGANS = ("Cheap flights to Faro", "Learn Welsh in a week", "Sofas at half price", "Try our tea")
WORDS = ("river", "stone", "lantern", "harbour", "meadow", "copper", "window", "garden")
WORDS += ("winter", "market", "signal", "orchard")


def prose(number, length=40):
    words = (WORDS[(number * (at + 3) + at * at + number // 5) % 12] for at in range(length))
    return f"Part {number} " + " ".join(words) + "."


def job(number):
    return {
        "title": f"{GRADES[number % 6]} {ROLES[number % 7]}",
        "employer": FIRMS[number % 5],
        "location": TOWNS[number * 3 % 7],
        "salary": 21_000 + 350 * (number * 7 % 97),
        "phone": f"0113 496 {number * 37 % 1000:04}",
        "reference": f"00{7000 + number * 13}",
        "closes": str(date(2031, 3, 1) + timedelta(number * 5 % 300)),
        "description": prose(number),
    }


def shown(one):
    day = date.fromisoformat(one["closes"])
    salary = one["salary"]
    salary = f"£{salary:,} per year" if isinstance(salary, int) else salary
    return one | {"salary": salary, "closes": f"{day:%d/%m/%Y}", "long": f"{day.day} {day:%B %Y}"}


def framed(number, title, content, head=""):
    others = "".join(
        f'<li><a href="/item/{at}">{job(at)["title"]}</a> <span>{job(at)["location"]}</span></li>'
        for at in range(number + 1, number + 4)
    )
    html = f"""<!doctype html><html lang="en"><head><title>{title} | Moor Gazette</title>{head}
        </head><body><div id="top"><a href="/">Moor Gazette</a> <a href="/jobs">Jobs</a></div>
        <div class="ad-slot"><a href="/out/{number}">{SLOGANS[number % 4]}</a></div>
        <div class="breadcrumbs"><a href="/">Home</a> > <a href="/all">All</a> > {title}</div>
        <main>{content}<p>Viewed {number * 17 + 3} times</p>
        <p><a href="/item/{number + 1}">{job(number + 1)["title"]}</a></p>
        <section><h2>Have a look at these</h2><ul>{others}</ul></section></main>
        <div><p>Call us: 0800 555 0100</p><p>Page generated at 10:{number % 60:02}:07</p></div>"""
    return Page(f"https://gazette.example/item/{number}", html)


def labelled(one, labels=("Employer", "Location", "Salary", "Phone", "Reference", "Closes")):
    names = ("employer", "location", "salary", "phone", "reference", "closes")
    pairs = zip(labels, names, strict=True)
    rows = "".join(f"<dt>{label}</dt><dd>{one[name]}</dd>" for label, name in pairs if label)
    text = f'<div class="text"><p>{one["description"]}</p></div>'
    return f'<article class="job"><h1>{one["title"]}</h1><dl>{rows}</dl>{text}</article>'


def relabelled(one, without=""):
    labels = {"closes": "Apply by", "salary": "Pay", "location": "Where", "employer": "Hiring firm"}
    labels |= {"reference": "Vacancy", "phone": "Ring"}
    one = one | {"closes": one["long"]}
    rows = "".join(
        f"<li><b>{label}:</b> {one[name]}</li>" for name, label in labels.items() if name != without
    )
    text = f"<section><h3>About the role</h3><p>{one['description']}</p></section>"
    return f'<div id="post"><h2 class="role">{one["title"]}</h2><ul>{rows}</ul>{text}</div>'


def unlabelled(one):
    return (
        '<div class="mx-auto p-4"><h1 class="text-2xl font-bold">{title}</h1>'
        '<p class="mt-1 text-gray-500">{employer} · {location} · {long}</p>'
        '<div class="flex gap-2"><span class="px-2">{salary}</span><span class="px-2">{phone}'
        '</span><span class="px-2">{reference}</span></div>'
        '<div class="mt-6"><p>{description}</p></div></div>'
    ).format(**one)


def job_page(number, design=labelled, **changes):
    one = shown(job(number) | changes)
    return framed(number, one["title"], design(one))


def ruling_page(number):
    title = f"{FIRMS[number % 5]} v {TOWNS[number % 7]} Council"
    judges = ", ".join(f"Justice {name.title()}" for name in WORDS[number % 9 :][: 1 + number % 3])
    court = ("High Court", "Court of Appeal", "County Court")[number % 3]
    content = f"""<h1>{title}</h1><table><tr><td>Case No.</td><td>{2020 + number % 4}/0{number}1
        </td></tr><tr><td>Court</td><td>{court}</td></tr><tr><td>Judges</td><td>{judges}</td></tr>
        <tr><td>Decided</td><td>Monday, {number % 27 + 1} June {2020 + number % 4}</td></tr>
        <tr><td>URL</td><td>https://law.example/{number}</td></tr></table>
        <p><a href="/files/{number}.pdf">Download</a></p>
        <div class="judgment"><p>{prose(number)}</p><p>{prose(number + 50)}</p></div>"""
    return framed(number, title, content)


def recipe_page(number):
    title = f"{WORDS[number % 12].title()} pie number {number}"
    recipe = {
        "@type": "Recipe",
        "name": title,
        "author": {"@type": "Person", "name": f"Ada {WORDS[number % 5].title()}"},
        "datePublished": f"2024-0{number % 9 + 1}-14T08:00:0{number % 9}Z",
        "description": f"<p>{prose(number, 20)}</p>",
        "recipeIngredient": [f"{at + number} g {WORDS[at]}" for at in range(2 + number % 3)],
        "nutrition": {"calories": f"{200 + number * 9} kcal"},
    }
    head = f'<script type="application/ld+json">{json.dumps(recipe)}</script>'
    return framed(number, title, f"<h1>{title}</h1><p>{prose(number, 20)}</p>", head)


def news_page(number):
    title = f"Notice {number} of the week"
    text = f"<p>Published: {number + 1} May 2030</p><p>{prose(number)}</p>"
    return framed(number, title, f'<article class="news"><h1>{title}</h1>{text}</article>')


def learned(pages, subject=None):
    return (subject or ListedItems()).learn([Example(page) for page in pages]).wrapper


def record(wrapper, page):
    return ListedItems().record(page, wrapper.read(page), None)[0]
