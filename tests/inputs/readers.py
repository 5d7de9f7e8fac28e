"""The rows of each kind of list, as the spiders ask for them."""

from crawler.io.inputs.key_kinds import BOOK_KEYS, PAGE_KEYS, PRODUCT_KEYS, query_keys
from crawler.io.inputs.lists import read_list
from crawler.io.inputs.samples import read_item_samples


def read_isbns(source):
    return read_list(source, BOOK_KEYS).rows


def read_codes(source):
    return read_list(source, PRODUCT_KEYS).rows


def read_product_addresses(source):
    return read_list(source, PAGE_KEYS).rows


def read_queries(source, column=None):
    return read_list(source, query_keys(column)).rows


def read_book_samples(path):
    return read_item_samples(path, BOOK_KEYS).rows


def read_product_samples(path):
    return read_item_samples(path, PRODUCT_KEYS).rows
