"""What the tests and the benchmark share: capped processes, compilers, and tracer itself."""
