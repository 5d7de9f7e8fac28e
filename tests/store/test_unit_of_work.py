import pytest

from crawler.store.database import Store
from crawler.store.runs import RunItems


def test_a_unit_of_work_commits_whole_or_not_at_all(tmp_path):
    with Store(tmp_path) as store, Store(tmp_path) as other_process:
        items, seen = RunItems(store, 1), RunItems(other_process, 1)

        def fail_halfway():
            with store.unit_of_work():
                items.add("lost", {})
                raise OSError

        with pytest.raises(OSError):  # noqa: PT011
            fail_halfway()
        with store.unit_of_work():
            items.add("record", {})
            store.flush()
            assert list(seen) == []
            items.add("done mark", {})
        store.flush()
        assert [key for key, _ in seen] == ["record", "done mark"]
