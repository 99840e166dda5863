"""The cross-built tracer runs the other tests on an emulated aarch64 machine."""
import shlex

import pytest

from harness.arm64 import CROSS_BUILD, PROCESSORS, cross, run_on_arm64
from harness.guest import check_all_passed, pytest_command
from harness.paths import BUILD, ROOT, WORKLOADS
from harness.process import Caps, run
from harness.toolchains import GCC, GCCGO_OLD, GO_NEW

pytestmark = pytest.mark.x86_64
CORE = [
    *(f"test_workloads.py::test_workload[{toolchain}-plain-{name}.go]"
      for toolchain in ("gccgo-12", "go-new")
      for name in ("callers", "exec_self", "goexit", "goid", "methods", "migrate", "nil_deref",
                   "panic_recover", "values")),
    "test_values_c.py::test_c[-O2]",
    "test_values_go.py::test_kinds[go-new]",
    "test_attach.py::test_records_only_while_attached[go-new]",
    "test_relocation.py::test_patched_code_behaves_as_the_original[0]",
]
