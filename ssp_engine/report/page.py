"""The report: one HTML page that needs nothing else."""

import os
from html import escape
from pathlib import Path
from typing import Any

from ssp_engine import __version__
from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import UsageError
from ssp_engine.memory import MIB
from ssp_engine.readers.summary import LONG_BASKET
from ssp_engine.report import assets, rule_choice
from ssp_engine.report.census import Census, take_census
from ssp_engine.report.figures import basket_lengths, figures_json, named_items
from ssp_engine.report.options import ReportOptions
from ssp_engine.report.rendering import import_cost, render, shown_name
from ssp_engine.results.destination import Target, opened
from ssp_engine.store_info import TIMELINE_KEY
lazy from ssp_engine.store import Store

PURPOSE = "making a report"
CHOICE_MEMORY = 15 * MIB  # the chosen rules and itemsets, at their most
TEXT_MEMORY = 9 * MIB  # the page as it is put together, but for the items' names
COPIES_OF_A_NAME = 4  # deflated, in Base64, encoded and joined
FRAME = 'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 800px; border: 1px solid #ccc"'


class Report:
    """A finished page, which outlasts its store. A notebook shows it in a frame."""

    def __init__(self, title: str, content: bytes) -> None:
        self.title = title
        self._content = content

    @property
    def html(self) -> str:
        return self._content.decode()

    def write(self, target: Target) -> None:
        """To a binary file, or whole or not at all to a path that ends in .html."""
        _check_name(target)
        with opened(target) as destination:
            destination.write(self._content)

    def _repr_html_(self) -> str:
        return f'<iframe title="{escape(self.title)}" {FRAME} srcdoc="{escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"<Report {self.title!r}: call .write(path), or take .html>"


def make_report(store: Store, output: Target | None, keywords: dict[str, Any]) -> Report:
    known = ReportOptions.FIELDS
    if unknown := [name for name in keywords if name not in known]:
        raise UsageError(f"A report has no option {unknown[0]!r}. Its options are {', '.join(known)}.")
    options = ReportOptions(**keywords)
    _check_name(output)
    tree, name = store.tree, store.name
    title = shown_name(options.title or (name.removesuffix(".ssp") if name else "Basket report"))
    tree.memory.require(CHOICE_MEMORY + TEXT_MEMORY + MIB + import_cost(), PURPOSE)
    with tree.memory.reserve(CHOICE_MEMORY, PURPOSE):
        census = take_census(tree)
        choice = None if tree.manifest.maximal else rule_choice.choose_rules(tree, options)
        report = Report(
            title,
            _page(
                tree,
                census,
                choice,
                title=title,
                store=shown_name(name or "with no name"),
                info=store.info(),
            ),
        )
    if output is not None:
        report.write(output)
    return report


def _check_name(target: Target | None) -> None:
    if isinstance(target, str | os.PathLike) and Path(target).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"A report is a web page, and {target} would hide that. End the name in .html.")


def _page(tree: StoredTree, census: Census, choice: rule_choice.RuleChoice | None, **facts: Any) -> bytes:
    manifest, rules = tree.manifest, choice.rules if choice else []
    named = named_items(tree, census, rules)
    name_bytes = sum(len(shown_name(tree.items.name_of(item)).encode()) for item in named)
    with tree.memory.reserve(TEXT_MEMORY + COPIES_OF_A_NAME * name_bytes, PURPOSE):
        return render(
            "report.html",
            tree.memory,
            **facts,
            version=__version__,
            sources=_sources(manifest),
            manifest=manifest,
            items=tree.items,
            lengths=basket_lengths(manifest),
            long_basket=LONG_BASKET,
            census=census,
            choice=choice,
            best_kept=rule_choice.BEST_KEPT,
            has_timeline=TIMELINE_KEY in manifest.run,
            figures=assets.packed(figures_json(tree, census, rules, named)),
            plotly=assets.packed_plotly(),
            script=assets.own_script(),
            style=assets.static_text("report.css"),
        )


def _sources(manifest: Manifest) -> list[str]:
    """The input files' names. Their folders are no business of whoever is sent the page."""
    return [os.path.basename(os.fsdecode(path)) for path, *_ in manifest.identity.get("input") or []]
