"""BCF to and from VCF text, by the bcftools inside pysam, in a process beside ours."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import Any, BinaryIO, cast

from spliceanno.errors import InputError

_PROGRAM = """\
import sys, pysam.bcftools
try:
    getattr(pysam.bcftools, sys.argv[1])("--no-version", *sys.argv[2:], "-", catch_stdout=False)
except pysam.SamtoolsError as error:
    sys.exit(str(error).partition("stderr=")[2] or 1)
"""


@contextmanager
def bcftools(
    *arguments: str, stdin: Any, stdout: Any, subject: str
) -> Iterator[subprocess.Popen[bytes]]:
    """A command of bcftools on its standard input."""
    with TemporaryFile() as messages:
        command = [sys.executable, "-P", "-c", _PROGRAM, *arguments]
        process = subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=messages)
        try:
            with suppress(BrokenPipeError):
                yield process
                if process.stdin:
                    process.stdin.close()
            process.wait()
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            messages.seek(0)
            said = " ".join(messages.read()[-400:].decode(errors="replace").split())
            raise InputError(f"{subject}: {said}")


@contextmanager
def as_vcf_text(bcf: BinaryIO, path: object, copy: BinaryIO | None) -> Iterator[BinaryIO]:
    # Unlike a pipe, a socket can be ended while forked workers hold copies of it.
    ours, theirs = socket.socketpair()

    def feed() -> None:
        with ours, suppress(ConnectionError):
            try:
                while block := bcf.read(1 << 20):
                    ours.sendall(block)
                    if copy:
                        copy.write(block)
            finally:
                with suppress(OSError):  # bcftools may have given up already
                    ours.shutdown(socket.SHUT_WR)

    feeder, subject = ThreadPoolExecutor(1), f"{path} is not sound BCF"
    try:
        with bcftools("view", stdin=theirs, stdout=subprocess.PIPE, subject=subject) as process:
            theirs.close()
            feeding = feeder.submit(feed)
            with cast(BinaryIO, process.stdout) as text:
                yield text
            feeding.result()
    finally:
        feeder.shutdown(wait=False)
