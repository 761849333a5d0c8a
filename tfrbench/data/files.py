"""Finding a user's files, and getting their bytes."""

import codecs
import gzip
import io
import re
import zlib
from pathlib import Path

import pyarrow as pa

from ..errors import UserError
from .settings import MAX_BYTES

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq", ".xlsx", ".xlsm", ".tsf", ".json", ".jsonl", ".arrow")
# GluonTS and Hugging Face write these beside the data.
COMPANIONS = ("metadata.json", "dataset_info.json", "state.json", "dataset_dict.json")


def suffix(path: Path) -> str:
    """The lower-case extension under any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def find_files(given: str) -> tuple[list[Path], list[str]]:
    """The data files of a file, folder or glob, in natural order, and notes on those passed over."""
    if re.match(r"\w{2,}://", given):
        raise UserError(f"dataset.path={given} is an address. Download the file, and give its path.")
    path = Path(given).expanduser()
    if path.name in COMPANIONS and path.is_file():
        path = path.parent
    if path.is_file():
        return [path], []
    root = next((parent for parent in (path, *path.parents) if parent.is_dir()), path.parent)
    matches = [path] if root == path else list(root.glob(str(path.relative_to(root))))
    if not matches:
        raise UserError(f"dataset.path={given} matches no file (looked in {root.absolute()}). Check the spelling.")
    found = [file for match in matches for file in (match.rglob("*") if match.is_dir() else [match])]
    found = [file for file in found if file.is_file() and not _incidental(file.relative_to(root))]
    files = sorted({file for file in found if suffix(file) in SUFFIXES}, key=_natural)
    if any(suffix(file) != ".txt" for file in files):  # beside other data, text files are READMEs and licences
        files = [file for file in files if suffix(file) != ".txt"]
    if (path / "metadata.json").is_file():  # GluonTS' test series hold the training series too
        tests = [file for file in files if stem(Path(file.relative_to(path).parts[0])) == "test"]
        files = tests or files
    if not files:
        raise UserError(f"dataset.path={given} holds no data file. Expected {', '.join(SUFFIXES)}, gzipped or not.")
    passed = sorted(str(file.relative_to(root)) for file in set(found) - set(files))
    return files, [f"Passed over {len(passed)} file(s) in {root}: {listed(passed)}."] if passed else []


def read_bytes(path: Path) -> bytes:
    """A file's content, unzipped if it is gzip."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise _too_large(path)
        content, blocks, size = path.read_bytes(), [], 0
        if not content.startswith(b"\x1f\x8b"):
            return content
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
            while block := stream.read(1 << 22):
                blocks.append(block)
                if (size := size + len(block)) > MAX_BYTES:
                    raise _too_large(path)
            return b"".join(blocks)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is a damaged gzip file ({error}). Fetch or export it again.") from None
    except OSError as error:
        raise UserError(f"{path} can't be read: {error.strerror}. Check the path and its permissions.") from None


def as_utf8(content: bytes, source: str) -> tuple[bytes, list[str]]:
    """Text in UTF-8, -16, -32 or cp1252 as UTF-8 with no byte-order mark, and a note where that was a guess."""
    head = content[:200]
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif head[1::2].count(0) > len(head) / 4 and not head[::2].count(0):
        encoding = "utf-16-le"
    elif head[::2].count(0) > len(head) / 4 and not head[1::2].count(0):
        encoding = "utf-16-be"
    elif head.count(0) > len(head) / 10 or head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF")):
        raise UserError(f"{source} is not text. Save it as CSV, xlsx or Parquet, with that extension.")
    elif _is_utf8(content):
        return content.removeprefix(codecs.BOM_UTF8), []
    else:
        encoding = "cp1252"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{source}, row {line}: neither UTF-8 nor {encoding} text. Save the file as UTF-8.") from None
    guessed = [f"{source} is not UTF-8, and was read as cp1252. If names look wrong, save it as UTF-8."]
    return text.encode(), guessed if encoding == "cp1252" else []


def listed(names: list[str] | tuple[str, ...], most: int = 6) -> str:
    """The first few names for a message, with no control character to reach a terminal."""
    shown = ", ".join(name[:60] if name.isprintable() else repr(name[:60]) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _is_utf8(content: bytes) -> bool:
    try:
        return content.isascii() or pa.array([content], pa.large_binary()).cast(pa.large_string()) is not None
    except pa.ArrowInvalid:
        return False


def _incidental(relative: Path) -> bool:
    """Hidden files, Office's locks, Spark's markers and the data's own metadata."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in relative.parts)
    return hidden or relative.name in (*COMPANIONS, "_SUCCESS")


def _natural(path: Path) -> list[tuple[int, str]]:
    return [(int(digits or -1), rest) for digits, rest in re.findall(r"(\d*)(\D*)", str(path))]


def _too_large(path: Path) -> UserError:
    return UserError(f"{path} holds more than {MAX_BYTES:,} bytes, the limit for one file. Split it, or use Parquet.")
