"""Each way of installing gives a tracer that works away from the checkout, for an ordinary user."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.paths import BUILD, ROOT, WORKLOADS
from harness.process import Caps, run
from harness.toolchains import BUILD_CAPS, GCCGO, GO_OLD

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.getuid() == 0 else []


@pytest.fixture
def folder():
    """Unlike pytest's own, other users can reach it."""
    with tempfile.TemporaryDirectory(prefix="tracer install ") as path:
        os.chmod(path, 0o777)
        yield Path(path)


def check_installation(prefix, folder):
    tracer = [*NOBODY, prefix / "bin" / "tracer"]
    for toolchain in (GCCGO, GO_OLD):
        shutil.copy(toolchain.build(WORKLOADS / "abc.go"), folder)
        assert run([*tracer, "record", "./abc"], folder).checked().stdout == "true\n"
        assert "main.c" in run([*tracer, "replay", "-F", "main.main"], folder).checked().stdout
    assert os.access(prefix / "lib" / "tracer" / "signal-witness", os.X_OK)
    assert "tracer" in run([*tracer, "--version"], folder).checked().stdout
    for name in ("man/man1/tracer-record.1", "bash-completion/completions/tracer",
                 "doc/tracer/LICENSE"):
        assert (prefix / "share" / name).stat().st_size


def test_cmake_installs_to_a_prefix_that_can_be_moved(folder):
    run(["cmake", "--install", BUILD, "--prefix", folder / "first"]).checked()
    check_installation((folder / "first").rename(folder / "moved"), folder)


def test_the_debian_package_holds_everything_and_names_its_libraries(folder, tmp_path):
    run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path],
        caps=Caps(memory=None)).checked()
    (package,) = tmp_path.glob("*.deb")
    assert "libdw1" in run(["dpkg-deb", "--field", package, "Depends"]).checked().stdout
    run(["dpkg-deb", "--extract", package, folder / "root"]).checked()
    check_installation(folder / "root" / "usr", folder)


@pytest.mark.long
def test_a_build_from_a_git_url_outlives_its_tree(folder, tmp_path):
    source, build = tmp_path / "source", tmp_path / "build"
    for command in (["git", "clone", "--quiet", ROOT.as_uri(), source],
                    ["cmake", "-G", "Ninja", "-S", source, "-B", build],
                    ["cmake", "--build", build, "--target", "tracer", "mcount"],
                    ["cmake", "--install", build, "--prefix", folder / "prefix"]):
        run(command, caps=BUILD_CAPS).checked()
    shutil.rmtree(source)
    shutil.rmtree(build)
    check_installation(folder / "prefix", folder)
