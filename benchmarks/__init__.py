"""rankwh beside its peers, on simulated inputs: `python -m benchmarks`. The method is in docs/performance.md."""
