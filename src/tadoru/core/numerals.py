"""Read and write decimal numbers inside kernels."""

import numpy as np

from tadoru.core.kernel import inline
from tadoru.core.machine import i64, load64, store64, u

MAX_WIDTH = 32  # room that writing one number needs

_POWERS = 10.0 ** np.arange(-64, 65)
_INF, _INFINITY = (int.from_bytes(word, "little") for word in (b"inf", b"infinity"))
_FOUR_DIGITS = np.frombuffer("".join(map("{:04}".format, range(10_000))).encode(), "<u4")


@inline
def _is_digit(byte: int) -> bool:
    return u(i64(byte) - ord("0")) < u(10)


@inline
def parse_number(text: np.ndarray, start: int, end: int) -> float:
    """The number in text[start:end], which a separator follows; NaN if it is not one."""
    sign = -1.0 if text[u(start)] == ord("-") else 1.0
    at = start + (text[u(start)] == ord("-") or text[u(start)] == ord("+"))
    lower_case = i64(load64(text, at)) | 0x2020202020202020
    if (end - at == 3 and lower_case & 0xFFFFFF == _INF) or (
        end - at == 8 and lower_case == _INFINITY
    ):
        return sign * np.inf
    value = digits = exponent = 0
    point = False
    while _is_digit(text[u(at)]) or (text[u(at)] == ord(".") and not point):
        if text[u(at)] == ord("."):
            point = True
        elif value < 10**17:
            value, exponent = value * 10 + (text[u(at)] - ord("0")), exponent - point
            digits += 1
        else:
            exponent += not point
        at += 1
    if at + 1 < end and text[u(at)] | 0x20 == ord("e"):
        direction = -1 if text[u(at + 1)] == ord("-") else 1
        at += 1 + (at + 2 < end and (direction < 0 or text[u(at + 1)] == ord("+")))
        power = 0
        while _is_digit(text[u(at)]):
            power, at = min(power * 10 + (text[u(at)] - ord("0")), 1000), at + 1
        exponent += direction * power
    if at != end or digits == 0:
        return np.nan
    return sign * value * _POWERS[u(max(min(exponent, 64), -64) + 64)]


@inline
def write_integer(out: np.ndarray, at: int, value: int) -> int:
    """Write a number that is not negative at out[at]; return where it ends."""
    end, rest = at + 1, value
    while rest >= 10:
        end, rest = end + 1, rest // 10
    for place in range(end - 1, at - 1, -1):
        out[u(place)], value = ord("0") + value % 10, value // 10
    return end


@inline
def write_decimal(out: np.ndarray, at: int, value: float, places: int) -> int:
    """Write a number below 1e10 in size to 1 to 8 places, without trailing zeros."""
    unit = i64(_POWERS[64 + places])
    scaled = i64(abs(np.float64(value)) * unit + 0.5)
    out[u(at)] = ord("-")
    at = write_integer(out, at + ((value < 0) & (scaled != 0)), scaled // unit)
    fraction = scaled % unit * i64(_POWERS[72 - places])
    if fraction == 0:
        return at
    out[u(at)] = ord(".")
    high, low = _FOUR_DIGITS[u(fraction // 10_000)], _FOUR_DIGITS[u(fraction % 10_000)]
    store64(out, at + 1, u(high) | u(low) << u(32))
    at += 1 + places
    while out[u(at - 1)] == ord("0"):
        at -= 1
    return at
