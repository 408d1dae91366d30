import subprocess

import psutil

from tests.support.sandbox import CCSTATUS, DEADLINE, has_ended, wait_for


def test_it_prints_each_change_once_and_ends_with_its_reader(sandbox):
    watch = sandbox.start(CCSTATUS, "--watch", stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert watch.stdout.readline() == "\n"
    client = sandbox.client("busy")
    assert watch.stdout.readline() == "1 working\n"
    client.transcript.prompt()
    sandbox.line()
    client.transcript.shell()
    assert watch.stdout.readline() == "1 working · 1 shell\n"
    client.kill()
    assert watch.stdout.readline() == "\n"
    watch.stdout.close()
    assert (watch.wait(DEADLINE), watch.stderr.read()) == (0, "")


def test_it_ends_with_its_parent(sandbox):
    output = sandbox.tmp / "line"
    parent = sandbox.start("sh", "-c", '"$0" --watch > "$1"; :', CCSTATUS, output)
    wait_for(lambda: output.exists() and output.read_text())
    (watch,) = psutil.Process(parent.pid).children()
    parent.kill()
    wait_for(lambda: has_ended(watch))
