"""The page in headless Chromium, offline. Any request, and any word on the console, fails a test."""

import os
import shutil
from contextlib import closing, contextmanager

import pytest
from report_pages import HOSTILE_NAMES, forget_records, hostile_baskets

import ssp_engine as ssp

CHROMIUM_NAMES = ["chromium", "chromium-browser", "google-chrome"]


@pytest.fixture(scope="module")
def browser(request):
    if request.config.getoption("--force-spilling"):
        pytest.skip("spilling makes no difference to a page")
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, [os.environ.get("CHROMIUM"), *map(shutil.which, CHROMIUM_NAMES)]), None)
    if path is None:
        pytest.skip("needs Chromium on PATH, or its path in CHROMIUM")
    with (
        playwright.sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=path)) as opened,
    ):
        yield opened


@pytest.fixture
def visit(browser, tmp_path):
    @contextmanager
    def opening(html, width=1200):
        file, troubles = tmp_path / "page.html", []
        file.write_text(html, encoding="utf-8")
        with closing(browser.new_context(offline=True, viewport={"width": width, "height": 900})) as context:
            page = context.new_page()
            page.on("console", lambda message: troubles.append(message.text))
            page.on("pageerror", lambda error: troubles.append(error.stack))
            page.on("dialog", lambda dialog: troubles.append(dialog.message))
            page.on("request", lambda sent: sent.url == file.as_uri() or troubles.append(sent.url))
            page.goto(file.as_uri())
            try:
                page.frames[-1].wait_for_selector("body.drawn")
                yield page
            finally:
                assert troubles == []

    return opening


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def column(page, place):
    return texts(page, f"#rules-table td:nth-child({place})")


def wait_for_matches(page, number):
    page.locator("output", has_text=f"{number:,} of").wait_for()


def test_hostile_names_stay_text_everywhere(mined, visit):
    title = "</title><script>window.hacked = 1</script>"
    with visit(mined(hostile_baskets(), name="<i>", min_count=2).report(title=title).html) as page:
        assert texts(page, "h1") == [title]
        assert set(texts(page, "#rules-table .item")) == set(HOSTILE_NAMES)
        assert set(texts(page, "#itemsets-table .item")) == set(HOSTILE_NAMES)
        short = [name for name in HOSTILE_NAMES if len(name) <= 36]
        assert set(texts(page, "#items-chart .ytick")) >= set(short)
        labels = "".join(texts(page, "#rules-graph .annotation-text")).replace(" ", "")
        assert all(name.replace(" ", "") in labels for name in short)

        hovered = ""
        for point in range(len(HOSTILE_NAMES)):
            page.evaluate("n => Plotly.Fx.hover('rules-scatter', [{curveNumber: 0, pointNumber: n}])", point)
            hovered += "".join(texts(page, "#rules-scatter .hovertext"))
            page.evaluate("Plotly.Fx.unhover('rules-scatter')")
        assert all(name in hovered for name in HOSTILE_NAMES)

        page.locator("#rules-graph .annotation-text-g", has_text="a, b").click()
        wait_for_matches(page, 2)
        assert set(texts(page, "#rules-table .item")) == {"a, b", "茶 🍵 café"}
        assert page.locator("img, i, b, svg a").count() == 0
        assert page.evaluate("[window.hacked, document.scripts.length]") == [None, 4]


def test_the_controls_give_what_the_queries_do(shop, visit):
    query = {"min_confidence": 0.1, "min_lift": "100%", "non_redundant": True}
    with visit(shop.report().html) as page:
        assert page.locator(".js-plotly-plot").count() == 6
        buttons = page.eval_on_selector_all(".modebar-btn", "all => all.map(each => each.dataset.title)")
        assert len(set(buttons)) == 2  # to save a picture and to reset the axes, and none that uploads
        assert page.locator("#rules-scatter .point").count() == shop.rules(**query).count()
        best = shop.rules(**query, top=15, by="lift")
        assert [float(text) for text in column(page, 6)] == pytest.approx(
            [rule.lift for rule in best], rel=0.005
        )

        page.fill("#rule-filter [name=search]", "BEE")
        page.select_option("[name=side]", "then")
        page.fill("[name=confidence]", "60")
        beer = list(shop.rules(**query | {"min_confidence": 0.6}, consequent="beer"))
        wait_for_matches(page, len(beer))
        assert page.locator("#rules-scatter .point").count() == len(beer)
        assert set(column(page, 2)) == {"beer"}

        counts = [f"{count:,}" for count in sorted((rule.count for rule in beer), reverse=True)]
        page.click("#rules-table th >> text=Baskets")
        assert column(page, 3) == counts[:15]
        page.click("#rules-table >> text=Next")
        assert column(page, 3) == counts[15:30]
        page.click("#rules-table th >> text=Baskets")
        assert column(page, 3) == counts[::-1][:15]

        page.fill("#rule-filter [name=search]", "no such thing")
        wait_for_matches(page, 0)
        page.fill("#itemset-filter [name=search]", "basil, wine")
        wanted = shop.itemsets(contains=["basil", "red wine"]).count()
        page.locator("#itemsets-table .pager", has_text=f"of {wanted} itemsets").wait_for()


@pytest.mark.parametrize(
    ("settings", "charts"), [({"min_count": 900}, 2), ({"min_count": 5, "maximal": True}, 4)]
)
def test_a_store_without_rules_has_the_other_charts(mined, visit, settings, charts):
    with visit(mined(**settings).report().html) as page:
        assert page.locator(".js-plotly-plot").count() == charts


def test_a_store_without_the_records_fits_a_phone(mined, visit):
    folder = mined(min_count=20, max_len=2).path
    forget_records(folder)
    with ssp.open(folder) as store, visit(store.report().html, width=400) as page:
        assert page.locator(".js-plotly-plot").count() == 4
        assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_a_notebook_shows_names_as_text_and_the_report_in_a_frame(mined, visit):
    store = mined(hostile_baskets(), min_count=2)
    cells = [shown._repr_html_() for shown in (store, store.rules(min_confidence=0.5), store.report())]
    with visit('<!DOCTYPE html><meta charset="utf-8">' + "".join(cells)) as page:
        assert set(texts(page, "td bdi")) == set(HOSTILE_NAMES)
        assert page.locator("img, b, a, script").count() == 0
        page.frames[1].click("nav >> text=Rules")
        assert set(texts(page.frames[1], "#rules-table .item")) == set(HOSTILE_NAMES)
