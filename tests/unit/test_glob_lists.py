import pytest

from pillion.core.globs import split_globs
from pillion.core.repository import folders_from_root


@pytest.mark.parametrize(
    ("text", "globs"),
    [
        ("my docs/*.md", ["my docs/*.md"]),
        ("**/my docs/*.md, *.py", ["**/my docs/*.md", "*.py"]),
        ("*.py *.js", ["*.py", "*.js"]),
        ("src/** docs/*.md", ["src/**", "docs/*.md"]),
        ("**/Dockerfile *.yml", ["**/Dockerfile", "*.yml"]),
        ("**/*.{c,h}, docs/**", ["**/*.{c,h}", "docs/**"]),
        ('"a, b/*.md"，*.go', ["a, b/*.md", "*.go"]),
        ("", []),
    ],
)
def test_a_typed_list_is_split_into_its_globs(text, globs):
    assert split_globs(text) == globs


def test_the_way_down_starts_at_the_nearest_repository(tmp_path):
    inner = tmp_path / "outer/repo/packages/app"
    inner.mkdir(parents=True)
    assert folders_from_root(inner) == [inner]
    (tmp_path / "outer/.git").mkdir()
    (tmp_path / "outer/repo/.git").write_text("gitdir: elsewhere\n")
    assert folders_from_root(inner) == [inner.parent.parent, inner.parent, inner]
    assert folders_from_root(tmp_path / "outer") == [tmp_path / "outer"]


def test_a_repository_of_dotfiles_in_the_home_is_no_project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / ".git").mkdir()
    (tmp_path / "notes").mkdir()
    assert folders_from_root(tmp_path / "notes") == [tmp_path / "notes"]
