"""The output folder. Only files that Earlex wrote, and nobody has changed since, are replaced.

The marker lists each written file with its hash. Files are made in a hidden folder, and take
their places only when all are whole and none is in the way.
"""

import hashlib
import json
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from earlex.data.wording import some
from earlex.errors import EarlexError
from earlex.formats.writers.names import folded
from earlex.store import file_digest

MARKER, LOCK, STAGE = ".earlex-export", ".earlex-export.lock", ".earlex-export.partial"

Written = set[tuple[str, str]]
"""Names with their hashes. After a kill, a name may have both its old hash and its new one."""


def exported(folder: Path) -> set[Path]:
    """What exports wrote here: all clips, and the files that the user has not worked in since."""
    written = _read_marker(folder)
    ours = {(folded(name), digest) for name, digest in written}
    return {
        folder / name for name, _ in written if "/" in name or _is_ours(folder / name, name, ours)
    }


def write_folder(
    out: Path, files: Iterable[tuple[str, bytes]], inputs: Collection[Path], clips: str | None
) -> list[Path]:
    """Writes all of the files, or none. In the folder `clips`, our leftovers are removed."""
    with _claimed(out) as stage:
        new = {}
        for number, (name, content) in enumerate(files):
            (stage / str(number)).write_bytes(content)
            new[name] = hashlib.sha256(content).hexdigest()
        old = _read_marker(out)
        ours = {(folded(name), digest) for name, digest in old}
        _refuse_if_in_the_way(out, new, clips, ours, inputs)

        _write_marker(out, old | set(new.items()))
        if clips and any("/" in name for name in new):
            (out / clips).mkdir(exist_ok=True)
        for number, name in enumerate(new):
            (stage / str(number)).replace(out / name)
        gone = set(new)
        if clips and (out / clips).is_dir():
            for path in list((out / clips).iterdir()):
                name = f"{clips}/{path.name}"
                if name not in new and _is_ours(path, name, ours) and path not in inputs:
                    path.unlink()
                    gone.add(name)
        _write_marker(out, {pair for pair in old if pair[0] not in gone} | set(new.items()))
    return [out / name for name in new]


def _is_ours(path: Path, name: str, ours: Written) -> bool:
    try:
        plain = path.is_file() and not path.is_symlink()
        return plain and (folded(name), file_digest(path)) in ours
    except OSError:
        return False


def _refuse_if_in_the_way(
    out: Path, names: Iterable[str], clips: str | None, ours: Written, inputs: Collection[Path]
) -> None:
    known = {name for name, _ in ours}
    found: dict[str, list[str]] = {}
    if clips:
        folder = out / clips
        if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
            found.setdefault("that Earlex did not write", []).append(folder.name)
    for name in names:
        path = out / name
        if not (path.exists() or path.is_symlink()):
            continue
        if path in inputs:
            found.setdefault("that the run was made from", []).append(name)
        elif folded(name) not in known:
            found.setdefault("that Earlex did not write", []).append(name)
        elif not _is_ours(path, name, ours):
            found.setdefault("that were changed after Earlex wrote them", []).append(name)
    if found:
        kinds = " and ".join(f"files {why} ({some(names)})" for why, names in found.items())
        raise EarlexError(
            f"nothing was written, since it would replace {kinds} in {out}: choose another --out"
        )


@contextmanager
def _claimed(out: Path) -> Iterator[Path]:
    """Keeps other exports out, and gives an empty place to make the files in."""
    if out.exists() and not out.is_dir():
        raise EarlexError(f"{out} is a file: --out takes a folder")
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / LOCK).acquire(blocking=False)
    except Timeout as error:
        raise EarlexError(f"another export is writing to {out}: wait for it to end") from error
    stage = out / STAGE
    try:
        with lock:
            shutil.rmtree(stage, ignore_errors=True)
            stage.mkdir()
            try:
                yield stage
            finally:
                shutil.rmtree(stage, ignore_errors=True)
    finally:
        if not (out / MARKER).exists():  # nothing came of it, so leave no trace
            with suppress(OSError):
                (out / LOCK).unlink(missing_ok=True)
                for folder in made:
                    folder.rmdir()


def _read_marker(out: Path) -> Written:
    """A marker that is lost or damaged vouches for nothing, so that nothing is replaced."""
    try:
        pairs = json.loads((out / MARKER).read_bytes())["files"]
        return {(str(name), str(digest)) for name, digest in pairs}
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _write_marker(out: Path, written: Written) -> None:
    partial = out / STAGE / MARKER
    partial.write_text(json.dumps({"program": "earlex", "files": sorted(written)}), "ascii")
    partial.replace(out / MARKER)
