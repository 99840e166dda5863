"""Debian's ClickHouse server, with its files in one folder and one port on loopback."""
import contextlib
from pathlib import Path
from typing import Callable, Iterator

from harness.process import Caps, run, start, wait_until
from harness.real_programs import is_listening, spare_port, unpacked

CAPS = Caps(memory=None)
# Debian's own configuration would open two more ports, and name other servers.
SERVER = """<yandex>
  <logger><level>error</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host><tcp_port>%d</tcp_port>
  <path>./</path><users_config>users.xml</users_config><mark_cache_size>1000000</mark_cache_size>
</yandex>"""
USERS = """<yandex>
  <profiles><default/></profiles><quotas><default/></quotas>
  <users><default>
    <password/><networks><ip>127.0.0.1</ip></networks>
    <profile>default</profile><quota>default</quota>
  </default></users>
</yandex>"""


@contextlib.contextmanager
def clickhouse(folder: Path) -> Iterator[Callable[..., str]]:
    """Gives a function that runs a query, with its input if it has one."""
    port = spare_port()
    folder.mkdir()
    (folder / "config.xml").write_text(SERVER % port)
    (folder / "users.xml").write_text(USERS)

    def query(text: str, rows: str = "") -> str:
        return run(["clickhouse-client", "--host=127.0.0.1", f"--port={port}", f"--query={text}"],
                   folder, caps=CAPS, stdin=rows).checked().stdout

    with start([unpacked("clickhouse-server", "usr/sbin/clickhouse-server"),
                f"--config-file={folder / 'config.xml'}"], folder, caps=CAPS) as server:
        wait_until(lambda: is_listening(port) or server.popen.poll() is not None, "clickhouse")
        assert server.popen.poll() is None, server.finish()
        yield query
