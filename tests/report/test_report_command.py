import os
import random
import re
from pathlib import Path

import pytest
from report_pages import rules_of

import ssp_engine as ssp
from measure import SSP, measure
from ssp_engine.cli import main


def test_the_command_writes_what_python_does(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ["--min-confidence", "60%", "--min-lift", "5", "--min-count", "20", "--title", "Week 3"]
    assert main(["report", str(shop.path), *flags]) == 0

    report = shop.report("python.html", min_confidence=0.6, min_lift=5, min_count=20, title="Week 3")
    assert Path("shop-report.html").read_bytes() == Path("python.html").read_bytes()
    assert "<h1>Week 3</h1>" in report.html
    wanted = shop.rules(min_confidence=0.6, min_lift=5, min_count=20, non_redundant=True)
    assert len(rules_of(report)) == wanted.count() > 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "orders.csv"], "End the name in .html"),
        (["-o", "nowhere/page.html"], "There is no folder"),
        (["--min-count", "2"], "mined at 5"),
        (["--min-confidence", "60"], "more than certainty"),
    ],
)
def test_a_bad_request_is_explained_and_writes_nothing(shop, tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(tmp_path)
    assert main(["report", str(shop.path), *flags]) == 2
    assert message in capsys.readouterr().err
    assert os.listdir() == []


def test_an_unknown_keyword_lists_the_known_ones(shop):
    with pytest.raises(ssp.UsageError, match=r"no option 'confidence'.*min_confidence"):
        shop.report(confidence=0.5)


@pytest.mark.unforced
def test_a_full_report_keeps_to_the_least_budget_that_it_names(mined, tmp_path):
    chance = random.Random(0)
    baskets = [chance.sample(range(1000), 25) for _ in range(6000)]
    command = [*SSP, "report", mined(baskets, min_count=3).path, "-o", tmp_path / "page.html"]
    command += ["--min-confidence", "0", "--min-lift", "0"]

    refusal = measure([*command, "--memory", "32MiB"])
    least = int(re.search(r"Give --memory (\d+)MiB", refusal.stderr)[1])
    assert least <= 64
    assert measure([*command, "--memory", f"{least}MiB"]).checked().peak_mib <= least
    assert (tmp_path / "page.html").stat().st_size < 3 << 20
    assert "chosen from" in (tmp_path / "page.html").read_text()
