"""Environment set-up, and the main job from a copy installed outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from nervura import map_table

CHECKOUT = Path(__file__).parents[1]
INSTALL_SCRIPT = CHECKOUT / "tools" / "install.sh"
ISOLATED_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run_command(*arguments, working_directory=CHECKOUT, **variables):
    return subprocess.run(
        arguments,
        cwd=working_directory,
        env=ISOLATED_ENVIRONMENT | variables,
        capture_output=True,
        text=True,
    )


def test_setup_names_the_remedy_for_an_unsupported_interpreter(tmp_path):
    process = run_command(INSTALL_SCRIPT, tmp_path / "venv", ".", PYTHON=shutil.which("false"))
    assert process.returncode == 1
    assert "needs Python 3.14 or later" in process.stderr
    assert "make PYTHON=" in process.stderr
    assert not (tmp_path / "venv").exists()


def test_setup_refuses_an_existing_environment_with_an_unsupported_interpreter(tmp_path):
    (tmp_path / "pyvenv.cfg").write_text("version = 3.11.7\n")
    process = run_command(INSTALL_SCRIPT, tmp_path, ".")
    assert process.returncode == 1
    assert f"{tmp_path} does not have Python 3.14" in process.stderr


@pytest.fixture(scope="module")
def requirements(tmp_path_factory):
    """The pip requirement for each way to install."""
    output_directory = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "-o", output_directory, CHECKOUT], check=True)
    return {"wheel": next(output_directory.glob("*.whl")), "git": f"git+{CHECKOUT.as_uri()}"}


@pytest.fixture(scope="module", params=["python3.14", "python3.15"])
def venv_directory(request, tmp_path_factory, requirements):
    """A new virtual environment with nervura's dependencies."""
    directory = tmp_path_factory.mktemp(request.param)
    process = run_command(
        INSTALL_SCRIPT,
        directory,
        requirements["wheel"],
        PYTHON=request.param,
        PYENV_VERSION=request.param.removeprefix("python"),
    )
    assert process.returncode == 0, process.stderr
    return directory


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_command_maps_a_table_with_compiled_kernels(
    venv_directory, requirements, source, tmp_path
):
    process = run_command(
        INSTALL_SCRIPT, venv_directory, "--force-reinstall", "--no-deps", requirements[source]
    )
    assert process.returncode == 0, process.stderr
    table_path = CHECKOUT / "src" / "nervura" / "datasets" / "poverty.csv"
    command = venv_directory / "bin" / "nervura"
    cache_directory = tmp_path / "cache"

    process = run_command(
        *(command, "map", table_path, "--out", "map"),
        working_directory=tmp_path,
        NUMBA_CACHE_DIR=str(cache_directory),
    )

    assert process.returncode == 0, process.stderr
    assert list(cache_directory.rglob("*.nbc"))
    expected_groups = map_table(table_path).rows["group"]
    assert (
        pl.read_csv(tmp_path / "map" / "rows.csv")["group"].to_list() == expected_groups.to_list()
    )
    assert run_command(command, "demo", "poverty", working_directory=tmp_path).returncode == 0
    assert (tmp_path / "poverty-map" / "report.html").exists()
