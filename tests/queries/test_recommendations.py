from fractions import Fraction

import pytest
from answers import Rule, every_rule, open_store, random_case, recommendations, spelled

from ssp_engine.errors import UsageError


def merit(rule):
    return rule.confidence, -len(rule.antecedent), rule.together


def test_each_item_comes_once_with_its_best_rule(tmp_path, seeds):
    for seed in seeds:
        case = random_case(seed, items=8)
        tree = case.open(tmp_path)
        options = {
            "min_count": case.min_count + case.rng.choice([0, 0, 2]),
            "min_confidence": case.rng.choice([0, 0, Fraction(2, 3)]),
            "consequent": case.rng.choice([None, None, case.some_names(3)]),
        }
        known = [
            rule
            for rule in every_rule(case.expected("all", options["min_count"]))
            if len(rule.consequent) == 1
            and rule.confidence >= options["min_confidence"]
            and rule.consequent[0] in (options["consequent"] or case.names)
        ]
        baskets = [[*case.some_names(6), "unheard of"] for _ in range(4)] + [[]]
        answers = recommendations(tree, baskets, **options)
        for basket, answer in zip(baskets, answers, strict=True):
            apt = [r for r in known if set(r.antecedent) <= set(basket) and r.consequent[0] not in basket]
            best = {rule.consequent: rule for rule in sorted(apt, key=merit)}.values()
            ranked = sorted(
                best, key=lambda r: (-r.confidence, r.consequent_count, len(r.antecedent), r.consequent)
            )
            assert [(r.consequent, merit(r)) for r in answer] == [(r.consequent, merit(r)) for r in ranked], (
                seed
            )
            assert set(answer) <= set(apt)
        top = case.rng.randint(1, 3)
        assert recommendations(tree, baskets, **options, top=top) == [answer[:top] for answer in answers]


def test_an_item_that_several_rules_lead_to_comes_once(tmp_path):
    tree = open_store(tmp_path, spelled("ac*2 bc*2 abc"), 1)
    assert recommendations(tree, [["a", "b"]]) == [[Rule(("a",), ("c",), 3, 3, 5)]]


def test_many_baskets_span_batches(tmp_path):
    tree = open_store(tmp_path, spelled("ab*2 ac bd"), 1)
    assert recommendations(tree, [["a"], ["d"]] * 5000) == recommendations(tree, [["a"], ["d"]]) * 5000


def test_a_string_is_not_a_basket(tmp_path):
    with pytest.raises(UsageError, match="A basket is a list of items"):
        recommendations(open_store(tmp_path, spelled("ab"), 1), ["milk"])
