import pytest

from tests.listings.user import User


@pytest.fixture
def user(wrapsmith, serve):
    return User(wrapsmith, serve)
