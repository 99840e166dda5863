"""The cross-built tracer runs the other tests on an emulated aarch64 machine."""
import shlex

import pytest

from harness.arm64 import CROSS_BUILD, cross, run_on_arm64
from harness.generated.builds import TOOLCHAINS
from harness.guest import check_all_passed, pytest_command
from harness.paths import ROOT, WORKLOADS
from harness.process import Caps, run
from harness.toolchains import GCC, GCCGO, GCCGO_OLD, GO_NEW, GO_OLD

pytestmark = pytest.mark.x86_64
CORE = [
    *(f"test_workloads.py::test_workload[{toolchain}-plain-{name}.go]"
      for toolchain in (GCCGO, GO_NEW)
      for name in ("callers", "exec_self", "goexit", "goid", "methods", "migrate", "nil_deref",
                   "panic_recover", "values")),
    "test_workloads.py::test_workload[g++-O2-exceptions.cc]",
    "test_aarch64.py::test_a_tail_call_nests_whatever_the_unwind_data_says[clang--O2]",
    "test_values_c.py::test_c[-O2]",
    "test_values_go.py::test_kinds[go-new]",
    "test_attach.py::test_records_only_while_attached[go-new]",
    "test_relocation.py::test_patched_code_behaves_as_the_original[0]",
]
DEBIAN_PROGRAMS = [*(name.removesuffix("-utils") for name in
                     (ROOT / "scripts/packages-arm64-long.txt").read_text().split()), "gofmt"]
# Tests, and which of their cases. Debian has one cross-compiler for Go, and Go 1.17 no registers.
PARTS = {
    "workloads": (["test_workloads.py"], f"gcc- or g++ or {GCCGO} or {GO_OLD}- or go-new"),
    "versions": (["test_workloads.py", "test_values_signatures.py::test_other_versions_of_go",
                  "test_standing_goroutines.py"],
                 "go1. and not (go1.16 or go1.17) and (other_versions or plain-panic_recover or "
                 "plain-migrate or plain-values or stripped-nil_deref or shown_as_go_shows)"),
    "values": (["test_values_signatures.py::test_random_signatures",
                "test_values_signatures.py::test_random_signatures_without_dwarf",
                "test_values_c.py::test_c", "test_values_c.py::test_cxx",
                "test_values_go.py::test_kinds",
                "test_values_go.py::test_floats_beside_values_of_no_size"], ""),
    "patches": (["test_aarch64.py", "test_signal_landing.py",
                 "test_record_c.py::test_library_calls",
                 "test_kernel_events.py::test_they_need_no_more_locked_memory_than_every_user_has",
                 "test_record_c.py::test_segments_that_share_the_files_first_page",
                 *(f"test_relocation.py::test_patched_code_behaves_as_the_original[{seed}]"
                   for seed in range(20))], ""),
    "services": (["test_attach.py::test_records_only_while_attached",
                  "test_attach.py::test_many_cycles_do_not_grow_the_process",
                  "test_sandboxes.py::test_attach_spares_a_program_that_may_not_even_fork",
                  "test_sampling.py::test_a_share_of_the_requests_is_traced_whole",
                  "test_live_modes.py::test_ring_keeps_the_latest_calls_and_the_open_ones",
                  "test_live_modes.py::test_budget_drops_the_hot_function_and_says_so[go-new]",
                  "test_record_events.py::test_waits_have_their_reason_length_and_waker",
                  "test_coarse_clock.py"], f"not ({GCCGO_OLD} or go1.27)"),
    "generated": ([f"test_generated_programs.py::test_trace_holds_the_programs_own_counts"
                   f"[{number}-{toolchain}]" for number, toolchain in enumerate(TOOLCHAINS * 4)],
                  ""),
    "debian": ([f"test_debian_programs.py::test_job_is_done_as_if_untraced[{name}-calls]"
                for name in DEBIAN_PROGRAMS], ""),
    "core": (CORE, ""),
}
PAGES = {"versions": ["16k"], "generated": ["16k", "64k"], "patches": ["4k", "16k", "64k"],
         "core": ["64k"]}


def test_core(tracer):
    """In the same boot, each machine reads what the other recorded."""
    programs = {"c": (GCC, WORKLOADS / "registers.c"), "go": (GO_NEW, WORKLOADS / "values.go")}
    exchange = tracer.folder / "exchange"
    exchange.mkdir()
    script = ["set -e", f"X={shlex.quote(str(exchange))}",
              f"T={shlex.quote(str(CROSS_BUILD / 'tracer'))}"]
    for name, (toolchain, source) in programs.items():
        tracer.output("record", "-a", "-d", exchange / f"x86-{name}", toolchain.build(source))
        program = shlex.quote(str(cross(toolchain).build(source)))
        script += [f'"$T" record -a -d /tmp/arm-{name} {program} >/dev/null',
                   f'cp -r /tmp/arm-{name} "$X"',
                   *(f'"$T" dump --json -d "$X/{trace}" >"$X/{trace}.json"'
                     for trace in (f"x86-{name}", f"arm-{name}"))]
    script.append(shlex.join(map(str, pytest_command(CORE))))
    check_all_passed(run_on_arm64(["sh", "-c", "\n".join(script)], tracer.folder))

    for trace in (exchange / name for name in ("x86-c", "x86-go", "arm-c", "arm-go")):
        read_there = trace.with_suffix(".json").read_text()
        assert tracer.output("dump", "--json", "-d", trace) == read_there
    thirds = [[call.results for call in tracer.dump("-d", exchange / trace).named("extended")]
              for trace in ("x86-c", "arm-c")]
    assert thirds[0][:4:3] == thirds[1][:4:3] == ["0", "1"]


def test_a_program_for_the_other_machine_is_refused(tracer):
    program = cross(GO_NEW).build(WORKLOADS / "abc.go")
    for command in ("functions", "record"):
        assert "another architecture" in tracer.run(command, program).refusal()


def test_the_package_is_for_arm64(tmp_path):
    run(["cpack", "--config", CROSS_BUILD / "CPackConfig.cmake", "-B", tmp_path],
        caps=Caps(memory=None)).checked()
    (package,) = tmp_path.glob("*_arm64.deb")
    assert "libdw1" in run(["dpkg-deb", "--field", package, "Depends"]).checked().stdout
    run(["dpkg-deb", "--extract", package, tmp_path]).checked()
    for file in ("bin/tracer", "lib/tracer/libmcount.so", "lib/tracer/signal-witness"):
        assert "aarch64" in run(["file", tmp_path / "usr" / file]).checked().stdout


@pytest.mark.long
@pytest.mark.parametrize("part, pages", [(part, pages) for part in PARTS
                                         for pages in PAGES.get(part, ["4k", "16k"])])
def test_part(part, pages, tmp_path):
    tests, cases = PARTS[part]
    command = [*pytest_command(tests), "--long", "--numprocesses=2", "-k", cases]
    check_all_passed(run_on_arm64(command, tmp_path, pages))
