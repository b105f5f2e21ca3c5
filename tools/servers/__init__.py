"""Real servers on loopback, and clients for them. The system tests, the demos and the benchmarks share these."""
