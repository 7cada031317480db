"""A dictionary ready for use. Its fast layout is derived once and kept in the user's cache."""

import contextlib
import copy
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
lazy import fcntl

import numpy as np
from xxhash import xxh3_64_hexdigest

from tadoru import __version__
from tadoru.core import progress
from tadoru.core.cache import cache_folder
from tadoru.core.errors import TadoruError, require
from tadoru.core.kernel import frozen
from tadoru.core.modelfile import Contents, read_model, write_model
from tadoru.core.output import FilePath
from tadoru.morph import compiled, layout
from tadoru.morph.double_array import UNIT
from tadoru.morph.layout import END_ROW, SURFACE, WORD, Index, Tables
from tadoru.morph.lexicon import BEFORE_LISTED, ROW, Lexicon, Parts
from tadoru.morph.locate import find_dictionary, parse_settings

_LAYOUT_VERSION = 3  # raise it when `derive_arrays` changes
_RECORDS = {"units": UNIT, "surfaces": SURFACE, "words": WORD, "rows": ROW}
_MAX_GROUP = 1 << 20
# MeCab gives these their defaults before it reads a dicrc, so there they have no effect.
_FLAGS_ONLY = re.compile(r"max-grouping-size|(node|unk|bos|eos|eon)-format")


class Features(NamedTuple):
    """Each row's feature string. Offsets past the end of `text` continue in `more`."""

    rows: np.ndarray  # ROW
    text: np.ndarray
    more: np.ndarray

    def followed_by(self, lexicon: Lexicon) -> tuple[Features, np.ndarray]:
        """The same rows with a lexicon's strings after theirs, and its rows, which point there."""
        rows = lexicon.rows.copy()
        rows["feature"] += len(self.text) + len(self.more)
        more = np.frombuffer(self.more.tobytes() + lexicon.features, np.uint8)
        return Features(self.rows, self.text, more), frozen(rows)


class Dictionary:
    """Immutable. `tables` serve the search for a best path; `all_tables` hold every row."""

    def __init__(self, arrays: Mapping[str, np.ndarray], settings: Mapping[str, str]) -> None:
        self.arrays = {
            name: frozen(array.view(_RECORDS.get(name.removeprefix("all_"), array.dtype)))
            for name, array in arrays.items()
        }
        self.settings, get = dict(settings), self.arrays.__getitem__
        self.first_known, self._alphabet, longest = get("sizes").tolist()
        self._added: Sequence[str] = ()
        self.cost_factor = _number(settings, "cost-factor", 800, 1 << 30)
        group = _number(settings, "max-grouping-size", 24, _MAX_GROUP)
        self.tables = Tables(
            characters=get("characters"),
            pairs=get("pairs"),
            units=get("units"),
            surfaces=get("surfaces"),
            words=get("words"),
            matrix=get("matrix"),
            user_root=0,
            max_group=group,
            reach=max(longest + BEFORE_LISTED * bool(len(get("context"))), group, 16) + 2,
            first_known=self.first_known,
            context=get("context"),
            kinds=get("kinds"),
            insides=get("insides"),
            local_scale=get("local_scale").item(),
        )
        self.all_tables = self.tables._replace(surfaces=get("all_surfaces"), words=get("all_words"))
        self.features = Features(get("rows"), get("features"), frozen(np.empty(0, np.uint8)))
        if feature := settings.get("unk-feature", "").encode(errors="surrogateescape"):
            rows = self.features.rows.view(np.uint8).copy().view(ROW)
            unknown = rows[END_ROW + 1 : self.first_known]
            unknown["feature"], unknown["size"] = len(self.features.text), len(feature)
            more = np.frombuffer(feature, np.uint8)
            self.features = Features(frozen(rows), self.features.text, more)

    @classmethod
    def from_parts(cls, parts: Parts, settings: Mapping[str, str]) -> Dictionary:
        """A dictionary that is only in memory."""
        return cls(layout.derive_arrays(parts, *_baked(settings)), settings)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Kernels are compiled for read-only arrays, and unpickled ones may be writable.
        for array in (*state["tables"], *state["all_tables"], *state["features"]):
            if isinstance(array, np.ndarray):
                array.flags.writeable = False
        vars(self).update(state)

    def spellings(self) -> set[str]:
        """Every listed surface, those of user words too."""
        return {*self.arrays["spellings"].tobytes().decode().split("\0"), *self._added}

    def feature(self, row: int) -> str:
        rows, text, more = self.features
        *_, start, size = rows.item(row)
        if start >= len(text):
            text, start = more, start - len(text)
        return str(text.data[start : start + size], "utf-8", "replace")

    def connection_costs(self, steps: np.ndarray) -> np.ndarray:
        """For each step of whole paths, what it costs to join it to the step before."""
        rows = self.features.rows[steps["row"]]
        lefts = self.arrays["left_ids"][rows["left"]]
        rights = self.arrays["right_ids"][np.roll(rows["right"], 1)]
        costs = self.tables.matrix[lefts, rights].astype(np.int64)
        spaced = (steps["start"] != steps["begin"]) & (steps["row"] != END_ROW)
        for pos_id, penalty in space_penalties(self.settings).items():
            costs[spaced & (rows["pos_id"] == pos_id)] += penalty
        return costs

    def with_words(self, lexicon: Lexicon, costs: Mapping[int, int] | None = None) -> Dictionary:
        """A copy with these user words, and with new `costs` for some of its own rows."""
        first_row, (features, own) = len(self.features.rows), self.features.followed_by(lexicon)
        rows = layout.join_records(features.rows, own)
        ids = self.arrays["left_ids"], self.arrays["right_ids"]
        words = layout.make_words(lexicon.rows, first_row, *ids, space_penalties(self.settings))
        characters = self.tables.characters.copy()
        index = layout.index_user_words(
            lexicon, words, characters, self._alphabet, len(self.tables.surfaces)
        )
        if costs:
            rows["cost"][list(costs)] = list(costs.values())

        def extended(tables: Tables) -> Tables:
            whole = layout.join_indexes(Index(tables.units, tables.surfaces, tables.words), index)
            if costs:
                whole.words["cost"] = rows["cost"][whole.words["row"]]
            return tables._replace(
                characters=frozen(characters),
                units=frozen(whole.units),
                surfaces=frozen(whole.surfaces),
                words=frozen(whole.words),
                user_root=int(whole.units[len(tables.units)]["base"]),
                reach=max(tables.reach, int(index.surfaces["length"].max(initial=0)) + 2),
            )

        other = copy.copy(self)
        other._added = lexicon.surfaces
        other.tables = extended(self.tables)
        other.all_tables = extended(self.all_tables)._replace(units=other.tables.units)
        other.features = features._replace(rows=frozen(rows))
        return other


def load_dictionary(name: FilePath, overrides: Mapping[str, str] | None = None) -> Dictionary:
    """Load a compiled dictionary. `overrides` take the place of lines of its dicrc."""
    folder = find_dictionary(name)
    settings = {**read_settings(folder), **(overrides or {}), "dicdir": str(folder)}
    for file in compiled.FILES:
        require(os.path.isfile(folder / file), f"{folder} has no {file}; install or build it again")
    files = [file_stamp(folder / file) for file in compiled.FILES]
    stamp = repr((_LAYOUT_VERSION, __version__, _baked(settings), files))
    path = cache_folder("dictionaries") / f"{xxh3_64_hexdigest(os.fsencode(folder))}.tdr"
    arrays = _cached(path, stamp)
    if arrays is None:
        with _only_one_at_a_time(path.parent):
            arrays = _cached(path, stamp) or _derive(folder, settings, path, stamp)
    return Dictionary(arrays, settings)


def read_settings(folder: Path) -> dict[str, str]:
    # MeCab never converts a dicrc, so its text is in the encoding of the compiled words.
    codec = compiled.codec_of(folder / "sys.dic")
    text = compiled.read_file(folder / "dicrc").decode(codec, "replace")
    settings = parse_settings(text, folder / "dicrc")
    return {key: value for key, value in settings.items() if not _FLAGS_ONLY.fullmatch(key)}


def space_penalties(settings: Mapping[str, str]) -> dict[int, int]:
    """mecab-ko's extra cost, by part-of-speech id, for a word that follows white space."""
    items = settings.get("left-space-penalty-factor", "").replace(",", " ").split()
    with contextlib.suppress(ValueError):
        pairs = list(zip(map(int, items[::2]), map(int, items[1::2]), strict=True))
        if all(0 <= pos_id < 1 << 16 and abs(cost) < 1 << 15 for pos_id, cost in pairs):
            return dict(reversed(pairs))  # the first of two for one id stands
    raise TadoruError(
        "left-space-penalty-factor must list pairs of an id and a cost up to 32767; fix the dicrc"
    )


def _baked(settings: Mapping[str, str]) -> tuple[dict[int, int], str]:
    """The settings that go into the layout."""
    return space_penalties(settings), settings.get("bos-feature") or "BOS/EOS"


def _number(settings: Mapping[str, str], key: str, default: int, most: int) -> int:
    value = settings.get(key, "").strip() or "0"
    require(
        value.isdecimal() and len(value) < 12 and int(value) <= most,
        f"{key} must be a whole number up to {most:,}, not {value!r}",
    )
    return int(value) or default


def file_stamp(path: FilePath) -> tuple[int, ...]:
    """Numbers that change when a file does."""
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _cached(path: Path, stamp: str) -> Mapping[str, np.ndarray] | None:
    with contextlib.suppress(TadoruError, OSError):  # a missing or damaged copy is built again
        settings, arrays = read_model(path)
        if settings.get("stamp") == stamp:
            return arrays
    return None


def _derive(
    folder: Path, settings: Mapping[str, str], path: Path, stamp: str
) -> Mapping[str, np.ndarray]:
    if (folder / "sys.dic").stat().st_size > 1 << 20:
        progress.announce_once(f"indexing {folder}; later runs skip this")
    arrays = layout.derive_arrays(compiled.read_parts(folder), *_baked(settings))
    plain = {name: a.view(np.uint8) if a.dtype.names else a for name, a in arrays.items()}
    with contextlib.suppress(TadoruError, OSError):  # it works without a writable cache too
        _remove_orphans(path.parent)
        write_model(path, Contents({"stamp": stamp, "folder": str(folder)}, plain))
    return _cached(path, stamp) or arrays


def _remove_orphans(cache: Path) -> None:
    """Delete the layouts of dictionaries that are gone."""
    for path in cache.glob("*.tdr"):
        with contextlib.suppress(TadoruError, OSError):
            if not os.path.isdir(read_model(path, lazy=True).settings.get("folder", "")):
                path.unlink()


@contextlib.contextmanager
def _only_one_at_a_time(cache: Path) -> Iterator[None]:
    """Saves work only: without a lock each process derives its own copy and renames it in."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, ImportError):
            cache.mkdir(parents=True, exist_ok=True, mode=0o700)
            lock = stack.enter_context(open(cache / "lock", "wb"))
            fcntl.flock(lock, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # a forked child shares the file
        yield
