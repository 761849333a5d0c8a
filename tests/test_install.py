"""An installed tfrbench runs the main job from an empty folder. Its dependencies are this environment's."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for folder in ("tfrbench", "runners", "conf"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / file, copy)
    return copy


def as_wheel(source):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", source / "dist", source], check=True)
    return next((source / "dist").glob("*.whl"))


def as_repository(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run(["git", *identity, *command], cwd=source, check=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("packed", [as_wheel, as_repository])
def test_the_main_job_runs_from_an_empty_folder(source, tmp_path, packed):
    wanted = {
        Path("tfrbench", file.relative_to(source / "tfrbench" if folder == "tfrbench" else source))
        for folder in ("tfrbench", "runners", "conf")
        for file in (source / folder).rglob("*.*")
    }
    home, empty = tmp_path / "venv", tmp_path / "empty"
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = [home / "bin/python", *PIP[1:], "install", *OFFLINE, "--ignore-installed", packed(source)]
    subprocess.run(install, check=True)
    shutil.rmtree(source)
    empty.mkdir()

    assert not {file for file in wanted if not (packages / file).exists()}
    result = subprocess.run([home / "bin/tfrbench"], cwd=empty, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "75 windows: 75 scored" in result.stdout
    assert len(list(empty.glob("outputs/reference/*/report.html"))) == 1
