import json
import subprocess
import sys

WRITER = """
import structlog
from placewise.serving.logs import configure_logs
configure_logs("info")
print(flush=True)
input()
for number in range(3000):
    structlog.get_logger().info("switched", number=number)
"""


def test_workers_that_log_at_once_keep_their_lines_whole(tmp_path):
    with (tmp_path / "log").open("a") as log:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        writers = [subprocess.Popen([sys.executable, "-u", "-c", WRITER], **pipes) for _ in range(2)]
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:
            writer.stdin.write(b"\n")
            writer.stdin.flush()
        for writer in writers:
            writer.communicate()
    assert len([json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]) == 6000
