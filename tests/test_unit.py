"""Runs each C unit test, in an empty folder."""
import pytest

from harness.paths import BUILD, TESTS
from harness.process import run


@pytest.mark.parametrize("name", sorted(source.stem for source in TESTS.glob("unit/*_test.c")))
def test_unit(name, tmp_path, size):
    run([BUILD / "tests" / name], tmp_path).checked()
    for seed in range(2, size(2, 12)):
        folder = tmp_path / f"seed-{seed}"
        folder.mkdir()
        run([BUILD / "tests" / name], folder, {"TEST_SEED": str(seed)}).checked()
