"""Damage bytes, text and .tdr files. Each function takes the sound data and a random.Random."""

import json
import math
import re
import struct

from xxhash import xxh3_64_hexdigest

_INTEGERS = [0, 1, 2, 3, 127, 128, 255, 256, 2**15 - 1, 2**15, 2**16 - 1, 2**31, 2**32 - 1, -1, -2]
_FLOATS = [math.nan, math.inf, -math.inf, 3e38, -3e38, 1e-40, 99.0, -99.0, 500.0, -0.0]
_NUMERALS = [
    *map(str, _INTEGERS),
    *["9" * 9, "9" * 30, "9" * 5000, "0" * 12 + "99", "99", "1e9", "1e999", "-1e30", "nan", "inf"],
    *["-inf", "0.5", "+1", "1_0", "0x10", "٣", "²", "-", ".", ""],
]
_SIGNS = [*'\0\t\n\v\r "#$%()*,;=[\\]|\x1c\x85\xa0\ufeff\u3000\u0301猫😀', "\r\n", '""', "\n\n"]
_VALUES = [*_INTEGERS, *_FLOATS, 10**30, 0.5, None, True, False, "", "x", [], {}, [[]], [1], ["a"]]
_DTYPES = [kind + bits for kind in "UIF" for bits in ("16", "32", "64")] + ["U8", "I8"]
_NUMERAL = re.compile(rb"-?\d+(?:\.\d+)?")
_WORD = re.compile(rb"[^\s,]+")


def _edits(chance):
    return range(chance.choice([1, 1, 1, 2, 2, 3, 6]))


def overwrite(sound, chance, places=None):
    """Other values in a few of `places`, by default those that are not padding. The size stays."""
    data = bytearray(sound)
    for _ in _edits(chance) if data else ():
        at = chance.choice(places) if places else _used_place(data, chance)
        width, way = chance.choice([1, 2, 4, 4, 8]), chance.randrange(6)
        start = at - at % width
        if way == 0:
            start, new = at, bytes([data[at] ^ 1 << chance.randrange(8)])
        elif way == 1:
            new = chance.randbytes(width)
        elif way == 2:
            start, new = at - at % 4, struct.pack("<f", chance.choice(_FLOATS))
        elif way == 3:
            other = _used_place(data, chance) // width * width
            new = data[other : other + width]
        else:
            near = int.from_bytes(data[start : start + width], "little") + chance.choice([-1, 1])
            number = chance.choice(_INTEGERS) if way == 4 else near
            new = (number % 256**width).to_bytes(width, "little")
        data[start : start + len(new)] = new
    return bytes(data[: len(sound)])


def _used_place(data, chance):
    for _ in range(8):
        if data[at := chance.randrange(len(data))]:
            break
    return at


def binary(sound, chance, places=None):
    """Mostly overwritten, often in the header; sometimes cut short, or with a piece moved."""
    way, at = chance.randrange(16), chance.randrange(len(sound))
    if way == 0:
        return sound[:at]
    if way == 1:
        return sound[:at] + sound[max(at + chance.randint(-16, 16), 0) :]
    if way == 2:
        return sound[:at] + bytes(len(sound) - at)  # as after a crash while copying
    return overwrite(sound, chance, range(min(len(sound), 144)) if way < 6 else places)


def text(sound, chance, words=()):
    """Slips of the hand and of the editor. `words` are those that mean something to the parser."""
    data = sound
    for _ in _edits(chance):
        way = chance.randrange(8)
        start = stop = chance.randrange(len(data) + 1)
        new = chance.choice(words if words and chance.random() < 0.6 else _SIGNS).encode()
        if way < 2 and (found := _NUMERAL.search(data, start)):
            (start, stop), new = found.span(), chance.choice(_NUMERALS).encode()
        elif way == 2 and (found := _WORD.search(data, start)):
            start, stop = found.span()
        elif way == 3:
            stop, new = start + chance.choice([1, 1, 1, 3, 10, len(data)]), b""
        elif way == 4:
            stop, new = start + 1, chance.randbytes(1)
        elif way == 5:  # a line is lost, repeated or overwritten by another
            start, stop = data.rfind(b"\n", 0, start) + 1, data.find(b"\n", start) + 1 or len(data)
            new = chance.choice([b"", chance.choice(sound.splitlines(True))])
            stop = chance.choice([start, stop])
        data = data[:start] + new + data[stop:]
    return data


def value(sound, chance, words=()):
    """A copy of a JSON value in which one part is different or missing."""
    if not (sound and isinstance(sound, dict | list)) or chance.random() < 0.15:
        if isinstance(sound, int | float) and chance.random() < 0.5:
            return chance.choice([sound - 1, sound + 1, -sound, float(sound), str(sound)])
        if isinstance(sound, str) and chance.random() < 0.7:
            mistyped = text(sound.encode(), chance).decode(errors="surrogateescape")
            return chance.choice([mistyped, chance.choice([*words, list(sound)])])
        return chance.choice([*_VALUES, [sound]])
    copy = sound.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if chance.random() < 0.1:
        del copy[key]
    else:
        copy[key] = value(copy[key], chance, words)
    return copy


def resealed(sound, chance, words=()):
    """A .tdr file with wrong settings or arrays, under a right checksum."""
    start = 8 + int.from_bytes(sound[:8], "little")
    header, body, way = json.loads(sound[8:start]), sound[start:], chance.randrange(10)
    metadata, name = header["__metadata__"], chance.choice([n for n in header if n[0] != "_"])
    entry = header[name]
    begin, end = entry["data_offsets"]
    if way < 5:
        body = body[:begin] + overwrite(body[begin:end], chance) + body[end:]
    elif way < 8:
        metadata["settings"] = json.dumps(value(json.loads(metadata["settings"]), chance, words))
    elif way == 8:  # a well-formed array of another type, length or shape
        kind = chance.choice([entry["dtype"], chance.choice(_DTYPES)])
        width = int(kind[1:]) // 8
        most = (len(body) - begin) // width
        size = chance.choice([(end - begin) // width, math.prod(entry["shape"])])
        size = max(min(chance.choice([size, size, size - 1, size + 1, 1, 0]), most), 0)
        shape = chance.choice([[size], [size], [size, 1], [1, size], [-1, *entry["shape"][1:]]])
        entry.update(dtype=kind, shape=shape, data_offsets=[begin, begin + size * width])
    elif chance.random() < 0.3:
        key = chance.choice(["version", "settings"])
        metadata[key] = value(metadata[key], chance)
    else:
        header[name] = value(entry, chance, _DTYPES)
    head = json.dumps(header, separators=(",", ":")).encode()
    head += b" " * (-(8 + len(head)) % 64)
    opening, _, rest = head.partition(metadata["checksum"].encode())
    checksum = xxh3_64_hexdigest(rest + body).encode()
    return len(head).to_bytes(8, "little") + opening + checksum + rest + body


def put(path, data):
    """Write in place: some file systems flush a file that is emptied first, which is slow."""
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()
    return path
