"""Brute force on integer counts, and a plain reference for the store's bytes."""

import itertools
import random
from array import array
from collections import Counter
from types import SimpleNamespace

from ssp_engine.cfp_tree.sections import Tree, write_sections
from ssp_engine.coded_input import NAME_END, CodedInput, FrequentItems
from ssp_storage.disk import DiskBudget
from ssp_storage.pages import PageWriter

TALK = [list(basket) for basket in ["abcfmp", "adefg", "abfmn", "acefmp", "dfnp", "achmp", "adms"]]


def random_baskets(seed, items=10, baskets=40):
    """Small data with repeats, implications and ties, which is where closed miners go wrong."""
    rng = random.Random(seed)
    names = [f"i{index}" for index in range(rng.randint(2, items))]
    density = rng.choice([0.15, 0.4, 0.7])
    patterns = [rng.sample(names, rng.randint(1, len(names))) for _ in range(rng.randint(1, 4))]
    made = []
    for _ in range(rng.randint(1, baskets)):
        basket = {name for name in names if rng.random() < density}
        made += [sorted(basket.union(rng.choice(patterns) if rng.random() < 0.5 else []))] * rng.choice(
            [1, 1, 1, 3]
        )
    return [basket for basket in made if basket] or [names]


def brute_force(baskets, min_count, kind="closed", max_len=None, weights=None):
    """Maps each itemset of a kind, as a frozenset, to its count."""
    counts = Counter()
    for basket, weight in zip(baskets, weights or itertools.repeat(1), strict=False):
        for size in range(1, min(len(set(basket)), max_len or len(basket)) + 1):
            for itemset in itertools.combinations(set(basket), size):
                counts[frozenset(itemset)] += weight
    frequent = {itemset: count for itemset, count in counts.items() if count >= min_count}
    absorbed = {
        itemset - {item}
        for itemset, count in frequent.items()
        for item in itemset
        if kind == "maximal" or (kind == "closed" and frequent.get(itemset - {item}) == count)
    }
    return {itemset: count for itemset, count in frequent.items() if itemset not in absorbed}


def _numbers(*numbers):
    out = bytearray()
    for number in numbers:
        while number > 127:
            out.append(number & 127 | 128)
            number >>= 7
        out.append(number)
    return bytes(out)


def _packed(keys, weight):
    cells = [min(len(keys), 0x3FFF) << 2 | 3]
    for number in [len(keys)] * (len(keys) >= 0x3FFF) + [weight]:
        while number > 0x7FFF:
            cells.append(number & 0x7FFF | 0x8000)
            number >>= 15
        cells.append(number)
    return array("H", cells).tobytes() + array("I", keys).tobytes()


def coded_input(baskets, min_count, weights=None):
    """What the readers would make of the baskets. `item_rows` is added for `reference_tree`."""
    weights = weights or [1] * len(baskets)
    counts = Counter()
    for basket, weight in zip(baskets, weights, strict=True):
        counts.update(dict.fromkeys(basket, weight))
    integers = all(isinstance(item, int) for item in counts)
    items = sorted((item for item in counts if counts[item] >= min_count), key=lambda i: (counts[i], i))[::-1]
    number = {item: index for index, item in enumerate(items)}
    code = {item: index for index, item in enumerate(counts)}
    rank = {item: index for index, item in enumerate(sorted(items))}
    names = [str(item).encode() for item in items]
    rows = [
        _packed([code[i] for i in set(basket)], weight)
        for basket, weight in zip(baskets, weights, strict=True)
    ]
    blocks = [b"".join(rows[start : start + 16]) for start in range(0, len(rows), 16)]
    coded = CodedInput(
        rows=SimpleNamespace(
            block_sizes=[len(block) for block in blocks],
            read_block=lambda index, into: into.__setitem__(slice(None), blocks[index]),
        ),
        row_count=len(baskets),
        key_count=sum(map(len, baskets)),
        item_of_code=array("I", [number.get(item, 0xFFFFFFFF) for item in counts]),
        frequent=FrequentItems(
            array("q", [counts[item] for item in items]),
            b"".join(names),
            array("Q", itertools.accumulate(map(len, names))),
            array("I", [rank[item] for item in items]),
            integers,
        ),
        rare_names=lambda: (str(item).encode() + NAME_END for item in counts if item not in number),
        transactions=sum(weights),
        distinct_items=len(counts),
        highest_count=max(counts.values(), default=0),
        min_count=min_count,
        summary={},
    )
    coded.item_rows = [
        ({number[i] for i in b if i in number}, w) for b, w in zip(baskets, weights, strict=True)
    ]
    return coded


def reference_tree(coded, max_len=None):
    """The root's descendants and record, and the closed entries, straight from docs/store-format.md."""

    def node(rows, evidence, candidates, depth):
        descendants, record, closed, previous = b"", b"", 0, coded.min_count
        for position, (item, count) in enumerate(candidates):
            own = [(row, weight) for row, weight in rows if item in row]
            counts = Counter()
            for row, weight in own if depth != max_len else []:
                counts.update(dict.fromkeys(row, weight))
            passed = evidence + [earlier for earlier, _ in candidates[:position]]
            cutters = [earlier for earlier in passed if counts[earlier] == count]
            later = [(i, counts[i]) for i, _ in candidates[position + 1 :] if counts[i] >= coded.min_count]
            run = [i for i, together in later if together == count]
            children = sorted((pair for pair in later if pair[1] < count), key=lambda pair: pair[1])
            step, previous = count - previous, count
            if cutters and not max_len:
                record += _numbers(item << 2 | 2, step, cutters[0])
                continue
            closed += not cutters
            if run or cutters:
                record += _numbers(
                    item << 2 | 3, step, len(run) << 2 | bool(cutters) << 1 | bool(children), *run
                )
            else:
                record += _numbers(item << 2 | bool(children), step)
            if children:
                below, child, found = node(own, [i for i in passed if counts[i]], children, depth + 1)
                descendants += below + child
                closed += found
                record += _numbers(len(child), len(below))
                if len(child) + len(below) >= 256:
                    size = min(128, max(8, 1 << (len(children) - 1).bit_length()))
                    bitmap = sum({1 << i % (8 * size) for i, _ in children})
                    record += _numbers(size) + bitmap.to_bytes(size, "little")
        return descendants, record, closed

    return node(coded.item_rows, [], list(enumerate(coded.frequent.counts))[::-1], 1)


def write_reference_store(folder, baskets, min_count, max_len=None, weights=None):
    """A store made without the engine. Its extents are short and out of order, to try the cursor."""
    coded = coded_input(baskets, min_count, weights)
    descendants, record, closed = reference_tree(coded, max_len)
    content = descendants + record
    step = len(content) // 5 + 1
    folder.mkdir()
    pages = PageWriter(folder / "tree", DiskBudget())
    extents = [pages.append(content[start : start + step]) for start in range(0, len(content), step)[::-1]]
    directory = array("Q", itertools.chain.from_iterable(extents[::-1]))
    write_sections(pages, Tree(directory, len(record), len(descendants), closed), coded, max_len).write(
        folder
    )
    pages.close()
    return folder
