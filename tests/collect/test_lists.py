"""Finding a list of records on a page, and the address of each."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.catalogue.columns import ColumnChoice
from crawler.catalogue.lists import stated_records
from crawler.catalogue.record_addresses import (
    key_columns,
    own_address,
    plain_addresses,
    row_address,
)
from crawler.catalogue.record_samples import SURE, RecordSamples
from crawler.documents.page import Page, text_of
from crawler.documents.urls import product_identity
from crawler.errors import InputError
from crawler.io.inputs.samples import read_record_samples
from crawler.navigation.results.record_list import is_about_one_item, record_links
from crawler.navigation.results.record_rows import record_rows

SITE = "https://gazette.example"
NAMES = ("Ida", "The long road to Ely", "Moor", "Winter barley", "A tern at dusk", "Salt")
MENU = "".join(
    f'<li><a href="/{name.lower()}">{name}</a></li>'
    for name in ("Home", "Browse", "Prices", "News", "About us", "Contact", "Help", "Partners")
)
NEWS = "".join(
    f'<li><a href="/news/{at}">Our offices move again, part {at}</a></li>' for at in range(9)
)


def page_of(content, path="/browse"):
    frame = f"<title>Gazette</title><div><ul>{MENU}</ul></div><div><h1>Browse</h1>{content}</div>"
    return Page(SITE + path, frame)


def each(row, names=NAMES):
    return "".join(row.format(at=at, name=name, other=at % 2) for at, name in enumerate(names))


def paths(page, like=""):
    return [url.removeprefix(SITE) for url in plain_addresses(record_links(page, like))]


ITEM = '<a href="/x/{at}">{name}</a>'
LISTS = {
    "plain links": f"<ul>{each(f'<li>{ITEM}</li>')}</ul>",
    "line breaks": each(f"{ITEM}<br>"),
    "paragraphs": each(f"<p>{ITEM} (1999)</p>"),
    "terms": f"<dl>{each(f'<dt>{ITEM}</dt><dd>Some words on it.</dd>')}</dl>",
    "beside longer news": f"<ul>{each(f'<li>{ITEM}</li>')}</ul><h2>Notices</h2><ul>{NEWS}</ul>",
    "an employer first": "<ul>"
    + each('<li><a href="/company/{at}">Firm number {at} and Sons</a>: ' + ITEM + "</li>")
    + "</ul>",
    "a table": "<table><tr><th><a href='?sort=a'>Court</a><th>Case<th>File"
    + each(
        '<tr><td><a href="/y/{other}">The court of the county {other}</a><td>'
        + ITEM
        + '<td><a href="/x/{at}.pdf">PDF</a>'
    )
    + "</table>",
    "a link to details": "<table>"
    + each('<tr><td>{name}<td><a href="/x/{at}">Details</a><td><a href="/z/{at}">Apply now</a>')
    + "</table>",
    "rows that a click opens": "<table>"
    + each('<tr data-href="/x/{at}"><td>{name}<td>1')
    + "</table>",
    "cards called adverts": each('<div class="job-ad"><h3>' + ITEM + "</h3><p>Words.</p></div>"),
    "cards with headers": each('<div class="c"><header><h2>' + ITEM + "</h2></header>Words</div>"),
    "tags": each(
        "<article><h2>"
        + ITEM
        + '</h2><a href="/tag/a{at}">one</a> <a href="/tag/b{at}">two</a></article>'
    ),
    "sections": each("<h2>Letter {at}</h2><ul><li>" + ITEM + "</li></ul>"),
    "a grid in a table": "<table><tr>"
    + each("<td>" + ITEM + "</td>").replace('<td><a href="/x/3', '<tr><td><a href="/x/3')
    + "</table>",
    "a featured row": "<div>"
    + each('<div class="row">' + ITEM + "</div>")
    .replace('"row"><a', '"top"><b><a', 1)
    .replace("</a>", "</a></b>", 1)
    + "</div>",
    "beside popular ones": f"<ul>{each(f'<li>{ITEM}</li>')}</ul><h2>Most viewed</h2><ul>"
    + each('<li><a href="/x/9{at}">{name} again and again</a></li>')
    + "</ul>",
    "beside more filters": "<div><ul>"
    + each('<li><a href="/browse/in/town{at}">The town of {name}</a> ({at})</li>', NAMES * 6)
    + f"</ul></div><ol>{each(f'<li>{ITEM}</li>')}</ol>",
    "above a next page": "<div><ul>"
    + each('<li><a href="/kind/{at}">Things like {name}</a></li>', NAMES * 3)
    + f"</ul></div><ol>{each(f'<li>{ITEM}</li>')}</ol><a href='?page=2' rel='next'>Next</a>",
    "over an address": f"<div class='widget'><ul>{each(f'<li><h3>{ITEM}</h3></li>')}</ul></div>"
    + "<p><b>Phone:</b> 123 <b>Fax:</b> 456 <b>Post:</b> Ely</p>",
    "a pager": f"<ul>{each(f'<li>{ITEM}</li>')}</ul><ul>"
    + each('<li><a href="/browse/page/{at}">{at}</a></li>', range(30))
    + "</ul>",
    "places in the list": "<ul>"
    + each('<li><a href="/x/{at}?pos={at}&from=list">{name}</a>')
    + "</ul>",
}


@pytest.mark.parametrize("name", LISTS)
def test_the_list_is_found(name):
    page = page_of(LISTS[name])
    assert paths(page) == [f"/x/{at}" for at in range(6)]
    assert not is_about_one_item(page)
    assert len(record_rows(page, record_links(page))) == 6


def test_a_parameter_that_names_the_item_stays():
    page = page_of("<ul>" + each('<li><a href="/view?ref=A{at}">{name}</a></li>') + "</ul>")
    assert paths(page) == [f"/view?ref=A{at}" for at in range(6)]


def test_a_last_page_may_have_one_row_or_none():
    news = f"<h2>Notices</h2><ul>{NEWS}</ul>"
    assert paths(page_of(f'<ul><li><a href="/x/7">Oz</a></ul>{news}'), f"{SITE}/x/1") == ["/x/7"]
    assert paths(page_of(news), f"{SITE}/x/1") == []


def test_the_news_beside_an_empty_list_is_not_the_list():
    assert paths(page_of(f"<p>There are currently no vacancies.</p><ul>{NEWS}</ul>")) == []


def test_a_menu_and_links_in_sentences_are_no_list():
    prose = each("<p>We have long been fond of " + ITEM + ", as all know.</p>")
    page = page_of(prose)
    assert record_links(page) == []
    assert record_rows(page, []) == []


def test_rows_with_no_link_count_too():
    rows = each("<tr><td>" + ITEM + "<td>{at}").replace('<a href="/x/2">Moor</a>', "Moor")
    legend = "<table><tr><th>Sign<th>Meaning<tr><td>a<td>b<tr><td>c<td>d</table>"
    page = page_of(f"<table><tr><th>Name<th>Votes{rows}</table>{legend}")
    assert [text_of(row[0]) for row in record_rows(page, record_links(page))] == list(NAMES)


def test_cards_with_no_links_are_rows():
    page = page_of(each('<div class="quote"><span>{name}</span><small>by {other}</small></div>'))
    assert [text_of(row[0]) for row in record_rows(page, [])] == list(NAMES)


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ("Rank,Team,Points|1,Ely,30|2,Bath,28|3,Perth,20", ["Team"]),
        ("Date,Name,Case no|3 May 2030,A v B,30/1|4 May 2030,C v D,30/7", ["Case no"]),
        ("Date,Title|3 May 2030,Owls|4 May 2030,Terns", ["Title"]),
        ("Year,Rate|2030,1.5|2031,2.5|2032,3", ["Year"]),
        ("Town,Year,People|Ely,2030,5|Ely,2031,6|Bath,2030,7|Bath,2031,8", ["Town", "Year"]),
    ],
)
def test_the_columns_that_name_a_row(table, key):
    head, *rows = (line.split(",") for line in table.split("|"))
    assert key_columns([dict(zip(head, row, strict=True)) for row in rows]) == key


@given(
    st.sets(st.text(min_size=1, max_size=20), min_size=2),
    st.sampled_from(["", "?pid=3&z=1", "#/a"]),
)
def test_rows_with_other_names_have_other_addresses(names, query):
    addresses = {product_identity(row_address(f"{SITE}/table{query}", name)) for name in names}
    assert len(addresses) == len(names)


@pytest.mark.parametrize(
    ("path", "canonical", "own"),
    [
        ("/top/12-nurse", "/jobs/12-nurse", "/jobs/12-nurse"),
        ("/view?id=12", "/view", "/view?id=12"),
        ("/jobs/12", "/jobs", "/jobs/12"),
    ],
)
def test_a_careless_canonical_address_is_not_believed(path, canonical, own):
    assert (
        own_address(Page(SITE + path, f'<link rel="canonical" href="{canonical}">')) == SITE + own
    )


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("Jobs 1 to 20 of 1,340", 1340),
        ("1–6 films of 90", 90),
        ("Page 1 of 7", None),
        ("Open 9-5 of 6 pages", None),
    ],
)
def test_the_size_that_a_list_states(text, total):
    assert stated_records(page_of(f"<p>{text}</p>")) == total


def test_a_sample_is_not_found_on_a_page_that_only_mentions_it():
    samples = RecordSamples([{"title": "Nurse", "town": "Ely", "closes": "2031-03-01", "url": ""}])

    def score(content):
        page = Page(SITE, f"{content}<p>Town: Ely</p><p>Closes 1 March 2031</p>")
        return max(samples.scores(page, [0]), default=(0,))[0]

    linking, longer = score('<h1>Cook</h1><a href="/1">Nurse</a>'), score("<h1>Senior Nurse</h1>")
    assert score("<h1>Cook</h1>") < linking < longer < score("<h1>Nurse</h1>") == SURE


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("Title,Pay\n,$\nIda,5", {"title": "Ida", "pay": "5", "url": ""}),
        ("Page,Title\n/x/1,Ida", {"title": "Ida", "url": "/x/1"}),
        (
            "Title,Page,Address\nIda,12,1 Moor Lane",
            {"title": "Ida", "page": "12", "address": "1 Moor Lane", "url": ""},
        ),
        (
            "query,site,url,fetched_at,title,pay\nq,s,/x/1,t,Ida,",
            {"title": "Ida", "pay": "", "url": "/x/1"},
        ),
    ],
)
def test_which_column_names_a_sample_s_page(tmp_path, text, row):
    (tmp_path / "samples.csv").write_text(text)
    assert read_record_samples(tmp_path / "samples.csv") == [row]


@pytest.mark.parametrize("text", ["a,a", "a=b,a=c", "url=title", "=a", "a=", ",", "url"])
def test_columns_that_cannot_be_are_refused(text):
    with pytest.raises(InputError, match="fields"):
        ColumnChoice(text)
