"""The encoder's layers as a graph for onnxruntime. It is built here, and never read from a file."""

from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from slu.encoder.weights import EncoderWeights, Layer, Linear

INPUT = "pieces"
_FUSED = "com.microsoft"  # the domain of onnxruntime's own operators
_STEP, _ZERO = np.float32(1 / 127), np.uint8(128)


class _Graph:
    def __init__(self, weights: EncoderWeights) -> None:
        self.weights, self.nodes, self.constants = weights, list[Any](), list[Any]()

    def _named(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        outputs = [f"n{len(self.nodes)}.{at}" for at in range(count)]
        names = list(map(self._named, inputs))
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def linear(self, rows: str, weights: Linear) -> str:
        """Each piece is quantised by its own range, so the rest of a batch cannot change it."""
        (levels, scales), bias = weights
        size = self.add("ReduceMax", self.add("Abs", rows), axes=[-1])
        whole = self.add("QuantizeLinear", self.add("Div", rows, size), _STEP, _ZERO)
        product = self.add(
            "MatMulIntegerToFloat", whole, levels.T, _STEP, scales, _ZERO, domain=_FUSED
        )
        return self.add("Add", self.add("Mul", product, size), bias)

    def layer(self, rows: str, layer: Layer) -> str:
        norm = {"domain": _FUSED, "epsilon": self.weights.epsilon}
        parts = self.several(3, "Split", self.linear(rows, layer.attention), axis=-1)
        mixed = self.add("MultiHeadAttention", *parts, domain=_FUSED, num_heads=self.weights.heads)
        change = self.linear(mixed, layer.attended)
        rows = self.add("SkipLayerNormalization", change, rows, *layer.first_norm, **norm)
        wide = self.add("Gelu", self.linear(rows, layer.widened), domain=_FUSED)
        change = self.linear(wide, layer.narrowed)
        return self.add("SkipLayerNormalization", change, rows, *layer.second_norm, **norm)


def session_of(weights: EncoderWeights) -> Any:
    """From embeddings, by sentence and piece, to the middle and the last layer side by side."""
    graph = _Graph(weights)
    states = [graph.add("LayerNormalization", INPUT, *weights.norm, epsilon=weights.epsilon)]
    for layer in weights.layers:
        states.append(graph.layer(states[-1], layer))
    output = graph.add("Concat", states[len(weights.layers) // 2], states[-1], axis=-1)
    shape: list[str | int] = ["sentences", "pieces", len(weights.norm.gain)]
    ends = (
        [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", *ends, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # threads and workers each take whole sentences
    options.log_severity_level = 4
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers)
