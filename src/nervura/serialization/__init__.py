"""Model files, their migrations, checkpoints, ONNX export and codebook files."""
