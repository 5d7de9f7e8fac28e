"""Where a run keeps its state, and what it writes."""

# The store, the learned rules and the locks. Relative to the working folder.
STATE_DIR = ".wrapsmith"
# An SQLAlchemy URL. Without one, the store is an SQLite file in STATE_DIR.
STORE_URL = None
# With this and a PostgreSQL store, all workers that start the same job share its run.
REDIS_URL = None
# Seconds without a sign of life after which the others take over a worker's work.
WORKER_TIMEOUT = 10

# A run reports for itself. `-L INFO` shows Scrapy's full log.
LOG_LEVEL = "WARNING"
LOG_FORMATTER = "crawler.components.progress.QuietLogFormatter"

# Scrapy's default writes other scripts as \u escapes.
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {
    "csv": "crawler.io.outputs.exporters.SpreadsheetCsvExporter",
    "xlsx": "crawler.io.outputs.exporters.XlsxExporter",
    "parquet": "crawler.io.outputs.exporters.ParquetExporter",
    "json": "crawler.io.outputs.exporters.ExactJsonExporter",
    **dict.fromkeys(
        ("jsonl", "jsonlines", "jl"), "crawler.io.outputs.exporters.ExactJsonLinesExporter"
    ),
    "marshal": "crawler.io.outputs.exporters.NumberMarshalExporter",
}
FEED_STORAGES = dict.fromkeys(("", "file"), "crawler.components.feeds.StagedFileStorage")
