"""Several workers on one crawl, with Redis beside a PostgreSQL store. Imported only then."""
