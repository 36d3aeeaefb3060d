"""Data sets, metrics, baselines, the simulator and program evolution."""
