"""How often the strongest bot wins a cup: the table in docs/cups.md. Run: python -m tests.bench.cups [CUPS]"""

import sys

from tests.support.cup_simulation import FORMATS, LENGTHS, strongest_wins


def main(cups=500):
    for name, (size, double) in FORMATS.items():
        shares = (strongest_wins(size, double, matches, int(cups)) for matches in LENGTHS)
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
