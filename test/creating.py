"""What each of several fresh processes runs, so it must be importable by name."""

from focusgraph_ros.store.database import Store


def create_each(folder, barrier):
    for number in range(15):
        barrier.wait(60)
        with Store(folder / f"{number}.db", create=True) as store, store.write() as db:
            db.execute("INSERT INTO sessions (source, clock, utc_offset_s) VALUES ('', 'none', 0)")
