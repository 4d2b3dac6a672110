from xml.etree import ElementTree

import pytest

import experiments
from experiment_charts import CHARTS
from experiment_mining import METHODS
from experiment_plan import DONE, load


@pytest.mark.unforced
def test_the_quick_mode_measures_and_draws_every_experiment(tmp_path, capsys):
    experiments.main(["--quick", "--data", str(tmp_path / "data"), "--out", str(tmp_path)])
    points = load(tmp_path / "mining.csv") + load(tmp_path / "tree.csv")
    assert {point.chart for point in points} == set(CHARTS)
    assert {point.outcome for point in points} == {DONE}
    spilled = {point.series: point.bytes for point in points if point.chart == "support"}
    assert spilled.keys() == METHODS.keys()
    assert spilled["SSP-naive"] > spilled["SSP-dynamic, push-right"] == 0
    for chart in CHARTS:
        words = "".join(ElementTree.parse(tmp_path / f"{chart}.svg").getroot().itertext())
        assert all(point.series in words for point in points if point.chart == chart)
    assert "| support | SSP-naive | 2 of 2 |" in capsys.readouterr().out
