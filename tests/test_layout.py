"""The check of the layout, which scripts/lint runs, fails where it should."""
import shutil
import sys

import pytest

from harness.paths import ROOT
from harness.process import run


@pytest.mark.parametrize("file, line, complaint", [
    ("utils/show/text/new.c", '#include "utils/trace/read/reader.h"', ""),
    ("utils/show/text/new.c", '#include "utils/recording/plan/planner.h"', "against the table"),
    ("utils/trace/read/new.c", '#include "utils/trace/write/writer.h"', "against the table"),
    ("utils/trace/read/new.c", '#include "utils/recording/patch/emitter.h"', "recording/patch"),
    ("utils/recording/plan/new.c", '#include "patch/origins.h"', "against the table"),
    ("utils/base/new.c", "#include <utils/show/text/view.h>", "against the table"),
    ("utils/base/new.c", '#include "utils/base/../show/text/view.h"', "against the table"),
    ("utils/new/new.c", "", "has no row"),
    ("utils/trace/new/new.c", "", "has no row"),
    ("cmds/new.c", 'char name[] = "sync.runtime_Semacquire";', "Go's runtime"),
    ("libmcount/new.c", "int number = REGISTER_RDI;", "a machine's name"),
    ("arch/x86_64/new.c", "int number = REGISTER_RDI;", ""),
    ("cmds/new.c", 'char name[] = "runtime.gopark";', "Go's runtime"),
])
def test_a_new_file(tmp_path, file, line, complaint):
    for folder in ("doc", "arch"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(line + "\n")
    result = run([sys.executable, ROOT / "scripts/check_layout.py"], tmp_path)
    assert complaint in result.checked(1 if complaint else 0).stderr
