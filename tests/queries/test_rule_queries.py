from fractions import Fraction

import pytest
from answers import every_rule, open_store, proper_parts, random_case, rules, spelled

from ssp_engine.analysis.measures import MEASURES
from ssp_engine.analysis.options import RuleOptions
from ssp_engine.analysis.rules import count_rules, list_rules


def arrows(found):
    return {f"{''.join(rule.antecedent)}>{''.join(rule.consequent)}": rule.confidence for rule in found}


def random_constraints(case):
    constraints = {
        "min_lift": case.rng.choice([Fraction(1), Fraction(6, 5), Fraction(2)]),
        "antecedent": case.some_names(2),
        "consequent": case.some_names(3),
        "non_redundant": True,
    }
    return {name: value for name, value in constraints.items() if case.rng.random() < 0.35}


def obeys(rule, counts, baskets, min_lift=0, antecedent=(), consequent=None, non_redundant=False):
    general = (
        Fraction(counts[frozenset(part + rule.consequent)], counts[frozenset(part)])
        for part in proper_parts(rule.antecedent)
    )
    return (
        rule.confidence * baskets / rule.consequent_count >= min_lift
        and set(antecedent) <= set(rule.antecedent)
        and set(rule.consequent) <= set(consequent or rule.consequent)
        and not (non_redundant and any(confidence >= rule.confidence for confidence in general))
    )


def test_rules_agree_with_brute_force_and_constraints_keep_their_order(tmp_path, seeds):
    for seed in seeds:
        case = random_case(seed, items=7)
        tree = case.open(tmp_path)
        base = {
            "min_count": case.min_count + case.rng.choice([0, 0, 2]),
            "min_confidence": case.rng.choice([Fraction(0), Fraction(1, 2), Fraction(4, 5), Fraction(1)]),
            "max_consequent_len": case.rng.choice([0, 1, 1, 2]),
        }
        counts = case.expected("all", base["min_count"])
        listed = rules(tree, **base)
        assert sorted(listed) == sorted(
            rule
            for rule in every_rule(counts)
            if rule.confidence >= base["min_confidence"]
            and len(rule.consequent) <= (base["max_consequent_len"] or 99)
        ), seed
        for _ in range(3):
            constraints = random_constraints(case)
            expected = [rule for rule in listed if obeys(rule, counts, sum(case.weights), **constraints)]
            assert rules(tree, **base, **constraints) == expected, (seed, constraints)
            assert count_rules(tree, RuleOptions(**base, **constraints)) == len(expected)


def test_top_rules_are_the_best_with_ties_in_tree_order(tmp_path, seeds):
    for seed in seeds:
        case = random_case(seed, items=7)
        tree = case.open(tmp_path)
        options = {
            "min_confidence": 0.3,
            "max_consequent_len": case.rng.choice([0, 1]),
            **random_constraints(case),
        }
        listed = rules(tree, **options)
        for by in "confidence", "lift", "support", MEASURES[seed % len(MEASURES)]:
            merit = {"interest": abs, "fisher_p": lambda p: -p}.get(by, float)
            merits = [
                merit(value)
                for batch in list_rules(tree, RuleOptions(**options))
                for value in batch.measure(by)
            ]
            ranked = [
                listed[place] for place in sorted(range(len(listed)), key=merits.__getitem__, reverse=True)
            ]
            top = case.rng.randint(1, 10)
            assert rules(tree, **options, by=by, top=top) == ranked[:top], (seed, by)
        assert rules(tree, **options, by=by) == ranked


@pytest.mark.parametrize(
    ("baskets", "options", "expected"),
    [
        ("ab*4 a c", {"min_confidence": 0.8}, {"a>b": Fraction(4, 5), "b>a": 1}),
        ("ab*4 a c", {"min_confidence": "0.8" + "0" * 400 + "1"}, {"b>a": 1}),
        ("ab*4 a c", {"min_lift": 1.2}, {"a>b": Fraction(4, 5), "b>a": 1}),
        ("ab*4 a c", {"min_lift": "1e999"}, {}),
        ("ab*2 a c", {"min_confidence": 0.5}, {"a>b": Fraction(2, 3), "b>a": 1}),
        ("a b", {"min_support": 0.9}, {}),
        ("abc*2 ac b", {"min_confidence": 0.9, "consequent": "c", "non_redundant": True}, {"a>c": 1}),
    ],
)
def test_cases_that_other_miners_got_wrong(tmp_path, baskets, options, expected):
    assert arrows(rules(open_store(tmp_path, spelled(baskets), 1), **options)) == expected


def test_thresholds_are_exact_where_floats_are_not(tmp_path):
    tree = open_store(tmp_path, spelled("ab a"), 1, weights=[4 * 10**17, 10**17 + 1])
    assert list(arrows(rules(tree, min_confidence=0.8))) == ["b>a"]


def test_constraints_prune_a_search_that_could_never_be_finished(tmp_path):
    tree = open_store(tmp_path, [range(60), [60]], 1)
    assert len(rules(tree, non_redundant=True)) == 60 * 59
    assert rules(tree, min_lift=2.5) == rules(tree, consequent=[60]) == []
    assert len(rules(tree, antecedent=range(57), max_consequent_len=0)) == 3**3 - 2**3
    for by in "confidence", "lift", "support":
        assert len(rules(tree, top=7, by=by)) == 7


def test_the_rules_of_one_itemset_span_batches(tmp_path):
    listed = rules(open_store(tmp_path, spelled("abcdefghij"), 1), max_consequent_len=0)
    assert len(listed) == len(set(listed)) == 3**10 - 2**11 + 1


def test_long_consequents_have_their_counts_in_itemsets_of_around_64_items(tmp_path):
    common, others = range(61), range(61, 66)
    baskets = [{*common, *others} - {item} for item in others for _ in range(item - 60)]
    baskets += [{*common, *others}, set(others)]
    listed = rules(
        open_store(tmp_path, baskets, 1), antecedent=common, min_confidence=0, max_consequent_len=0
    )
    assert len(listed) == 3**5 - 2**5
    for rule in listed:
        sides = [set(map(int, side)) for side in (rule.antecedent, rule.consequent)]
        counts = [sum(side <= basket for basket in baskets) for side in sides]
        assert counts == [rule.antecedent_count, rule.consequent_count]
