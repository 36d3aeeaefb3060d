"""Speed and size, each beside its baseline. `python -m benchmarks` writes docs/benchmarks.md."""
