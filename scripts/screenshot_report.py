"""Writes docs/images/report.png: three parts of the report on Online Retail. Needs Chromium."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import ssp_engine
from workloads import ONLINE_RETAIL, ROOT

WIDTH, HEIGHT, GAP = 1140, 1484, 12
PARTS = ["#rules", "#itemsets figure >> nth=0", "#rule-filter"]
SCALE = 0.7
COLOURS = 256


def main() -> None:
    columns = {"transaction_col": "InvoiceNo", "item_col": "Description", "ignore_item": "nan"}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        file = Path(folder, "report.html")
        with ssp_engine.mine(ONLINE_RETAIL, min_count=100, **columns) as store:
            store.report(file, title="Online Retail")
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        page.goto(file.as_uri())
        page.wait_for_selector("body.drawn")
        picture = Image.new("RGB", (2 * WIDTH + GAP, HEIGHT), "#c3cbd5")
        data_end, census, graph = (int(page.locator(part).bounding_box()["y"]) for part in PARTS)
        for top, corner in (0, (0, 0)), (census, (0, data_end)), (graph, (WIDTH + GAP, 0)):
            page.evaluate("top => scrollTo(0, top)", top)
            picture.paste(Image.open(io.BytesIO(page.screenshot())), corner)
    picture = picture.resize([round(SCALE * side) for side in picture.size], Image.Resampling.LANCZOS)
    picture.quantize(COLOURS).save(ROOT / "docs/images/report.png", optimize=True)


if __name__ == "__main__":
    main()
