import sqlalchemy

from crawler.store.migrations import migrate
from tests.cluster.conftest import postgresql, store_flags  # noqa: F401
from tests.shops import book, isbn
from tests.watches.market import Receiver, stocked_shop


def test_a_watch_on_a_migrated_postgresql_store(wrapsmith, serve, store_flags):  # noqa: F811
    engine = sqlalchemy.create_engine(store_flags[1].removeprefix("STORE_URL="))
    with engine.begin() as connection:
        migrate(connection, "0001")
        record = {"site": "old.test", "url": "http://old.test/1", "gone": True, "size": 1}
        record |= {"key": "1", "subject": "books", "fetched_at": 9}
        record["data"] = {"price": 2.5, "fetched_at": "1970-01-01T00:00:05Z"}
        records = sqlalchemy.Table("records", sqlalchemy.MetaData(), autoload_with=connection)
        connection.execute(records.insert(), record)
    engine.dispose()

    shop, receiver = stocked_shop(4), Receiver()
    (wrapsmith.folder / "list.csv").write_text(
        "isbn,mine\n" + "".join(f"{isbn(n)},6\n" for n in range(5))
    )
    options = (
        "--mine",
        "mine",
        "--site",
        serve(shop).url,
        "--notify",
        f"json://{serve(receiver).name}",
    )
    wrapsmith("watch", "rivals", "--list", "list.csv", *options, *store_flags)
    for _ in range(2):
        wrapsmith.crawl("refresh", *store_flags, watch="rivals", all="yes")
        shop.books[1:3] = [book(1) | {"price": 8.0}]
    assert [message["title"] for message in receiver.messages] == [
        "rivals: 1 alert: 1 below-mine",
        "rivals: 2 alerts: 1 drop, 1 delisted",
    ]
    cheapest = [row["cheapest_price"] for row in wrapsmith.rows("compare", "rivals", *store_flags)]
    assert cheapest == [5.49, 8.0, None, 14.49, None]
    assert len(wrapsmith.rows("export", "history", *store_flags)) == 1 + 4 + 2
