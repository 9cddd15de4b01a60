from conftest import shelf

import econreason
from econreason.curation.curve import Curve
from econreason.report.page import page
from econreason.report.tally import Tally

HOSTILE = '<script>document.title="run"</script><img src=x onerror="document.title=1">{{7*7}}'


def test_the_report_shows_users_text_as_text(tmp_path, browser_page):
    row = shelf(0, domain=HOSTILE)
    row |= {"question": HOSTILE + row["question"], "output": row["output"].replace("Good.", f"Good. {HOSTILE}")}
    run = econreason.curate([row, shelf(1, answer=3), {HOSTILE: "one two three four"}], tmp_path, progress=False)
    requests = []
    browser_page.on("request", lambda request: requests.append(request.url))
    browser_page.goto((tmp_path / "report.html").as_uri())
    assert browser_page.title() == "econreason report" and browser_page.locator("script").count() == 0
    assert [url for url in requests if not url.startswith("data:")] == [browser_page.url]
    assert browser_page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    assert HOSTILE in "".join(browser_page.locator(".trace del").all_inner_texts())
    text = browser_page.inner_text("body")
    assert "1 of 3" in text and "wrong answer: 168 is not 3" in text and "Cut. confirmatory: says nothing new" in text

    browser_page.set_content(run[0]._repr_html_())
    assert HOSTILE in browser_page.inner_text("body") and browser_page.locator("script, img").count() == 0


def test_the_report_stays_small_however_many_and_long_the_rows(demo):
    line, tally, curve = next(demo.lines()), Tally(), Curve(0.1)
    curve.add([10, 5], 5, 0)
    long = line | {"steps": [step | {"text": "<猫" * 900} for step in line["steps"]] * 300}
    for row in range(3000):
        tally.add((long if row < 12 else line) | {"row": row, "domain": f"subject {row}"})
        tally.add(line | {"status": "rejected", "reason": chr(0x4E00 + row) * 900})
    tally.traces.items, tally.whole.items = [long] * 8, [long] * 2
    assert len(page(demo.summary, tally, curve).encode()) < 5e6
