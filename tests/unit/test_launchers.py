import pytest

from pillion.tools.mcp.launchers import program_of


def program(line):
    command, *arguments = line.split()
    return program_of(command, arguments)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("npx -y @shop/server@1.2", "npx @shop/server@latest --verbose"),
        ("npx @shop/files /a", "npx @shop/files /b"),
        ("uvx shop==1.0", "uvx --python 3.12 shop"),
        ("docker run -i -e TOKEN shop/server:1", "docker run --rm -v /a:/b -e OTHER shop/server:2"),
        ("shop-server a", "shop-server b"),
    ],
)
def test_another_version_or_option_is_the_same_program(old, new):
    assert program(old) == program(new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("npx -y @shop/server", "npx -y @other/server"),
        ("uv tool run shop", "uv tool run other"),
        ("docker run -e TOKEN shop", "docker run -e TOKEN other"),
        ("cmd /c npx.cmd shop", "cmd /c npx.cmd other"),
        (r"C:\Python\python.exe C:\a.py", r"C:\Python\python.exe C:\b.py"),
        ("/usr/bin/python3.12 -m shop", "/usr/bin/python3.12 -m other"),
        ("shop-server", "other-server"),
    ],
)
def test_another_package_image_or_script_is_another_program(old, new):
    assert program(old) != program(new)
