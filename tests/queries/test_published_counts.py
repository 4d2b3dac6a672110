import csv

import pytest

import ssp_engine as ssp


@pytest.mark.parametrize("dataset", ["T10I4D100K", "BMS-WebView-1", "chess", "connect", "mushroom", "retail"])
def test_one_store_answers_every_kind_at_every_higher_threshold(tmp_path, shared_data, dataset):
    with (shared_data / "expected-fimi.tsv").open() as lines:
        rows = [row for row in csv.DictReader(lines, delimiter="\t") if row["dataset"] == dataset]
    lowest = min(int(row["min_count"]) for row in rows)
    with ssp.mine(shared_data / "fimi" / f"{dataset}.dat.gz", tmp_path / "s.ssp", min_count=lowest) as store:
        counts = [store.itemsets(kind=row["kind"], min_count=row["min_count"]).count() for row in rows]
    assert counts == [int(row["itemsets"]) for row in rows]


def test_a_number_of_itemsets_beyond_64_bits_is_counted(tmp_path, shared_data):
    with ssp.mine(shared_data / "fimi" / "BMS-WebView-1.dat.gz", tmp_path / "s.ssp", min_count=20) as store:
        assert store.itemsets().count() == 187_971
        assert store.itemsets(kind="all").count() == pytest.approx(3.6e44, 0.02)


def test_groceries_has_the_410_rules_of_arules(tmp_path, shared_data):
    with ssp.mine(shared_data / "wild" / "groceries.csv", tmp_path / "s.ssp", min_support=0.001) as store:
        assert store.rules(min_confidence=0.8).count() == 410


def test_supermarket_has_wekas_itemsets_of_each_length(tmp_path, shared_data):
    with ssp.mine(shared_data / "wild" / "supermarket.arff", tmp_path / "s.ssp", min_count=694) as store:
        counts = [store.itemsets(kind="all", min_len=n, max_len=n).count() for n in range(1, 8)]
    assert counts == [44, 380, 910, 633, 105, 1, 0]
