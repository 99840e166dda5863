"""Measures tracer beside uftrace and the floor. doc/performance.md describes the method."""
