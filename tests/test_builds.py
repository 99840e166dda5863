"""However and wherever tracer is built, it compiles without a warning and works."""
import re
import subprocess

import pytest

from harness.guest import check_all_passed, pytest_command
from harness.paths import BUILD, ROOT, cache_folder
from harness.process import Caps, Result, run
from harness.toolchains import BUILD_CAPS

# Between them these load libmcount in both ways, and go through every stage.
CORE_TESTS = [
    "test_unit.py",
    *(f"test_workloads.py::test_workload[{case}]" for case in (
        "gcc-plain-longjmp.c", "gcc-plain-contexts.c", "gcc-plain-fork.c", "gcc-O2-registers.c",
        "gcc-plain-timer_signals.c", "g++-plain-exceptions.cc", "go-new-plain-panic_recover.go",
        "go-new-plain-values.go", "go-new-plain-migrate.go")),
    "test_record_c.py::test_patching_everything",
    "test_values_c.py::test_c",
    "test_attach.py::test_records_only_while_attached",
]
BUILD_TYPES = ("Debug", "Release", "RelWithDebInfo", "MinSizeRel")


def configure(folder, *options, env=None):
    """The user's own flags are left out, unless `env` has some."""
    env = {**dict.fromkeys(("CFLAGS", "ASMFLAGS", "LDFLAGS")), **(env or {})}
    run(["cmake", "-G", "Ninja", "-S", ROOT, "-B", folder, *options], env=env,
        caps=BUILD_CAPS).checked()


def build(folder, *targets):
    return run(["cmake", "--build", folder, *(f"--target={target}" for target in targets)],
               caps=BUILD_CAPS)


def check_build(compiler, build_type, env=None):
    with cache_folder(f"build-{compiler}-{build_type}") as folder:
        configure(folder, f"-DCMAKE_C_COMPILER={compiler}", f"-DCMAKE_BUILD_TYPE={build_type}",
                  "-DTRACER_WERROR=ON", env=env)
        # The assembler's and the linker's warnings are not errors even so.
        assert "warning" not in build(folder).checked().stdout.lower()
        check_all_passed(run(pytest_command(CORE_TESTS), ROOT, {"TRACER_BUILD": str(folder)},
                             Caps(seconds=1800, memory=None)))


@pytest.mark.long
@pytest.mark.parametrize("build_type", BUILD_TYPES)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_build_type(compiler, build_type):
    check_build(compiler, build_type)


@pytest.mark.long
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_debians_hardening_flags(compiler):
    def flags(*names):
        return " ".join(run(["dpkg-buildflags", "--get", name], ROOT, {
            "DEB_BUILD_MAINT_OPTIONS": "hardening=+all"}).checked().stdout.strip()
            for name in names)

    check_build(compiler, "None", {"CFLAGS": flags("CFLAGS", "CPPFLAGS"),
                                   "LDFLAGS": flags("LDFLAGS")})


@pytest.mark.long
def test_the_readmes_commands_on_debian_13():
    # Not through run(), whose new session would keep sudo from asking for a password.
    for command in (["scripts/quickstart"],
                    ["scripts/test", "--color=no", *(f"tests/{test}" for test in CORE_TESTS)]):
        done = subprocess.run([ROOT / "scripts/on-debian-13", *command], capture_output=True,
                              stdin=subprocess.DEVNULL, errors="replace", timeout=7200)
        result = Result(command[0], done.returncode, done.stdout, done.stderr).checked()
    check_all_passed(result)


def test_a_warning_stops_the_build_only_on_request(tmp_path):
    warns = {"CFLAGS": "-DTWICE=1 -DTWICE=2"}
    configure(tmp_path, env=warns)
    assert "redefined" in build(tmp_path, "base").checked().stdout
    configure(tmp_path, "-DTRACER_WERROR=ON")
    assert "redefined" in build(tmp_path, "base").checked(1).stdout


def test_a_libmcount_with_a_relocation_is_not_built(tmp_path):
    header = tmp_path / "pointer.h"
    header.write_text('#ifndef __ASSEMBLER__\n'
                      '__attribute__((used)) static const char *pointer = "text";\n#endif\n')
    configure(tmp_path / "build", env={"CFLAGS": f"-include {header}"})
    assert "no relocation" in build(tmp_path / "build", "mcount").checked(1).stdout
    assert not (tmp_path / "build" / "libmcount.so").exists()


def test_no_name_of_ours_can_clash_with_a_librarys():
    def defined(*words):
        listing = run(["nm", "--defined-only", "--extern-only", *words]).checked().stdout
        return set(re.findall(r"^\w+ T (\w+)", listing, re.M))

    assert not defined("--dynamic", BUILD / "tracer")
    capstone = defined(*BUILD.glob("arch/*/capstone.o"))
    assert "cs_open" in capstone and all(name.startswith("cs_") for name in capstone)
