import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import spliceanno
from helpers import ANNOTATION, GENOME, needs_module
from spliceanno.cli.main import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    os.environ["SPLICEANNO_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def demo(tmp_path_factory, environment):
    folder = tmp_path_factory.mktemp("demo") / "spliceanno-demo"
    spliceanno.demo(folder)
    return folder


@pytest.fixture(scope="session")
def every_format(tmp_path_factory, environment):
    needs_module("pybigtools")
    folder = tmp_path_factory.mktemp("formats")
    spliceanno.annotate(GENOME, ANNOTATION, folder, formats="bed,gff3,tsv,bigbed,bigwig")
    return folder


@pytest.fixture
def big_files():
    needs_module("pybigtools")


@pytest.fixture(scope="session")
def result(environment):
    return spliceanno.annotate(GENOME, ANNOTATION, threads=1)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def fails_with(self, *words, code=1):
        assert self.code == code, self.err
        assert self.err.count("error:") == 1
        message = self.err.splitlines()[-1]
        assert message.startswith("spliceanno: error: ")
        for word in words:
            assert word in message


@pytest.fixture
def cli(capfd):
    def call(*arguments):
        capfd.readouterr()
        code = run([str(argument) for argument in arguments])
        return Outcome(code, *capfd.readouterr())

    return call
