"""The items of a store: their names, numbers and counts."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
lazy from difflib import get_close_matches
lazy from unicodedata import normalize

from ssp_engine.cfp_tree.tree_file import TreeFile
from ssp_engine.coded_input import NAME_END
from ssp_engine.kernels import query
from ssp_engine.memory import MemoryManager

Item = str | int  # known by its text, so 39 finds "39"

# Near names are sought among this many, the commonest first, which takes a few tenths of a second.
NEAR_NAME_CANDIDATES = 30_000
REMEMBERED_NAMES = 1024


def _spellings(item: Item) -> Iterator[bytes]:
    """A name as it was given, and then as the readers would have stored it."""
    text = str(item)
    yield text.encode(errors="surrogatepass")
    if (tidied := normalize("NFC", text.strip())) != text:
        yield tidied.encode(errors="surrogatepass")


class ItemCatalogue:
    """The frequent items are in memory. The names of the others are read when asked for."""

    def __init__(self, file: TreeFile, memory: MemoryManager) -> None:
        self._file = file
        self._workspace = query.Workspace(memory, "the store's items")
        self._occurs: dict[Item, bool] = {}
        self.integers = file.manifest.integer_items  # the items were Python ints, and are given back as ints
        size = file.manifest.frequent_items
        try:
            self.names = self._load("names", None)  # UTF-8, one after another by item number
            self.name_ends = self._load("name_ends", 8 * size).cast("Q")
            self.name_ranks = self._load("name_ranks", 4 * size).cast("I")  # each item's place in name order
            self.counts = self._load("item_counts", 8 * size).cast("q")  # descending
            self._index = query.NameIndex(self._workspace, file, self.names, self.name_ends)
        except BaseException:
            self.close()
            raise

    def _load(self, section: str, expected_size: int | None) -> memoryview:
        size = self._file.extent_of(section).size
        if expected_size not in (None, size):
            raise self._file.damage(f"its section {section} has the wrong size")
        content: memoryview = self._workspace.allocate(size)
        filled = 0
        for piece in self._file.pieces(section):
            content[filled : filled + len(piece)] = piece
            filled += len(piece)
        return content

    def __len__(self) -> int:
        return len(self.counts)

    def name_of(self, number: int) -> Item:
        name = str(self.names[self.name_ends[number - 1] if number else 0 : self.name_ends[number]], "utf-8")
        return int(name) if self.integers else name

    def number_of(self, item: Item) -> int | None:
        """None unless the item is frequent."""
        number: int | None
        for spelling in _spellings(item):
            if (number := self._index.number_of(spelling)) is not None:
                return number
        return None

    def numbers_of(self, items: Iterable[Item]) -> tuple[set[int], list[Item]]:
        """The numbers of the frequent ones, and the others."""
        numbers, unmatched = self._index.numbers_of(items)
        others = []
        for item in unmatched:
            if (number := self.number_of(item)) is None:
                others.append(item)
            else:
                numbers.add(number)
        return numbers, others

    def rare_names(self) -> Iterator[bytes]:
        """The names of the items that occur but are not frequent, in blocks of whole NAME_END-ed names."""
        rest = b""
        for piece in self._file.pieces("rare_names"):
            names, end, rest = (rest + piece).rpartition(NAME_END)
            yield names + end

    def occurs(self, item: Item) -> bool:
        text = str(item)
        answer = self._occurs.get(text)
        if answer is None:
            wanted = [NAME_END + spelling + NAME_END for spelling in _spellings(text)]
            answer = self.number_of(text) is not None or any(
                name in NAME_END + block for block in self.rare_names() for name in wanted
            )
            if len(self._occurs) >= REMEMBERED_NAMES:
                self._occurs.clear()
            self._occurs[text] = answer
        return answer

    def near_names(self, item: Item) -> list[str]:
        """Up to three names that the item may be a misspelling of, the nearest first."""
        frequent = (str(self.name_of(number)) for number in range(len(self)))
        rare = (name.decode() for block in self.rare_names() for name in block.split(NAME_END)[:-1])
        names = islice(chain(frequent, rare), NEAR_NAME_CANDIDATES)
        wanted = str(item).strip().casefold()
        near: dict[str, str] = {}
        while some := {name.casefold(): name for name in reversed(list(islice(names, 1000)))}:
            some |= near
            near = {name: some[name] for name in get_close_matches(wanted, some, cutoff=0.7)}
        return list(near.values())

    def describe_unknown(self, item: Item) -> str | None:
        """For an item that never occurs, a sentence that says so and suggests near names."""
        if self.occurs(item):
            return None
        near = " or ".join(map(repr, self.near_names(item)))
        return f"There is no such item as {str(item)!r}." + (f" Did you mean {near}?" if near else "")

    def close(self) -> None:
        self._workspace.close()
