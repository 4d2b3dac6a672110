"""The Python in the pages on output runs, and does what they say."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"


def run_page(name):
    namespace = {}
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / name).read_text(), re.DOTALL)
    exec("\n".join(blocks), namespace)
    return namespace


@pytest.mark.parametrize(
    ("page", "frame", "rows"), [("output.md", "frame", 2), ("mlxtend.md", "itemsets", 3)]
)
def test_the_reference_pages_run(tmp_path, monkeypatch, page, frame, rows):
    monkeypatch.chdir(tmp_path)
    assert len(run_page(page)[frame]) == rows


def test_the_recipes_work_on_the_real_table(shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mushrooms.csv").symlink_to(shared_data / "wild" / "mushrooms_categorical.csv")
    Path("essays").mkdir()
    for name, sentences in {"a": range(10), "b": range(6, 16), "c": range(14, 30)}.items():
        Path(f"essays/{name}.txt").write_text(
            "".join(f"This is sentence number {n} here. " for n in sentences)
        )

    found = run_page("recipes.md")

    assert found["accuracy"] > 0.99
    assert found["recovered"] > 0.99
    assert found["estimates"]["value"].isin(found["roots"]).all()
    assert found["copies"] == {("a.txt", "b.txt"): 4}
    table = found["table"]
    assert found["to_merge"] == {frozenset({"stalk_root=?", "spore_print_color=w"})}
    for pair in found["to_merge"]:
        left, right = (table[column] == value for column, value in (item.split("=") for item in pair))
        assert (left & right).sum() / (left | right).sum() >= 0.85
