"""Writes datasets/corner-shop.csv: an invented order log, in which shoppers come in for a few errands."""

import csv
import random
from pathlib import Path

ORDERS = 1000
# How often each errand is run, and the chance that it brings each product.
ERRANDS = [
    (9, {"milk": 0.9, "bread": 0.6, "eggs": 0.4, "butter": 0.3}),
    (5, {"coffee": 0.9, "milk": 0.5, "croissant": 0.5, "newspaper": 0.3}),
    (4, {"spaghetti": 0.95, "tinned tomatoes": 0.8, "parmesan": 0.55, "basil": 0.4, "red wine": 0.3}),
    (4, {"beer": 0.9, "crisps": 0.7, "peanuts": 0.4, "frozen pizza": 0.35}),
    (3, {"apples": 0.7, "bananas": 0.8, "yoghurt": 0.5, "oats": 0.35}),
    (2, {"flour": 0.9, "sugar": 0.75, "eggs": 0.8, "butter": 0.7, "baking powder": 0.45}),
    (2, {"nappies": 0.95, "baby wipes": 0.75, "beer": 0.35}),
    (2, {"tortillas": 0.9, "avocado": 0.7, "limes": 0.6, "black beans": 0.55, "coriander": 0.4}),
    (2, {"tea": 0.9, "biscuits": 0.7, "milk": 0.4, "honey": 0.2}),
]
WHIMS = ["chocolate", "chewing gum", "batteries", "flowers", "soap", "ice cream", "newspaper", "bananas"]


def order(chance: random.Random) -> list[str]:
    weights, errands = zip(*ERRANDS, strict=True)
    chosen = chance.choices(errands, weights, k=chance.choice([1, 1, 2]))
    products = [product for errand in chosen for product, odds in errand.items() if chance.random() < odds]
    return list(dict.fromkeys(products + chance.sample(WHIMS, chance.choice([0, 0, 1]) if products else 1)))


def main() -> None:
    chance = random.Random(0)
    with (Path(__file__).parents[1] / "datasets" / "corner-shop.csv").open("w", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["order_id", "product"])
        rows.writerows((1001 + number, product) for number in range(ORDERS) for product in order(chance))


if __name__ == "__main__":
    main()
