import json
import subprocess
import sys


def madang(*arguments, status=0):
    done = subprocess.run([sys.executable, "-m", "madang_cli", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def json_lines(*arguments, status=0):
    return [json.loads(line) for line in madang(*arguments, "--json", status=status).stdout.splitlines()]
