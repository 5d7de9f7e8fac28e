"""A fault of the user's own setup is not the shop's."""

from tests.shops import Shop, isbns, outcomes


class BrokenMiddleware:
    def process_response(self, request, response):
        return {}[request.url] if "/book/" in request.url else response


def test_a_bug_in_a_middleware_stops_the_run_and_fails_no_page(wrapsmith, serve):
    setting = '{"tests.one_path.test_faults.BrokenMiddleware": 5}'
    job = {"isbns": isbns(range(4)), "site": serve(Shop(size=4)).url}
    call = wrapsmith.crawl_arguments("bookstore", "-s", f"DOWNLOADER_MIDDLEWARES={setting}", **job)
    with wrapsmith.start(*call) as process:
        _, stderr = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "Error: The middleware BrokenMiddleware.process_response failed with KeyError" in stderr
    assert set(outcomes(wrapsmith).values()) == {"pending"}
    assert len(wrapsmith.crawl("bookstore", **job).items) == 4
