"""A failed request reaches its spider as Trouble, so the log need not warn of it as well."""

import logging


def demote_warnings(logger_name: str) -> None:
    logging.getLogger(logger_name).addFilter(_demote)


def _demote(record: logging.LogRecord) -> bool:
    if record.levelno == logging.WARNING:
        record.levelno, record.levelname = logging.INFO, "INFO"
    return True
