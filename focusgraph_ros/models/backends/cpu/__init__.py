"""The default models on a CPU: on ONNX Runtime and without torch, the large ones in int8."""
