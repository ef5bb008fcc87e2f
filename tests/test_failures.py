"""Outputs appear whole or not at all."""

import contextlib
import gzip
import os
import resource
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from helpers import ANNOTATION, GENOME, STALLING_PLUGIN, files_of, gff3, many_tasks, wait_for, write


@pytest.fixture
def earlier(cli):
    assert cli("annotate", GENOME, ANNOTATION, "-o", "out", "--gene", "EPOR").code == 0
    before = files_of("out")
    yield
    assert files_of("out") == before


@pytest.mark.parametrize(
    ("arguments", "words", "code"),
    [
        (["nothing.fa", ANNOTATION], "cannot read nothing.fa", 1),
        ([GENOME, "nothing.gtf"], "cannot read nothing.gtf", 1),
        ([ANNOTATION, GENOME], "genome comes first", 1),
        ([GENOME, GENOME], "genome comes first", 1),
        ([GENOME, ANNOTATION, "-p", "branchpoint-lrm"], "'branchpoint-lrem'?", 2),
        ([GENOME, ANNOTATION, "-p", "gone.model"], "no model file", 2),
        ([GENOME, ANNOTATION, "-f", "flank_cg"], "'flank_gc'?", 2),
        ([GENOME, ANNOTATION, "--format", "bigbad"], "'bigbed'?", 2),
        ([GENOME, ANNOTATION, "--min-score", "50"], "from 0 to 1", 2),
        ([GENOME, "out/introns.bed"], "replace the input", 2),
    ],
)
def test_a_failed_run_says_why_and_leaves_earlier_results(cli, earlier, arguments, words, code):
    cli("annotate", *arguments, "-o", "out").fails_with(words, code=code)
    assert len(os.listdir("out")) == len(files_of("out"))


def test_a_new_run_removes_the_last_runs_tracks_and_nothing_else(cli):
    cli("annotate", GENOME, ANNOTATION, "-o", "out")
    write("out/mine.bed", "keep")
    cli("annotate", GENOME, ANNOTATION, "-o", "out", "-p", "branchpoint-lrem", "--format", "tsv")
    assert sorted(os.listdir("out")) == [
        ".spliceanno.json",
        "branchpoints.tsv",
        "introns.tsv",
        "mine.bed",
        "summary.json",
    ]


def test_another_programs_summary_is_not_replaced(cli):
    write("summary.json", "{}")
    cli("annotate", GENOME, ANNOTATION, "-o", ".").fails_with("not spliceanno's", code=2)


@pytest.mark.parametrize("name", ["introns.bed", "report.html", "introns.bb", ".spliceanno.json"])
@pytest.mark.usefixtures("big_files")
def test_a_users_own_file_survives_by_a_refusal_that_names_it(cli, name):
    Path("out").mkdir()
    write(f"out/{name}", "mine")
    run = ["annotate", GENOME, ANNOTATION, "-o", "out", "--report", "--format", "bed,bigbed"]
    cli(*run).fails_with(name, code=2)
    assert files_of("out") == {name: b"mine"}


def test_a_track_that_the_user_has_changed_is_theirs(cli):
    run = ["annotate", GENOME, ANNOTATION, "-o", "out"]
    cli(*run)
    edited = Path("out/introns.bed").read_bytes().replace(b"LDLR", b"MINE")
    write("out/introns.bed", edited)
    cli(*run).fails_with("introns.bed", code=2)
    assert cli(*run, "--format", "tsv").code == 0
    assert Path("out/introns.bed").read_bytes() == edited


@pytest.mark.parametrize("deleted", [["summary.json", "introns.bed.gz"], [".spliceanno.json"]])
def test_a_step_runs_again_after_some_of_its_files_were_deleted(cli, deleted):
    run = ["annotate", GENOME, ANNOTATION, "-o", "out", "--bgzip"]
    cli(*run)
    for name in deleted:
        Path("out", name).unlink()
    assert cli(*run, "--gene", "EPOR").code == 0


def test_a_users_hidden_folder_is_not_swept_away(cli):
    Path("out/.spliceanno-data").mkdir(parents=True)
    genes = write("out/.spliceanno-data/genes", ANNOTATION.read_bytes())
    assert cli("annotate", GENOME, genes, "-o", "out").code == 0
    assert genes.exists()


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return bool(state.strip()) and b"Z" not in state


@pytest.mark.parametrize(
    ("whom", "number", "code"),
    [
        ("group", signal.SIGINT, 130),
        ("main", signal.SIGTERM, 143),
        ("main", signal.SIGKILL, -9),
        ("worker", signal.SIGKILL, 1),
    ],
)
def test_a_stopped_run_leaves_no_process_and_no_track(cli, earlier, whom, number, code):
    command = ["spliceanno", "annotate", *many_tasks(), "-o", "out", "--threads", "2"]
    command += ["--plugin", write("stall.py", STALLING_PLUGIN), "-f", "stall"]
    # A shell's background jobs inherit an ignored SIGINT.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    run = subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=heed
    )
    try:
        wait_for(lambda: len(list(Path().glob("*.pid"))) == 2)
        workers = [int(path.stem) for path in Path().glob("*.pid")]
        os.kill({"group": -run.pid, "main": run.pid, "worker": workers[0]}[whom], number)
        log = run.communicate(timeout=60)[1]
        wait_for(lambda: not any(map(is_running, workers)))
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    assert run.returncode == code
    assert "Traceback" not in log
    assert ("worker process died" in log) == (whom == "worker")
    if code == -9:  # only the next run can clear up after that
        cli("annotate", GENOME, ANNOTATION, "-o", "out", "--gene", "EPOR")
    assert not list(Path("out").glob(".spliceanno-*"))


@pytest.mark.parametrize("formats", ["gff3", "bigbed"])
@pytest.mark.usefixtures("big_files")
def test_a_full_disk_is_one_line(earlier, formats):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    command = ["spliceanno", "annotate", GENOME, ANNOTATION, "-o", "out", "--format", formats]
    done = subprocess.run(
        [*command, "--min-score", "0"], preexec_fn=limit, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("spliceanno: error: ")
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("kind", ["one endless line", "a long cycle"])
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_processor_time(kind):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    links = (("mRNA", 1, 9, f"ID={n};Parent={(n + 1) % 200_000}") for n in range(200_000))
    cycle = gff3(*links, ("exon", 1, 9, "Parent=0")).encode()
    data = cycle if kind == "a long cycle" else gzip.compress(b"x" * (4 << 20)) * 2000
    command = ["spliceanno", "extract", write("a", data), "--threads", "1"]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert done.returncode == 1
    assert ("cycle" if kind == "a long cycle" else "16 MiB") in done.stderr


def test_a_closed_pipe_is_quiet():
    command = f"spliceanno extract '{ANNOTATION}' --genome '{GENOME}' | head -c 1"
    done = subprocess.run(command, shell=True, capture_output=True)
    assert (done.stdout, done.stderr) == (b">", b"")


@pytest.mark.parametrize(
    ("options", "code"), [("-o out >&-", 0), ("-o out 2>&- <&-", 0), ("--stdout introns >&-", 2)]
)
def test_closed_streams_matter_only_if_the_result_goes_there(options, code):
    command = f"spliceanno annotate '{GENOME}' '{ANNOTATION}' {options}"
    assert subprocess.run(command, shell=True).returncode == code


def test_help_loads_no_array_library():
    code = (
        "import sys, spliceanno.cli.main as m; m.run(['annotate', '--help']); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "click" in loaded
    assert not {"numpy", "pyarrow", "pysam"} & set(loaded)


def test_annotating_loads_no_training_library_and_logs_no_progress_bar():
    code = "import sys, spliceanno; spliceanno.demo(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "onnxruntime" in done.stdout.split()
    assert not {"torch", "sklearn", "distributed"} & set(done.stdout.split())
    assert "annotating" not in done.stderr


STALLING_IN_WORKERS = """
import multiprocessing, pathlib, time
from spliceanno import Predictor, hookimpl

class Stall(Predictor):
    name, element, track = "stall", "intron", "stall"

    def predict(self, batch):
        while multiprocessing.parent_process():
            pathlib.Path("stalled").touch()
            time.sleep(0.05)
        return 0.0 * batch.length

@hookimpl
def spliceanno_predictors():
    return [Stall]
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_of_variants_leaves_no_records_behind(number):
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    vcf = write("in.vcf", header + "19\t11102638\t.\tA\tG\t.\t.\t.\n" * 200_000)
    (scratch := Path("scratch").absolute()).mkdir()
    command = ["spliceanno", "variants", GENOME, ANNOTATION, vcf, "-o", "out.vcf", "--threads", "2"]
    command += ["--plugin", write("stall.py", STALLING_IN_WORKERS), "-p", "stall"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as run:
        wait_for(lambda: Path("stalled").exists() or run.poll() is not None)
        assert list(scratch.glob("*/block-*"))
        run.send_signal(number)
    wait_for(lambda: not any(scratch.iterdir()))
    assert not Path("out.vcf").exists()
