import pytest

from tests.system.cache.cached_lake import CachedLake
from tests.system.cache.web_store import WebStore


@pytest.fixture
def cached(make_lake, tmp_path, connect, start_node):
    return CachedLake(make_lake(), tmp_path / "cache", connect, start_node)


@pytest.fixture
def web(tmp_path, cleanup):
    (tmp_path / "web" / "box").mkdir(parents=True)
    return cleanup.servers.enter_context(WebStore(tmp_path / "web"))


@pytest.fixture
def keep_cache(tmp_path):
    """The statement that gives in-memory databases one cache, which outlives them."""
    return f"SET stoker_cache_directory = '{tmp_path}/cache'"
