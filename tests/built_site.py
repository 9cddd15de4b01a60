"""The built site. `make docs` runs these."""

import threading
from functools import cache, partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from conftest import ROOT

SITE = ROOT / "_docs"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.links, self.ids = [], {""}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name in ("href", "src") and value]
        self.ids |= {value for name, value in attributes if name == "id"}


page = cache(Page)


def test_every_notebook_has_a_page_and_no_link_is_broken():
    notebooks = [
        path.relative_to(ROOT / "nbs") for path in ROOT.glob("nbs/**/*.ipynb") if "checkpoint" not in path.name
    ]
    assert [path for path in notebooks if not (SITE / path).with_suffix(".html").exists()] == []
    broken = []
    for path in SITE.rglob("*.html"):
        for link in (link for link in map(urlsplit, page(path).links) if not link.scheme):
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            if (
                not target.is_file()
                or target.suffix == ".ipynb"
                or (link.fragment and unquote(link.fragment) not in page(target).ids)
            ):
                broken.append((str(path.relative_to(SITE)), link.geturl()))
    assert broken == []


def test_search_finds_a_guide(browser_page):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            browser_page.goto(f"http://127.0.0.1:{server.server_port}/index.html")
            browser_page.click(".aa-DetachedSearchButton")
            browser_page.fill(".aa-Input", "signature")
            browser_page.click(".search-result-link[href*='guides/formats.html']")
            browser_page.wait_for_url("**/guides/formats.html*")
            assert browser_page.inner_text("h1.title") == "Input formats"
        finally:
            server.shutdown()
