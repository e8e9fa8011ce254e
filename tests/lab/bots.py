"""Small bots, as their authors would write them."""

from tests.support.commands import write


def threshold_bot(path, threshold, first="pass"):
    """`first` is a statement to run at the start of each turn."""
    source = f"""
        import os, sys, time
        import madang
        from madang_house.no_thanks.basic import added_points

        def play(turn):
            table = turn.no_thanks
            {first}
            cost = added_points(table.card, table.players[turn.seat].cards[:]) - table.chips_on_card
            return "take" if cost <= {threshold} else "pass", f"costs {{cost}}"

        madang.run(play)
    """
    return write(path, source)


def spy_bot(path):
    """Plays the last legal action, and keeps its input in a file named after its process."""
    source = """
        import json, os, sys

        with open(f"{os.getpid()}.seen", "w", buffering=1) as seen:
            for line in sys.stdin:
                seen.write(line)
                if turn := json.loads(line).get("turn"):
                    print(json.dumps({"turn_id": turn["turn_id"], "action": turn["legal_actions"][-1]}), flush=True)
    """
    return write(path, source)
