import json
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from filelock import FileLock
from warcio.archiveiterator import ArchiveIterator

from tests.duplicates.pages import ALIAS_PARAMETERS, aliased_site, html, links, prose
from tests.serving import Reply, redirect

STORY = f"<p>lantern {prose('story')}</p>"


def crawl(wrapsmith, site, *flags, start="/notes/0", status=0):
    url = site.url + start
    return wrapsmith.crawl("focused", *flags, keywords="lantern", urls=url, status=status)


def titles(result):
    return sorted(item["title"] for item in result.items)


def notes(names):
    return sorted(f"Note {name}" for name in names)


def rules_file(wrapsmith):
    (path,) = wrapsmith.folder.glob(".wrapsmith/sites/*/url-rules.json")
    return path


def parameters(entries):
    return {entry["ignore_parameter"] for entry in entries}


def test_aliases_are_skipped_and_the_users_edit_is_honoured(wrapsmith, serve):
    site = serve(aliased_site(50, head='<link rel="canonical" href="/notes/0">'))

    assert titles(crawl(wrapsmith, site)) == notes(range(50))
    assert len(site.asked) - 50 <= 0.3 * 250
    book = json.loads(rules_file(wrapsmith).read_text())
    assert parameters(book["rules"]) == set(ALIAS_PARAMETERS)

    book["dropped"] = [{"ignore_parameter": "hop"}]
    rules_file(wrapsmith).write_text(json.dumps(book))
    site.asked.clear()
    assert titles(crawl(wrapsmith, site)) == notes(range(50))
    assert sum("hop" in asked.fields() for asked in site.asked) == 50
    assert len(site.asked) - 100 <= 0.3 * 200


def test_what_a_fallen_rule_skipped_is_fetched(wrapsmith, serve):
    turn_of = {}  # `skin` matters on all but the first four pages that it is tried on.
    site = serve(aliased_site(40, matters=lambda page: turn_of.setdefault(page, len(turn_of)) >= 4))

    result = crawl(wrapsmith, site, "-s", "CONCURRENT_REQUESTS=1")

    dark = [f"{page} dark" for page in range(40) if page not in list(turn_of)[:4]]
    assert titles(result) == notes([*range(40), *dark])
    assert parameters(json.loads(rules_file(wrapsmith).read_text())["rules"]) == set(
        ALIAS_PARAMETERS
    ) - {"skin"}


def test_an_alias_is_fetched_when_the_url_that_stood_for_it_fails(wrapsmith, serve):
    whole, asked_for = aliased_site(30), set()

    def answer(asked):
        is_first = asked.path not in asked_for
        asked_for.add(asked.path)
        return None if is_first and asked.path in ("/notes/25", "/notes/28") else whole(asked)

    assert titles(crawl(wrapsmith, serve(answer))) == notes(range(30))


def test_a_continued_run_has_each_page_once_and_one_whole_archive(wrapsmith, serve, tmp_path):
    site = serve(aliased_site(30))
    archive = ("-s", "WARC_FILE=crawl.warc.gz")
    crawl(wrapsmith, site, *archive, "-s", "CLOSESPIDER_PAGECOUNT=20", status=1)
    with (tmp_path / "crawl.warc.gz").open("r+b") as file:
        file.write(file.read()[:40])  # half a record, as a kill would leave it

    assert titles(crawl(wrapsmith, site, *archive)) == notes(range(30))

    result = wrapsmith("dedupe", "crawl.warc.gz", "-O", "rows.jsonl")
    assert "damaged" not in result.stderr
    assert sum(row["duplicate_of"] is None for row in wrapsmith.read("rows.jsonl")) == 30


def test_a_job_does_not_cut_the_record_that_another_is_writing(wrapsmith, serve, tmp_path):
    site, path = serve(aliased_site(3)), tmp_path / "crawl.warc.gz"
    crawl(wrapsmith, site, "-s", f"WARC_FILE={path}")
    whole = path.read_bytes()
    with ThreadPoolExecutor() as pool:
        with FileLock(tmp_path / ".crawl.warc.gz.lock"):
            path.write_bytes(whole[:-40])
            second = pool.submit(crawl, wrapsmith, site, "-s", f"WARC_FILE={path}")
            assert not wait([second], timeout=3).done
            with path.open("ab") as file:
                file.write(whole[-40:])
        second.result()
    assert path.read_bytes().startswith(whole)


def syndicating(asked):
    return {
        "/": html("Lantern", links("/original")),
        "/original": html("Tides", STORY + links("/copy")),
        "/copy": html("Tides", STORY, template="other", box="post"),
        "/old": redirect("/copy", **{"Set-Cookie": "user=secret"}),
        "/robots.txt": Reply("", 404),
    }.get(asked.path)


def test_a_copy_stays_in_the_store_and_each_run_has_one(wrapsmith, serve):
    site = serve(syndicating)
    original, copy = f"{site.url}/original", f"{site.url}/copy"

    def marks(items):
        return {item["url"]: item["duplicate_of"] for item in items if item["title"] == "Tides"}

    assert marks(crawl(wrapsmith, site, start="/").items) == {original: None}
    assert marks(wrapsmith.rows("export", "pages")) == {original: None, copy: original}
    again = crawl(wrapsmith, site, "-s", "DUPLICATES_IN_FEED=1", start="/")
    assert marks(again.items) == {original: None, copy: original}
    assert marks(crawl(wrapsmith, site, start="/copy").items) == {copy: None}


@pytest.mark.parametrize("from_cache", [False, True])
def test_the_archive_has_every_exchange_and_no_cookie(wrapsmith, serve, tmp_path, from_cache):
    site = serve(syndicating)
    cache = ("-s", f"HTTPCACHE_ENABLED={from_cache}", "-s", f"HTTPCACHE_DIR={tmp_path}/cache")
    if from_cache:
        crawl(wrapsmith, site, *cache, start="/old")
    crawl(wrapsmith, site, *cache, "-s", "WARC_FILE=out/crawl.warc", start="/old")

    with (tmp_path / "out/crawl.warc").open("rb") as file:
        statuses = {
            record.rec_headers["WARC-Target-URI"]: record.http_headers.get_statuscode()
            for record in ArchiveIterator(file, check_digests="raise")
            if record.rec_type == "response"
        }
    assert statuses[f"{site.url}/old"] == "302"
    assert statuses[f"{site.url}/copy"] == "200"
    assert len(statuses) == len(site.asked)
    assert b"secret" not in (tmp_path / "out/crawl.warc").read_bytes()


@pytest.mark.parametrize(
    "setting", ["WARC_FILE=crawl.zip", "DUPLICATES_METHOD=best", "URL_RULE_SUPPORT=few"]
)
def test_a_bad_setting_is_refused(wrapsmith, serve, setting):
    site = serve(syndicating)
    result = crawl(wrapsmith, site, "-s", setting, status=2)
    assert setting.partition("=")[0] in result.stderr
    assert not site.asked
