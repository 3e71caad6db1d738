"""Other models than the shipped ones, without training."""

import onnx
from onnx import helper

from placewise.inference import shipped_model


def negated_encoder(folder):
    """The shipped encoder with every vector negated, so an answer shows which of the two gave it."""
    model = onnx.load(shipped_model("encoder") / "model.onnx")
    [last] = [node for node in model.graph.node if "vector" in node.output]
    last.output[0] = "original"
    model.graph.node.append(helper.make_node("Neg", ["original"], ["vector"]))
    folder.mkdir(exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    return folder
