import pytest
from support.samples import make_shops

from nervura.cli import main


@pytest.fixture
def run_cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    make_shops().write_csv("shops.csv")

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main(list(arguments))
        output = capsys.readouterr()
        errors = [line for line in output.err.splitlines() if not line.startswith("Compiling")]
        return exit_info.value.code or 0, output.out, errors

    return run_command
