"""Deriving the int8 graph from the stored fp16 one.

Activation scales are fixed at training time. ONNX Runtime's dynamic quantization takes them from the batch, which
makes a candidate's score depend on its neighbours.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

# Processors without VNNI add pairs of uint8 x int8 products in 16 bits, which full-range weights can overflow.
WEIGHT_LEVELS = 63


def weighted_products(graph: onnx.GraphProto) -> list[NodeProto]:
    """The matrix products of an activation with a stored weight."""
    stored = _stored_weights(graph)
    return [node for node in graph.node if node.op_type == "MatMul" and node.input[1] in stored]


def int8_graph(path: Path, activation_ranges: Mapping[str, tuple[float, float]]) -> bytes:
    model = onnx.load(path)
    graph = model.graph
    stored = _stored_weights(graph)
    products = {node.output[0] for node in weighted_products(graph)}
    constants: dict[str, NDArray[Any]] = {}
    nodes: list[NodeProto] = []
    for node in graph.node:
        if node.output[0] in products:
            weight = numpy_helper.to_array(stored[node.input[1]])
            nodes += _int8_product(node, weight, activation_ranges[node.input[0]], constants)
        elif node.op_type == "Gather" and node.input[0] in stored:
            nodes += _half_lookup(node, stored[node.input[0]].name)
        else:
            nodes.append(node)
    read = {name for node in nodes for name in node.input}
    nodes = [node for node in nodes if node.output[0] in read or node.output[0] not in stored]
    read = {name for node in nodes for name in node.input}
    for tensor in [tensor for tensor in graph.initializer if tensor.name not in read]:
        graph.initializer.remove(tensor)
    graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in constants.items())
    graph.ClearField("node")
    graph.node.extend(nodes)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    serialized: bytes = model.SerializeToString()
    return serialized


def _stored_weights(graph: onnx.GraphProto) -> dict[str, TensorProto]:
    """fp16 tensors, by the name that they have once cast to float."""
    halves = {tensor.name: tensor for tensor in graph.initializer if tensor.data_type == TensorProto.FLOAT16}
    casts = (node for node in graph.node if node.op_type == "Cast" and node.input[0] in halves)
    return {cast.output[0]: halves[cast.input[0]] for cast in casts}


def _int8_product(
    node: NodeProto, weight: NDArray[Any], activation_range: tuple[float, float], constants: dict[str, NDArray[Any]]
) -> Iterator[NodeProto]:
    activation, product = node.input[0], node.output[0]
    low, high = activation_range
    scale, zero, quantized = (f"{activation}.{part}" for part in ("scale", "zero", "uint8"))
    if scale not in constants:  # a layer's query, key and value share their input
        constants[scale] = np.array((high - low) / 255, np.float32)
        constants[zero] = np.array(round(-255 * low / (high - low)), np.uint8)
        yield helper.make_node("QuantizeLinear", [activation, scale, zero], [quantized])
    weight = weight.astype(np.float32)
    steps = constants[f"{product}.steps"] = np.maximum(np.abs(weight).max(axis=0), 1e-8) / WEIGHT_LEVELS
    constants[f"{product}.int8"] = np.rint(weight / steps).astype(np.int8)
    inputs = [quantized, f"{product}.int8", scale, f"{product}.steps", zero]
    yield helper.make_node("MatMulIntegerToFloat", inputs, [product], domain="com.microsoft")


def _half_lookup(node: NodeProto, table: str) -> Iterator[NodeProto]:
    """Casting the rows that were looked up, not the table, halves its memory."""
    rows = f"{node.output[0]}.fp16"
    attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    yield helper.make_node("Gather", [table, node.input[1]], [rows], **attributes)
    yield helper.make_node("Cast", [rows], [node.output[0]], to=TensorProto.FLOAT)
