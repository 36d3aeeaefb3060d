import pytest
from recordings import START_NS, drive, memory_of

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.store import places
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.merging.memories import merge

SPELLINGS = [("Étage 2", "étage\xa02"), ("Büro", "BU\u0308RO"), ("Кухня", "кухня"), ("Straße", "STRASSE")]


@pytest.fixture
def store(tmp_path):
    return memory_of(tmp_path / "memory.db", drive(3))


@pytest.mark.parametrize(("first", "second"), SPELLINGS)
def test_a_name_in_another_spelling_moves_the_place_also_in_a_merge(store, tmp_path, first, second):
    places.name_place_of(store, first, 1)
    places.name_place_of(store, second, 2)
    assert [places.place(store, name).pose.x for name in (first, second)] == [1, 1]
    other, fleet = (
        memory_of(tmp_path / "b.db", drive(3, start_ns=2 * START_NS)),
        Store(tmp_path / "c.db", create=True),
    )
    places.name_place_of(other, first, 3)
    for source in (other, store):
        merge(fleet, source, "")
    assert [one.rows("SELECT x FROM places") for one in (store, fleet)] == [[(1,)], [(2,)]]


def test_bytes_that_are_no_text_are_refused_by_name(store):
    for teach in (
        lambda text: places.name_place_of(store, text, 1),
        lambda text: places.add_note(store, text),
    ):
        with pytest.raises(InputError, match="UTF-8"):
            teach("caf\udce9")
    assert places.place(store, "caf\udce9") is None and not places.notes(store)
