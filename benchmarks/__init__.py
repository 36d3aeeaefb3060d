"""Speed and size, each beside its baseline. `python -m benchmarks` writes docs/speed.md."""
