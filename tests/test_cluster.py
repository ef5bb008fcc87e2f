"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import spliceanno
from helpers import STALLING_PLUGIN, files_of, many_tasks, wait_for, write
from spliceanno import PluginError
from spliceanno.engine import executors


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.usefixtures("big_files")
def test_a_cluster_writes_the_same_bytes(cli, cluster):
    inputs = [*many_tasks(), "--format", "bed,gff3,bigbed,bigwig", "--bgzip"]
    assert (
        cli("annotate", *inputs, "-o", "there", "--scheduler", cluster.scheduler.address).code == 0
    )
    cli("annotate", *inputs, "-o", "here")
    assert files_of("there") == files_of("here")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("discovery.installed_packages().clear()", "on a worker: unknown predictor"),
        ("LREM.model_file = GAEM.model_file", "another model version"),
    ],
)
def test_a_worker_with_other_plugins_is_an_error(cluster, change, words):
    imports = "from spliceanno.contract import discovery; from spliceanno_branchpoint import *; "
    cluster.run(exec, imports + change, {})
    try:
        with pytest.raises(PluginError, match=words):
            spliceanno.annotate(
                *many_tasks(), "out", predictors="branchpoint-lrem", scheduler=cluster
            )
    finally:
        cluster.restart()
    assert not Path("out").exists()


def test_a_worker_killed_midway_changes_no_byte(cluster, tmp_path):
    plugin = STALLING_PLUGIN.replace('Path(f"', f'Path(f"{tmp_path}/').replace(
        '"go"', f'"{tmp_path}/go"'
    )
    inputs, options = many_tasks(), {"plugins": write("stall.py", plugin), "features": "stall"}
    with ThreadPoolExecutor(1) as background:
        run = background.submit(spliceanno.annotate, *inputs, "there", scheduler=cluster, **options)
        try:
            wait_for(lambda: len(list(Path().glob("*.pid"))) == 2 or run.done())
            os.kill(int(next(Path().glob("*.pid")).stem), signal.SIGKILL)
        finally:
            write("go", "")
        run.result(120)
    spliceanno.annotate(*inputs, "here", threads=1, **options)
    assert files_of("there") == files_of("here")


def test_an_unreachable_scheduler_is_one_line(cli, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        outcome = cli("annotate", *many_tasks(), "-o", "out", "--scheduler", address)
    outcome.fails_with("cannot reach", address, code=2)
