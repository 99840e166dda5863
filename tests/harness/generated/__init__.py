"""Seeded C, C++ and Go programs, and seeded ways to build them.

Each program comes in two forms that take the same path. The plain one is traced: no counter
shapes its code. The counting one prints `calls NAME ENTERED RETURNED` for its functions f0, f1...
"""
