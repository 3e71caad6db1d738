import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from placewise.inference.batches import Batching, gather
from placewise.inference.files import read_metadata

sizes = st.integers(1, 40)


@given(st.lists(sizes, min_size=1, max_size=60), st.builds(Batching, sizes, st.integers(1, 200), sizes, st.just(40)))
def test_every_row_comes_back_in_its_place_from_a_batch_that_fits(lengths, batching):
    batches = batching.cut(lengths)
    for positions, length in batches:
        assert len(positions) <= max(1, min(batching.rows, batching.tokens // length))
        assert all(lengths[at] <= length == batching.cut([lengths[at]])[0].length <= 40 for at in positions)
    assert gather(batches, [np.array(batch.positions) for batch in batches]).tolist() == list(range(len(lengths)))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("metadata") / "model.onnx"


@given(st.dictionaries(st.text(min_size=1), st.text() | st.just("é" * 20_000), max_size=3), st.integers(-5, 2**40))
def test_metadata_is_read_as_onnx_wrote_it(path, metadata, version):
    model = onnx.helper.make_model(onnx.helper.make_graph([], "empty", [], []), model_version=version)
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
    assert read_metadata(path) == metadata
