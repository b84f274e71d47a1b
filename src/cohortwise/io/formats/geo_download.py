"""Fetch a GEO series or data set and its platform by accession, once."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from cohortwise import progress
from cohortwise.errors import InputError
from cohortwise.io.context import Reading
from cohortwise.io.draft import Draft
from cohortwise.io.formats.geo import read_geo, read_platform
from cohortwise.io.gene_map import probe_genes
from cohortwise.io.user_cache import user_cache

_FILES = "https://ftp.ncbi.nlm.nih.gov/geo"
_QUERIES = "https://www.ncbi.nlm.nih.gov/geo"
_WAITS = (1, 3, 10)


def is_accession(source: str | os.PathLike[str]) -> bool:
    """Whether this names a GEO series or data set, and no file."""
    return bool(re.fullmatch(r"(?i)(GSE|GDS)\d+", str(source))) and not Path(source).exists()


def read_accession(accession: str, reading: Reading) -> Draft:
    """A series or data set, with the gene of each probe where its platform names them."""
    accession = accession.upper()
    files = download_series(accession)
    draft = read_geo(files[reading.choose(f"platform of {accession}", list(files))](), reading)
    platforms = draft.samples["platform"].dropna().tolist() if "platform" in draft.samples else []
    if platforms and reading.options.collapse != "none" and not reading.options.gene_map:
        platform = platforms[0]
        path = _download_platform(platform)
        table = read_platform(path, reading) if path else None
        if table is None:
            reading.note(f"GEO has no table of the probes of {platform}, so they were kept.")
        else:
            draft.probes = probe_genes(table, platform, reading)
    return draft


def download_series(accession: str) -> dict[str, Callable[[], Path]]:
    """For each platform of an accession, a call that fetches its file."""

    def required(address: str, name: str) -> Path:
        if path := _fetch(f"{_folder(accession)}/{address}", name):
            return path
        raise InputError(f"GEO has no files for {accession}. Is it spelt right, and public yet?")

    def fetcher(folder: str, name: str) -> Callable[[], Path]:
        return lambda: required(f"{folder}/{name}", name)

    if accession.startswith("GDS"):
        return {accession: fetcher("soft", f"{accession}.soft.gz")}
    # A series on several platforms has a file for each, whose names only the listing gives.
    listing = required("matrix/", f"{accession}.html")
    pattern = rf"({accession}(?:-(GPL\d+))?_series_matrix\.txt\.gz)"
    found = re.findall(pattern, listing.read_text(errors="replace"))
    if not found:
        listing.unlink()
        raise InputError(f"GEO lists no series matrix for {accession}. Try again later.")
    return {platform or accession: fetcher("matrix", name) for name, platform in found}


def _download_platform(platform: str) -> Path | None:
    if not re.fullmatch(r"GPL\d+", platform):
        return None
    # The platform's family file would bring every sample ever measured on it.
    query = f"{_server(_QUERIES)}/query/acc.cgi?acc={platform}&targ=self&form=text&view=full"
    submitted, annotated = f"{platform}.soft", f"{platform}.annot.gz"
    if (kept := user_cache("geo") / submitted).is_file():
        return kept
    return _fetch(f"{_folder(platform)}/annot/{annotated}", annotated) or _fetch(query, submitted)


def _server(usual: str) -> str:
    return os.environ.get("COHORTWISE_GEO_URL", usual).rstrip("/")


def _folder(accession: str) -> str:
    kind = {"GSE": "series", "GDS": "datasets", "GPL": "platforms"}[accession[:3]]
    return f"{_server(_FILES)}/{kind}/{accession[:3]}{accession[3:-3]}nnn/{accession}"


def _fetch(url: str, name: str) -> Path | None:
    """The cached copy of an address, downloaded if need be; None if the server has no such file."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    folder = user_cache("geo")
    for wait in (*_WAITS, None):
        try:
            with progress.task(f"Downloading {name}", 100) as advance:
                download = pooch.HTTPDownloader(_Percent(advance), 1 << 16, timeout=60)
                return Path(pooch.retrieve(url, None, name, folder, downloader=download))
        except OSError as error:
            if getattr(getattr(error, "response", None), "status_code", None) == 404:
                break
            if wait is None:
                raise InputError(
                    f"Cannot download {url} into {folder} ({type(error).__name__}). Check the "
                    "connection, or download the file yourself and give its path."
                ) from None
            time.sleep(wait)
    return None


class _Percent:
    """The progress bar that pooch expects, in front of ours."""

    def __init__(self, advance: progress.Advance) -> None:
        self.total = self._done = self._shown = 0
        self._advance = advance

    def update(self, size: int) -> None:
        self._done += size
        percent = min(100, 100 * self._done // self.total) if self.total else 0
        self._advance(percent - self._shown)
        self._shown = percent

    def reset(self) -> None:
        """pooch rewinds the bar only to fill it; this one is full by then."""

    close = reset
