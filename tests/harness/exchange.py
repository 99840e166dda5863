"""Lets an emulated machine, which is slow and has no compilers, ask its host through a folder."""
import contextlib
import os
import pickle
import shutil
import threading
import uuid
from pathlib import Path
from typing import Any, Callable, Iterator

from harness.paths import CACHE, ROOT, TOOL_CACHE
from harness.process import wait_until

VARIABLE = "TRACER_TEST_EXCHANGE"
HAS_HOST = VARIABLE in os.environ


def post(file: Path, message: object) -> None:
    draft = file.with_suffix(".draft")
    draft.write_bytes(pickle.dumps(message))
    draft.rename(file)


def shown_to_host(source: Any) -> Any:
    """A file or folder that the guest made is copied to where the host sees it."""
    if not isinstance(source, Path) or {ROOT, CACHE, TOOL_CACHE} & set(source.parents):
        return source
    copy = Path(os.environ[VARIABLE], uuid.uuid4().hex, source.name)
    copy.parent.mkdir()
    return Path(shutil.copytree(source, copy) if source.is_dir() else shutil.copy(source, copy))


def ask_host(*question: object) -> Any:
    file = Path(os.environ[VARIABLE], f"{uuid.uuid4().hex}.question")
    post(file, question)
    wait_until(file.with_suffix(".answer").exists, "the host's answer", 900)
    answer = pickle.loads(file.with_suffix(".answer").read_bytes())
    if isinstance(answer, Exception):
        raise answer
    return answer


def on_fastest_machine(function: Callable[..., Any], *arguments: object) -> Any:
    """For Python's long work on a large dump, which an emulator makes far longer."""
    return ask_host(function, *arguments) if HAS_HOST else function(*arguments)


@contextlib.contextmanager
def answering(folder: Path, answer: Callable[..., object]) -> Iterator[None]:
    is_over = threading.Event()

    def serve() -> None:
        while not is_over.wait(0.01):
            for file in folder.glob("*.question"):
                try:
                    first, *rest = pickle.loads(file.read_bytes())
                    result = first(*rest) if callable(first) else answer(first, *rest)
                except Exception as error:
                    result = error
                file.unlink()
                post(file.with_suffix(".answer"), result)

    server = threading.Thread(target=serve)
    server.start()
    try:
        yield
    finally:
        is_over.set()
        server.join()
