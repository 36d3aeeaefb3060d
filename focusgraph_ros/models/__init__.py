"""The MLLM and the embedders, behind one queue."""
