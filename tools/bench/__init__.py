"""Benchmarks. Each module in `cases` has a `run(bench: Bench)` that measures Stoker beside a peer."""
