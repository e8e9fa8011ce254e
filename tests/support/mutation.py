"""Seeded damage to good inputs. MADANG_TEST_FUZZ multiplies the number of tries."""

import json
import os
import random

_BYTES = [
    b"\0",
    b"\xff",
    b"\n",
    b"\r",
    b'"',
    b"\\",
    b"[" * 3000,
    b"{",
    b"../",
    b"\xed\xa0\x80",
    b"9" * 5000,
    b"=",
    b"-",
]
_VALUES = [None, True, -1, 0, 1.5, 2**31, 2**64, 10**400, float("nan"), float("inf"), "", "x" * 5000, "\ud800", "\0"]
_VALUES += ["<b>", "../..", "-1", "1e9", "٣", [], [[]], [None], {}, {"": {}}]


def tries(count, seed):
    dice = random.Random(seed)
    return (dice for _ in range(count * int(os.environ.get("MADANG_TEST_FUZZ", 1))))


def damaged(data, dice):
    data = bytearray(data)
    for _ in range(dice.choice((1, 1, 2, 5))):
        at, size = dice.randrange(len(data) + 1), dice.choice((1, 1, 2, 4, 30))
        other = dice.randrange(len(data) + 1)
        new = dice.choice((b"", dice.randbytes(size), b"\xff" * size, dice.choice(_BYTES), data[other : other + size]))
        data[at : at + dice.choice((0, size, len(new)))] = new
    return bytes(data)


def reshaped(value, dice):
    """JSON data with one value changed, dropped or doubled, so that it still parses and gets further in."""
    top = [json.loads(json.dumps(value))]
    holder, key = top, 0
    while isinstance(inner := holder[key], dict | list) and inner and (holder is top or dice.random() < 0.85):
        holder, key = inner, dice.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    change = dice.random()
    if change < 0.15 and holder is not top:
        del holder[key]
    elif change < 0.25 and isinstance(holder, list):
        holder.append(holder[key])
    else:
        holder[key] = dice.choice(_VALUES)
    return top[0]
