"""The tracks in igv.js, and the report, in headless Chromium."""

import os
import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from helpers import chromosome, fasta, needs_module, read_tsv, require, write

IGV = Path(__file__).parent / "node_modules/igv/dist/igv.min.js"
START, END = 11_123_080, 11_123_400


class Ranges(BaseHTTPRequestHandler):
    """Serves one folder, in the byte ranges that bigBed and bigWig are read by."""

    def __init__(self, folder, *arguments):
        self.folder = folder
        super().__init__(*arguments)

    def do_GET(self):
        path = self.folder / Path(self.path.partition("?")[0]).name
        data = path.read_bytes() if path.is_file() else b""
        first, _, last = self.headers.get("Range", "=0-").partition("=")[2].partition("-")
        part = data[int(first) : int(last or len(data)) + 1]
        self.send_response(206 if "Range" in self.headers else 200)
        self.send_header("Content-Range", f"bytes {first}-{int(first) + len(part) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *_):
        pass


@pytest.fixture
def page():
    needs_module("playwright")
    require(shutil.which("chromium"), "chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.outside = []
        page.route(
            lambda url: not url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")),
            lambda route: (page.outside.append(route.request.url), route.abort()),
        )
        yield page
        browser.close()


def keep(page, name):
    """Set SPLICEANNO_SCREENSHOTS to a folder to see what the tests saw."""
    if folder := os.environ.get("SPLICEANNO_SCREENSHOTS"):
        page.locator("body").screenshot(path=Path(folder, name))


def test_igv_finds_the_features_of_every_format(page, every_format, tmp_path):
    require(IGV.exists(), "igv.js: npm install --prefix tests/browser")
    shutil.copytree(every_format, tmp_path, dirs_exist_ok=True)
    shutil.copy(IGV, tmp_path)
    fasta("g.fa", {"19": chromosome()})
    write("g.fa.fai", f"19\t{len(chromosome())}\t4\t60\t61\n")
    write("index.html", '<!doctype html><script src="igv.min.js"></script><div id="igv"></div>')
    names = ["introns.bed", "cassette_exons.bed", "cassette_exons.gff3", "cassette_exons.bb"]
    names += ["branchpoints.bed", "branchpoints.gff3", "branchpoints.bb", "branchpoints.plus.bw"]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Ranges, tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{server.server_port}/index.html")
            found = page.evaluate(
                """async ([names, start, end]) => {
                  const browser = await igv.createBrowser(document.getElementById("igv"), {
                    reference: {id: "demo", fastaURL: "g.fa", indexURL: "g.fa.fai"},
                    loadDefaultGenomes: false, locus: `19:${start + 1}-${end}`,
                    tracks: names.map(url => ({url, name: url, displayMode: "COLLAPSED"})),
                  });
                  const found = {};
                  for (const track of browser.findTracks(track => names.includes(track.name))) {
                    found[track.name] = (await track.getFeatures("19", start, end, 1))
                      .filter(f => f.start < end && f.end > start)
                      .map(f => ({start: f.start, end: f.end, value: f.value, offset: f.offset}));
                  }
                  return found;
                }""",
                [names, START, END],
            )
            page.wait_for_load_state("networkidle")
            keep(page, "igv.png")
        finally:
            server.shutdown()
    for name in names:
        table = read_tsv(every_format / f"{name.partition('.')[0]}.tsv")
        table = [row for row in table if int(row["start"]) < END and int(row["end"]) > START]
        assert table
        if name.endswith(".bw"):
            values = {feature["start"]: feature["value"] for feature in found[name]}
            assert [values[int(row["start"])] for row in table] == pytest.approx(
                [float(row["score"]) for row in table]
            )
        else:
            places = sorted((feature["start"], feature["end"]) for feature in found[name])
            assert places == [(int(row["start"]), int(row["end"])) for row in table]
    assert [int(feature["offset"]) for feature in found["branchpoints.bb"]] == [
        int(row["offset"]) for row in table
    ]


def test_the_report_works_offline_and_its_table_can_be_searched(page, demo):
    from playwright.sync_api import expect

    errors = []
    page.on("pageerror", errors.append)
    page.goto((demo / "report.html").as_uri())
    keep(page, "report.png")
    assert page.locator("figure svg").count() == 3
    assert "training data include chr19" in page.inner_text("body")
    exons = page.locator("section").last
    exons.locator("input").fill("ldlr")
    expected = [row for row in read_tsv(demo / "cassette_exons.tsv") if row["genes"] == "LDLR"]
    assert expected
    expect(exons.locator("tbody tr:visible")).to_have_count(len(expected))
    assert (errors, page.outside) == ([], [])
