import pytest

from ssp_engine.structs import Struct, field


class Shelf(Struct):
    name: str
    goods: list = field(default_factory=list)


class ColdShelf(Shelf):
    degrees: int = 4


def test_fields_follow_those_of_the_base_and_share_no_default():
    first, second = ColdShelf("dairy"), ColdShelf(degrees=-18, name="ice")
    first.goods.append("milk")
    assert list(vars(second).items()) == [("name", "ice"), ("goods", []), ("degrees", -18)]
    assert repr(first.replaced(degrees=2)) == "ColdShelf(name='dairy', goods=['milk'], degrees=2)"
    assert first.degrees == 4


@pytest.mark.parametrize(
    ("values", "named"), [((), {}), (("a", [], 3), {}), (("a",), {"name": "b"}), (("a",), {"size": 1})]
)
def test_fields_that_are_missing_unknown_or_given_twice_are_refused(values, named):
    with pytest.raises(TypeError):
        Shelf(*values, **named)
