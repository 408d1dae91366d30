"""What `install` and `uninstall` do to tmux's configuration."""

import os
import pty

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccstatus.commands import setup
from ccstatus.commands.install import tmux_file
from ccstatus.system import installation
from tests.support import awkward
from tests.support.sandbox import CCSTATUS

LOADS = b"ccstatus.tmux"
TPM = b"set -g @plugin 'tmux-plugins/tpm'\n\n# Keep this last\nrun '~/.tmux/plugins/tpm/tpm'\n"


@pytest.fixture
def conf(sandbox):
    return sandbox.home / ".tmux.conf"


@pytest.mark.parametrize(
    "theirs",
    [
        b"",
        b"\n",
        b"set -g mouse on\n",
        b"set -g mouse on",
        b"set -g mouse on\r\n\r\n",
        b"\xef\xbb\xbf# caf\xe9\n",
        b"set -g @ccstatus-marks off\nset -g @ccstatus-command '/opt/ccstatus'\nset -g @ccstatus-watch on\n",
    ],
)
def test_every_other_byte_and_the_mode_are_kept(sandbox, run, conf, theirs):
    conf.write_bytes(theirs)
    conf.chmod(0o640)
    run("install")
    once = conf.read_bytes()
    assert once.startswith(theirs + b"\n#")
    assert once.count(LOADS) == 1
    assert "nothing to add" in run("install")
    assert conf.read_bytes() == once
    run("uninstall")
    assert (conf.read_bytes(), conf.stat().st_mode & 0o777) == (theirs, 0o640)
    assert "nothing to remove" in run("uninstall")
    assert list(sandbox.home.iterdir()) == [conf]


@given(
    st.lists(st.sampled_from(["\n", "\r\n", "set -g a b", "# note", "# EOF", "run tpm/tpm", " "])).map(
        "".join
    )
)
def test_any_file_comes_back_as_it_was(theirs):
    once = tmux_file._with_ours(theirs)
    assert once != theirs
    assert tmux_file._with_ours(once) == once
    assert tmux_file._without_ours(once) == theirs


@pytest.mark.parametrize(("opening", "closing"), [("%if 0", "%endif"), ("if false {", "}")])
def test_our_lines_stay_out_of_a_block_around_tpm(opening, closing):
    theirs = f"{opening}\nrun '~/.tmux/plugins/tpm/tpm'\n{closing}\n"
    assert tmux_file._with_ours(theirs).startswith(theirs)


def test_a_file_that_was_made_is_removed(run, conf):
    run("install")
    assert LOADS in conf.read_bytes()
    run("uninstall")
    assert not conf.exists()


def test_lines_written_later_stay_apart(run, conf):
    conf.write_text("set -g mouse on")
    run("install")
    conf.write_text(conf.read_text() + "set -g base-index 1\n")
    run("uninstall")
    assert conf.read_text() == "set -g mouse on\nset -g base-index 1\n"


def test_a_linked_file_in_the_config_folder(sandbox, run, conf):
    real, link = sandbox.home / "dotfiles.conf", sandbox.home / ".config/tmux/tmux.conf"
    real.write_text("set -g mouse on\n")
    link.parent.mkdir(parents=True)
    link.symlink_to(real)
    assert "~/.config/tmux/tmux.conf" in run("install")
    assert (link.is_symlink(), LOADS in real.read_bytes(), conf.exists()) == (True, True, False)


@pytest.mark.parametrize("guard", ["read-only", "hard link"])
def test_a_file_that_cannot_be_replaced_gets_instructions(sandbox, run, conf, guard):
    conf.write_text("set -g mouse on\n")
    conf.chmod(0o444) if guard == "read-only" else os.link(conf, sandbox.home / "copy")
    above, _, to_do = run("install").partition("Still to do:")
    assert conf.read_text() == "set -g mouse on\n"
    assert f"{setup.tmux_command_line()}set -goq @ccstatus-marks on\nrun-shell" in above
    assert "~/.tmux.conf: it cannot be edited safely" in to_do


def test_a_file_that_cannot_be_read(run, conf):
    conf.mkdir()
    assert "~/.tmux.conf: it cannot be read: Is a directory" in run("install")


def test_a_failed_write_leaves_the_file_and_a_second_run_mends(sandbox, run, conf, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    conf.write_text("set -g mouse on\n")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "~/.tmux.conf: [Errno 28] No space left" in run("install", status=1)
    assert (conf.read_text(), list(sandbox.home.iterdir())) == ("set -g mouse on\n", [conf])
    run("install")
    assert LOADS in conf.read_bytes()


def test_tpm_stays_last(run, conf):
    conf.write_bytes(TPM)
    run("install")
    assert conf.read_bytes().endswith(b"ccstatus.tmux'\n\n# Keep this last\nrun '~/.tmux/plugins/tpm/tpm'\n")
    run("uninstall")
    assert conf.read_bytes() == TPM


def test_tpm_stays_last_with_a_comment_on_its_line(run, conf):
    last = "run '~/.tmux/plugins/tpm/tpm' # keep this last\n"
    conf.write_text(f"set -g mouse on\n{last}")
    run("install")
    assert conf.read_text().endswith(f"ccstatus.tmux'\n{last}")


def test_a_plugin_that_tpm_loads_is_not_loaded_twice(run, conf):
    theirs = b"set -g @plugin 'someone/ccstatus'\n" + TPM
    conf.write_bytes(theirs)
    run("install")
    text = conf.read_text()
    assert "run-shell" not in text
    assert text.index("@ccstatus-command") < text.index("@ccstatus-marks on") < text.index("tpm/tpm")
    assert "remove your own line" in run("uninstall")
    assert conf.read_bytes() == theirs


def test_oh_my_tmux_gets_the_lines_in_its_local_file_before_the_shell_code(run, conf):
    main, local = (
        "run 'cut -c3- ~/.tmux.conf | sh -s _apply_configuration'\n",
        conf.with_suffix(".conf.local"),
    )
    start, end = "# : << EOF\nset -g mouse on\n", '\n# # do not remove the next line\n# EOF\n#\n# "$@"\n'
    conf.write_text(main)
    local.write_text(start + end)
    run("install")
    ours = local.read_text().removeprefix(start).removesuffix(end)
    assert ours.endswith("ccstatus.tmux'\n")
    assert not set("`$") & set(ours), "the shell would expand it"
    run("uninstall")
    assert (conf.read_text(), local.read_text()) == (main, start + end)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_pasted_lines_are_brought_up_to_date_where_they_stand(sandbox, run, conf, monkeypatch, ending):
    with monkeypatch.context() as patch:
        patch.setattr(installation, "command", lambda: f"/old/{awkward.FOLDER}/ccstatus")
        pasted = setup.WATCH_TARGETS["tmux"]().replace("run-shell '", "run-shell '/old")
    before, after = f"set -g mouse on{ending}", f"set -g focus-events off{ending}"
    conf.write_bytes((before + pasted.replace("\n", ending) + after).encode())
    run("install")
    text = conf.read_bytes().decode()
    assert "/old" not in text
    assert [text.count(part) for part in ("run-shell", "watch on", "marks on", "is not installed")] == [1] * 4
    assert text.endswith(after)
    run("uninstall")
    assert conf.read_bytes().decode() == before + after


def test_an_option_among_our_lines_is_the_persons(run, conf):
    conf.write_text("set -g mouse on\n")
    run("install")
    option = "set -g @ccstatus-max-width 60\n"
    conf.write_text(conf.read_text().replace("run-shell", f"{option}run-shell"))
    assert "nothing to add" in run("install")
    run("uninstall")
    assert conf.read_text() == f"set -g mouse on\n{option}"


@pytest.mark.parametrize(
    ("answer", "agrees"), [("y\n", True), ("Yes\n", True), ("\n", False), ("\x04", False)]
)
def test_it_asks_once(sandbox, programs, conf, answer, agrees):
    keyboard, terminal = pty.openpty()
    sandbox.callback(os.close, keyboard)
    sandbox.callback(os.close, terminal)
    os.write(keyboard, answer.encode())
    assert sandbox.start(CCSTATUS, "install", stdin=terminal).wait() == (0 if agrees else 1)
    assert conf.exists() == agrees


def test_without_a_terminal_it_only_lists(sandbox, programs):
    done = sandbox.run("install", stdin="y\n")
    assert (done.returncode, "~/.tmux.conf" in done.stdout, "--yes" in done.stderr) == (1, True, True)
    assert not list(sandbox.home.iterdir())
