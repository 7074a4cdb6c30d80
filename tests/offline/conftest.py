import pytest
from click.testing import CliRunner

from rankwh.cli import main


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Write a file in the current folder, and return its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def command():
    return lambda *arguments, **options: CliRunner().invoke(main, ["eval", *map(str, arguments)], **options)
