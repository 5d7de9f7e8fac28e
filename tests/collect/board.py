"""A made site with a paged list of jobs, one of rulings, and news. A test can change them all."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from html import escape
from urllib.parse import urlencode

from tests.one_path.shop import EMPTY_APP, QUESTION, WALLS
from tests.serving import redirect

ROLES = ("Nurse", "Welder", "Archivist", "Baker", "Surveyor", "Florist", "Pilot")
GRADES = ("Senior", "Junior", "Lead", "Trainee", "Relief")
EMPLOYERS = ("Alder Works", "Birch & Sons", "Cedar Trust", "Damson Ltd")
TOWNS = ("Leeds", "Truro", "Derby", "Perth", "Ely")
JOB_FIELDS = ("title", "employer", "location", "salary", "reference", "closes")


def job(number):
    return {
        "title": f"{GRADES[number % 5]} {ROLES[number % 7]} for team {number + 1}",
        "employer": EMPLOYERS[number % 4],
        "location": TOWNS[number * 3 % 5],
        "salary": 21_000 + 350 * (number * 7 % 97),
        "reference": f"JB-{7000 + number * 13}",
        "closes": str(date(2031, 3, 1) + timedelta(number * 5 % 300)),
    }


def ruling(number):
    return {
        "title": f"{EMPLOYERS[number % 4]} v {TOWNS[number % 5]} Council (No {number + 1})",
        "court": ("High Court", "Court of Appeal", "County Court")[number % 3],
        "judge": f"Justice {('Amis', 'Brook', 'Cole', 'Dunn', 'Eyre')[number * 2 % 5]}",
    }


def shown(one):
    """The job's values as its page writes them."""
    day = date.fromisoformat(one["closes"])
    salary = f"£{one['salary']:,}"
    texts = one | {"salary": salary, "closes": f"{day.day} {day:%B %Y}"}
    return {name: escape(text) for name, text in texts.items()}


def values(records, names=JOB_FIELDS):
    return sorted(tuple(one[name] for name in names) for one in records)


def framed(title, content):
    return (
        f'<!doctype html><html lang="en"><title>{title} | Moor Gazette</title><body><div id="top">'
        '<a href="/">Moor Gazette</a> <a href="/jobs">Jobs</a> <a href="/rulings">Rulings</a> '
        f'<a href="/news">News</a> <a href="/about">About us</a></div><main>{content}</main>'
        "<footer>Printed on the moor</footer>"
    )


def paged(path, rows, page, per_page):
    more = f'<p><a rel="next" href="{path}?page={page + 1}">Next</a></p>'
    own = rows[(page - 1) * per_page : page * per_page]
    return own, more if page * per_page < len(rows) else ""


@dataclass
class Board:
    size: int = 8
    per_page: int = 5
    wall: str | None = None
    asks_consent: bool = False
    draws_by_script: bool = False
    redesigned: bool = False
    sticky: str = ""  # a row at the top of each page of jobs
    unlisted: set = field(default_factory=set)  # jobs whose pages still answer
    answers: dict = field(default_factory=dict)  # by path, in place of the usual

    def __post_init__(self):
        self.jobs = {number: job(number) for number in range(self.size)}
        self.rulings = {number: ruling(number) for number in range(7)}

    def truth(self, names=JOB_FIELDS):
        return values(self.jobs.values(), names)

    def __call__(self, asked):
        if self.wall:
            return WALLS[self.wall](asked)
        path, fields = asked.path.removeprefix("/drawn"), asked.fields()
        if path in self.answers:
            return self.answers[path]
        if path == "/consent":
            if asked.method == "POST":
                return redirect(fields["to"], **{"Set-Cookie": "consent=given; Path=/"})
            return QUESTION.format(to=escape(fields.get("to", "/")))
        if path.startswith(("/job", "/table")):
            if self.asks_consent and "consent=given" not in asked.headers.get("Cookie", ""):
                return redirect("/consent?" + urlencode({"to": asked.target}))
            if self.draws_by_script and path == asked.path:
                return EMPTY_APP
        return self.page(*path[1:].partition("/")[::2], int(fields.get("page", 1)))

    def page(self, folder, name, page):
        lists = {"jobs": self.job_list, "table": self.job_table, "rulings": self.ruling_list}
        if folder in lists:
            return lists[folder](page)
        if folder == "job" and int(name) in self.jobs:
            return self.job_page(int(name))
        if folder == "ruling" and int(name) in self.rulings:
            one = self.rulings[int(name)]
            facts = f"<p>Court: {one['court']}</p><p>Judge: {one['judge']}</p>"
            return framed(
                "Ruling", f'<div class="case"><h1>{escape(one["title"])}</h1>{facts}</div>'
            )
        if folder in ("", "about", "news", "employer"):
            title = f"{folder} {name}".title()
            return framed(title, f"<h1>{title}</h1><p>All that there is to say of {title}.</p>")
        return None

    def listed(self):
        return [number for number in self.jobs if number not in self.unlisted]

    def job_list(self, page):
        numbers, more = paged("/jobs", self.listed(), page, self.per_page)
        rows = "".join(
            '<li><a href="/job/{}">{title}</a> at <a href="/employer/{}">{employer}</a>, '
            "<span>{location}</span></li>".format(at, at % 4, **shown(self.jobs[at]))
            for at in numbers
        )
        news = "".join(
            f'<li><a href="/news/{at}">Notice {at} of the week</a></li>' for at in range(6)
        )
        content = f"<ul>{self.sticky}{rows}</ul>{more}" if rows else "<p>No results found.</p>"
        return framed("Jobs", f"<h1>Jobs</h1>{content}<h2>From our desk</h2><ul>{news}</ul>")

    def job_table(self, page):
        """The jobs as rows that have no links, with a rank."""
        numbers, more = paged("/table", list(enumerate(self.listed(), 1)), page, self.per_page)
        head = "".join(f"<th>{name.title()}</th>" for name in ("rank", *JOB_FIELDS))
        cells = ([rank, *shown(self.jobs[at]).values()] for rank, at in numbers)
        rows = "".join(f"<tr>{''.join(f'<td>{one}</td>' for one in row)}</tr>" for row in cells)
        if self.redesigned:
            rows = rows.replace("<td>", '<td><span class="cell">').replace("</td>", "</span></td>")
        return framed("Jobs", f"<h1>Jobs</h1><table><tr>{head}</tr>{rows}</table>{more}")

    def ruling_list(self, page):
        numbers, more = paged("/rulings", list(self.rulings), page, self.per_page)
        links = (
            f'<a href="/ruling/{at}">{escape(self.rulings[at]["title"])}</a>' for at in numbers
        )
        return framed("Rulings", f"<h1>Rulings</h1><div>{'<br>'.join(links)}</div>{more}")

    def job_page(self, number):
        one = shown(self.jobs[number])
        others = [at for at in (number + 1, number + 2) if at in self.jobs]
        links = "".join(f'<li><a href="/job/{at}">{self.jobs[at]["title"]}</a>' for at in others)
        if self.redesigned:
            facts = "".join(
                f'<li class="{name}"><b>{name.title()}</b> <span>{one[name]}</span></li>'
                for name in JOB_FIELDS[1:]
            )
            own = (
                f'<section id="post"><h1 class="role">{one["title"]}</h1><ul>{facts}</ul></section>'
            )
        else:
            facts = "".join(
                f"<dt>{name.title()}</dt><dd>{one[name]}</dd>" for name in JOB_FIELDS[1:]
            )
            own = f'<article class="job"><h1>{one["title"]}</h1><dl>{facts}</dl></article>'
        return framed(one["title"], f"{own}<h2>Similar jobs</h2><ul>{links}</ul>")


def write_samples(folder, rows, name="samples.csv"):
    lines = [rows[0], *(row.values() for row in rows)]
    (folder / name).write_text("\n".join(",".join(f'"{cell}"' for cell in line) for line in lines))
    return name
