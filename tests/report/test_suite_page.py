"""The page of `bench`, as Chromium shows it."""

import pytest

from shadowfill.benchmarks.rows import Row
from shadowfill.cli.report.suite import suite_page

MARKUP = '"><img src=x onerror=alert(1)>'


@pytest.fixture
def page_of(tmp_path, show):
    def page_of(rows, conclusions=()):
        path = tmp_path / "report.html"
        path.write_text(suite_page(rows, conclusions))
        return show(path)

    return page_of


def place(page, plot, selector, attribute):
    return float(page.locator(f"#{plot} {selector}").first.get_attribute(attribute))


def test_dots_stand_at_their_gap_to_the_best_bound_and_at_their_time(page_of):
    loop = {"file": "a", "instructions": 20, "baseline_cycles": 20}
    page = page_of(
        [
            Row(**loop, scheduler="sms", status="feasible", cycles=15, lower_bound=5, seconds=0.01),
            Row(**loop, scheduler="optimal", status="optimal", cycles=10, lower_bound=10, seconds=1),
            Row(file="b", instructions=100, scheduler="sms", status="unknown", seconds=10),
        ]
    )
    for name, gap in (("optimal", "1"), ("sms", "1.5"), ("input", "2")):
        tick = place(page, "gaps", f"text:text-is('{gap}\N{MULTIPLICATION SIGN}')", "x")
        assert place(page, "gaps", f"[data-tip*='{name}:']", "cx") == pytest.approx(tick, abs=0.1)
    assert "on 1 of 2" in page.text_content("#gaps g:has-text('sms')")
    dot = "[data-tip*='unknown']"
    assert place(page, "times", dot, "cx") == place(page, "times", "text:text-is('100')", "x")
    assert place(page, "times", dot, "cy") == pytest.approx(
        place(page, "times", "text:text-is('10 s')", "y"), abs=5
    )


def test_rows_without_figures_are_listed_and_their_text_stays_text(page_of):
    rows = [
        Row(suite=MARKUP, file=MARKUP, scheduler=MARKUP, status="error", reason=MARKUP),
        Row(file="b", status="done", instructions=0, cycles=0, lower_bound=0, checks={"assembles": False}),
    ]
    page = page_of(rows, [MARKUP])
    assert not page.locator(".plot").count()
    assert page.inner_text(".runs").count(MARKUP) == 3
    assert "fails assembles" in page.inner_text(".runs")

    page = page_of([Row(file=MARKUP, status="optimal", instructions=1, cycles=1, lower_bound=1, seconds=1)])
    page.hover("#times circle")
    assert MARKUP in page.inner_text("#tip")
    assert not page.locator("img").count()
