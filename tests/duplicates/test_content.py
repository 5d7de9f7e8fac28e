import pytest

from crawler.documents.own_content import content_digest, own_text
from crawler.documents.page import Page
from tests.duplicates.pages import page, prose

STORY = prose("story")


def text_of(html):
    return own_text(Page("http://a.test/", html))


def test_the_frame_is_left_out():
    assert own_text(page("Tides", f"<p>{STORY}</p>")) == f"Tides {STORY}"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>un<b>break</b>able<!-- x --> one<br>two</p><p>three", "unbreakable one two three"),
        ("<p>one<script>x()</script>two</p>", "one two"),
        ("<article><header><h1>Tides</h1></header><p>Low</p></article>", "Tides Low"),
        (f"<p>Hi</p><div class='sidebar-layout'>{STORY}</div>", f"Hi {STORY}"),
        ("<p>Hi</p><div class='post has-sidebar tag-social'>Low</div>", "Hi Low"),
        ("<p>Hi</p><div class='download shadow'>Low</div>", "Hi Low"),
        ("<p>Hi</p><div id='topAdSlot'>Buy our much longer line of soap</div>", "Hi"),
        ("<p>Hi</p><div role='navigation'>Home</div>", "Hi"),
        ("<h1>Cars</h1>" + "<div class='ad'>A red van</div>" * 40, "Cars" + " A red van" * 40),
        ("<footer>All there is</footer>", "All there is"),
        ("", ""),
        ("<div>" * 1500 + "deep", "deep"),
    ],
    ids=range(12),
)
def test_own_text(html, text):
    assert text_of(html) == text


CARD = "<div class='card'><h3><a href='/1'>Kim</a></h3><p>£3</p></div>"


@pytest.mark.parametrize(
    ("box", "text"),
    [
        (f"<div><h2>Products you recently viewed</h2></div><ul><li>{CARD}</ul>", ""),
        (f"<h3>Customers who bought this also bought</h3>{CARD}{CARD}", ""),
        (f"<section><h2>Ähnliche Produkte</h2><div>{CARD}</div></section>", ""),
        ("<div><small>Advertisement</small><p>Buy soap</p></div>", ""),
        ("<div><p>Sponsored</p><p>Buy soap</p></div>", ""),
        ("<p>Advertisement</p><p>She wrote it.</p>", "She wrote it. "),
        (f"<h2>New this week</h2>{CARD}", "New this week Kim £3 "),
        ("<h2>Related books</h2><p>She wrote two more.", "Related books She wrote two more. "),
    ],
    ids=range(8),
)
def test_adverts_and_suggestions_are_known_by_their_first_line(box, text):
    assert text_of(f"<h1>Emma</h1>{box}<p>Pages: 12</p>") == f"Emma {text}Pages: 12"


def digest(extra):
    return content_digest(page("Tides", f"<p>{STORY}</p><div>{extra}</div>"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It is 09:59:59", "It is 10:00:03"),
        ("2031-01-31T23:59:59Z", "2031-02-01T00:00:04Z"),
        ("Fri Jan 31 23:59:59 2031", "Sat Feb 1 00:00:04 2031"),
        ("Today is 31 January 2031", "Today is 1 February 2031"),
        ("Server time: 19:30", "Server time: 19:31"),
        ("The time now is 7:30 PM.", "The time now is 7:31 PM."),
        ("Time: 19:30:05", "Time: 19:31:44"),
        ("Ends in 01:02:03", "Ends in 01:01:50"),
        ("Page generated in 0.031 s", "Page generated in 0.2 s"),
        ("Posted 5 minutes ago", "Posted 1 hour ago"),
        ("999 views", "1,000 views"),
        ("You are visitor number 41", "You are visitor number 42"),
        ("Request ID: 7f-a1", "Request ID: 03-bc"),
        ("<input type=hidden value=a1>", "<input type=hidden value=b2>"),
        ("<div class='advert'>Soap</div>", "<div class='advert'>Tyres</div>"),
        ("<a class='ad' href='/1'>Soap</a>", "<a class='ad' href='/2'>Tyres</a>"),
        ("Generated at 10:00:00", "Generated at 10:00:01"),
        ("Prices updated at 10:30", "Prices updated at 10:45"),
        ("Sale ends in 2 hours 5 minutes", "Sale ends in 1 hour 59 minutes"),
        ("By Ann 999 views 3 likes", "By Ann 1,000 views 4 likes"),
        ("Total visitors: 41 | 3 users online", "Total visitors: 42 | 5 users online"),
        ("We have had 41 visitors since May", "We have had 42 visitors since May"),
        ("This page has been viewed 41 times.", "This page has been viewed 42 times."),
        ("Besucher: 1.041, vor 3 Minuten", "Besucher: 1.042, vor 2 Stunden"),
        ("Session: 7fa1b2c3", "Session: 03bcd4e5"),
        ("Sponsored: soap", "Sponsored: tyres"),
    ],
)
def test_the_digest_ignores_what_ticks(one, other):
    assert digest(one) == digest(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("£10.99", "£11.99"),
        ("Now 10.99, seen 09:00:01", "Now 11.99, seen 09:00:01"),
        ("3 in stock", "2 in stock"),
        ("Open 9:00 to 17:00", "Open 9:00 to 18:00"),
        ("Published 2031-01-31", "Published 2031-02-01"),
        ("ISBN 9780804429573", "ISBN 9791090636071"),
        ("Time: 19:30", "Time: 21:00"),
        ("Date and time: 12 May 2031, 19:30", "Date and time: 13 May 2031, 19:30"),
        ("Today at 7:30 pm", "Today at 9:00 pm"),
        ("Open today: 9:00", "Open today: 10:00"),
        ("Moved, and now on 12 May 2031", "Moved, and now on 19 May 2031"),
        ("Starts: 2031-05-12 19:30:00", "Starts: 2031-05-12 21:00:00"),
        ("Running time 1:32:10", "Running time 1:41:55"),
        ("Online: 12.99", "Online: 10.99"),
        ("Home visit: 40 EUR", "Home visit: 55 EUR"),
        ("Home visits: 40", "Home visits: 55"),
        ("Online: 40 EUR", "Online: 55 EUR"),
        ("Visitors: 8 €", "Visitors: 9 €"),
        ("Tours for up to 20 visitors", "Tours for up to 12 visitors"),
        ("Capacity: 20 visitors", "Capacity: 12 visitors"),
        ("20 visitors at a time", "12 visitors at a time"),
        ("Up to 10,000 page views", "Up to 5,000 page views"),
        ("The fund holds 900 shares.", "The fund holds 700 shares."),
        ("Next meeting: 2031-05-12 19:32:00", "Next meeting: 2031-05-19 18:02:00"),
        ("Council, 12.05.2031 19:30:00", "Council, 19.05.2031 18:00:00"),
        ("The meeting time is 14:00", "The meeting time is 15:00"),
        ("Now on 12 May 2031 at 19:30", "Now on 19 May 2031 at 18:00"),
        ("Lunch is served at 12:30", "Lunch is served at 13:00"),
        ("We served 200 meals", "We served 300 meals"),
        ("Session: 2031-05-12", "Session: 2031-05-19"),
        ("Session 1", "Session 2"),
        ("Request 12", "Request 13"),
        ("<table><tr><td>Lap<td>1:02:03</table>", "<table><tr><td>Lap<td>1:02:04</table>"),
    ],
)
def test_the_digest_sees_real_changes(one, other):
    assert digest(one) != digest(other)
