"""Export of fitted models to ONNX."""

from nervura.serialization.onnx.export import to_onnx

__all__ = ["to_onnx"]
