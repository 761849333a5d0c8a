"""Pinned files of the built-in datasets: found under `data_dir`, or else downloaded to it."""

import hashlib
import logging
import sys
from pathlib import Path, PurePosixPath

from ..errors import UserError
from .settings import DatasetSettings

BUNDLED = Path(__file__).parent / "bundled"


def fetch(settings: DatasetSettings, data_dir: Path) -> dict[Path, str]:
    """Each file, gzipped or not, with the SHA-256 that its plain content should have."""
    folder, files, missing = data_dir / (settings.path or settings.name or ""), {}, []
    for remote, digest in _pins(settings):
        plain = folder / PurePosixPath(remote).name
        local = next((path for path in (plain, plain.with_name(f"{plain.name}.gz")) if path.is_file()), None)
        files[local or plain] = digest
        if local is None:
            missing.append((f"{str(settings.url).rstrip('/')}/{remote}", plain, digest))
    for done, (url, path, digest) in enumerate(missing):
        try:
            _download(url, path, digest)
        except (OSError, ValueError) as error:  # the errors of requests are OSErrors; a wrong sum is a ValueError
            others = len(missing) - done - 1
            more = f" Do the same for {others} more, up to {missing[-1][0]}." if others else ""
            raise UserError(
                f"dataset={settings.name} needs {path.name}, which could not be downloaded ({_cause(error)}). "
                f"Get {url} and save it as {path}.{more} Or set data_dir to where {folder.name}/{path.name} is."
            ) from None
    return files


def check_pin(path: Path, content: bytes, digest: str) -> list[str]:
    """A file that was put there by hand may have been changed on purpose, so this is a note and no error."""
    if hashlib.sha256(content).hexdigest() == digest:
        return []
    return [f"{path} differs from the pinned copy, so scores won't match others'. Delete it to download that copy."]


def _pins(settings: DatasetSettings) -> list[tuple[str, str]]:
    lines = list(settings.files)
    if len(lines) == 1 and (BUNDLED / lines[0]).is_file():
        lines = (BUNDLED / lines[0]).read_text(encoding="utf-8").splitlines()
    pins = [(remote, digest) for remote, _, digest in (line.rpartition(" ") for line in lines)]
    if not settings.url or not pins or not all(remote and len(digest) == 64 for remote, digest in pins):
        raise UserError('dataset.source=download needs dataset.url, and dataset.files as a list of "PATH SHA256".')
    return pins


def _download(url: str, path: Path, digest: str) -> None:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    print(f"Downloading {url}", file=sys.stderr)
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=30)
    path.parent.mkdir(parents=True, exist_ok=True)
    pooch.retrieve(url, f"sha256:{digest}", path.name, path.parent, downloader=downloader)


def _cause(error: Exception) -> str:
    if "does not match the known hash" in str(error):
        return "its checksum is not the pinned one"
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code}"
    if type(error).__module__.startswith("requests"):
        return "no connection"
    return f"{getattr(error, 'filename', None) or 'data_dir'} can't be written"
