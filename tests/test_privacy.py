"""Nothing leaves the machine. These runs have no network, and no telemetry switch from outside."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from helpers import ANNOTATION, GENOME, branchpoint_table, many_tasks, require, tool, write

WITHOUT_NETWORK = ["unshare", "--map-root-user", "--net"]
VCF = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
COMMANDS = {
    "demo": lambda: ["-o", "out"],
    "annotate": lambda: [*many_tasks(), "-o", "out", "--threads", 2],
    "predict": lambda: [write("i.fa", ">a\nGTAAGTCCGGCCTGCTGACCCCTCTCTCCCCTTCCAG\n")],
    "extract": lambda: [ANNOTATION, "--genome", GENOME],
    "variants": lambda: [
        *(GENOME, ANNOTATION, write("in.vcf", VCF + "19\t11102638\t.\tA\tG\t.\t.\t.\n")),
        *("-o", "out/v.bcf"),
    ],
    "plot": lambda: [GENOME, ANNOTATION, "--gene", "EPOR", "-o", "out/gene.png"],
    "train": lambda: ["branchpoint-linear", branchpoint_table(), "-o", "out/m.model"],
    "evaluate": lambda: ["branchpoint-net", branchpoint_table(), "--trained"],
    "plugins": lambda: [],
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_run_tries_no_connection_and_writes_only_to_its_own_places(command, tmp_path):
    require(shutil.which("strace") and shutil.which("unshare"), "strace and unshare")
    require(not subprocess.run([*WITHOUT_NETWORK, "true"]).returncode, "network namespaces")
    for name in ("home", "tmp"):
        Path(name).mkdir()
    environment = {"PATH": os.environ["PATH"], "PYTHONDONTWRITEBYTECODE": "1"}
    environment |= {"HOME": f"{tmp_path}/home", "TMPDIR": f"{tmp_path}/tmp"}
    watch = ["strace", "--seccomp-bpf", "-fy", "-e", "trace=%network,openat,mkdir,mkdirat"]
    run = ["spliceanno", command, *COMMANDS[command]()]
    tool(*WITHOUT_NETWORK, *watch, "-o", "calls", *run, env=environment)

    calls = Path("calls").read_text()
    assert "site-packages" in calls
    assert "AF_INET" not in calls
    opened = re.findall(r"O_(?:WRONLY|RDWR).*= \d+<([^>]*)>", calls)
    made = re.findall(r'mkdir\w*\([^"]*"([^"]*)".*= 0', calls)
    cache = tmp_path / "home/.cache/spliceanno"
    allowed = (f"{tmp_path}/out", f"{tmp_path}/tmp", str(cache), "/dev/")
    written = {os.path.abspath(path) for path in opened + made} - {str(cache.parent)}
    assert [path for path in written if not path.startswith(allowed)] == []
