"""Runs each C unit test, in an empty folder."""
import pytest

from harness.paths import BUILD, TESTS
from harness.process import run

# With this seed, a wait begins before a ring's excerpt and ends in a later section.
RARE_CASES = {"trace_damage_test": {10}}


@pytest.mark.parametrize("name", sorted(source.stem for source in TESTS.glob("unit/*_test.c")))
def test_unit(name, tmp_path, size):
    run([BUILD / "tests" / name], tmp_path).checked()
    for seed in sorted({*range(2, size(2, 12)), *RARE_CASES.get(name, ())}):
        folder = tmp_path / f"seed-{seed}"
        folder.mkdir()
        run([BUILD / "tests" / name], folder, {"TEST_SEED": str(seed)}).checked()
