import pytest

from placewise.rerank.reranker import Reranker


@pytest.fixture(scope="session")
def reranker():
    return Reranker.open()
