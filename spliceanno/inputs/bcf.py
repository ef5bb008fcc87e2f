"""BCF to and from VCF text, by the bcftools inside pysam, in a process beside ours."""

import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, cast

from spliceanno.errors import InputError

_PROGRAM = """\
import sys, pysam.bcftools
try:
    getattr(pysam.bcftools, sys.argv[1])("--no-version", *sys.argv[2:], "-", catch_stdout=False)
except pysam.SamtoolsError as error:
    sys.exit(str(error).partition("stderr=")[2] or 1)
"""


@contextmanager
def bcftools(*arguments: str, stdout: Any, subject: str) -> Iterator[subprocess.Popen[bytes]]:
    """A command of bcftools on what is written to its standard input."""
    with TemporaryFile() as messages:
        command = [sys.executable, "-P", "-c", _PROGRAM, *arguments]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout, stderr=messages)
        try:
            with suppress(BrokenPipeError):
                yield process
                cast(IO[bytes], process.stdin).close()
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
    def feed(pipe: Any) -> None:
        with suppress(BrokenPipeError), pipe:
            while block := bcf.read(1 << 20):
                for file in filter(None, (pipe, copy)):
                    file.write(block)

    feeder = ThreadPoolExecutor(1)
    try:
        with bcftools(
            "view", stdout=subprocess.PIPE, subject=f"{path} is not sound BCF"
        ) as process:
            feeding = feeder.submit(feed, process.stdin)
            with cast(BinaryIO, process.stdout) as text:
                yield text
            feeding.result()
    finally:
        feeder.shutdown(wait=False)
