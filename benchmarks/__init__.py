"""The figures of docs/performance.md. Run with `python -m benchmarks`."""
