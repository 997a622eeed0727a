"""A save keeps what belongs to a file besides its text, and a file that is away is not made anew."""

import os
import sys

import pytest

from pillion.core.database import connect
from pillion.core.errors import Unreadable
from pillion.core.files import overwrite


def test_rules_and_settings_keep_their_hard_links(sidecar, home, tmp_path, write):
    os.link(write(home / "personal-rules.md", "Old."), rules := tmp_path / "CLAUDE.md")
    os.link(write(home / "config.toml", "# Mine.\n"), settings := tmp_path / "dotfile.toml")
    sidecar.call("saveRules", content="New.")
    sidecar.call("saveSetting", key="tools.max_rounds", value=5)
    assert rules.read_text() == "New."
    assert "max_rounds = 5" in settings.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="Python has extended attributes on Linux alone")
def test_a_replaced_file_keeps_its_extended_attributes_and_gets_a_new_time(tmp_path, write):
    path = write(tmp_path / "a.txt", "old")
    try:
        os.setxattr(path, "user.xdg.tags", b"work")
    except OSError:
        pytest.skip("This file system has no extended attributes")
    os.utime(path, (1, 1))
    overwrite(path, b"")
    assert (path.read_text(), os.getxattr(path, "user.xdg.tags")) == ("", b"work")
    assert path.stat().st_mtime > 1


def test_a_database_behind_a_dangling_link_is_not_started_afresh(tmp_path):
    (tmp_path / "drive").mkdir()
    (tmp_path / "state.db").symlink_to(tmp_path / "drive/state.db")
    with pytest.raises(Unreadable, match="links to a missing file"):
        connect(tmp_path / "state.db")
    assert not any((tmp_path / "drive").iterdir())
