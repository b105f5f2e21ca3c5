import pytest

from tests.system.cache.cached_lake import CachedLake


@pytest.fixture
def cached(make_lake, tmp_path, connect, start_node):
    return CachedLake(make_lake(), tmp_path / "cache", connect, start_node)
