import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from madang import archive
from madang.errors import MadangError, UsageError
from madang_arena.languages import OFFLINE_ENV
from madang_arena.programs import OUTPUT, Recipe, commands, detect, load, repair
from tests.support.folders import write_folder, write_zip
from tests.support.toolchains import require

HELLO = "안녕, 마당"
long = pytest.mark.long

SINGLE_FILES = {
    "python": ("bot.py", f'# 설명\nprint("{HELLO}")\n'),
    "javascript": ("bot.js", f'// 설명\nconsole.log("{HELLO}");\n'),
    "script": ("bot.sh", f'#!/bin/sh\n# 설명\necho "{HELLO}"\n'),
    "c": ("bot.c", f'#include <stdio.h>\nint main(void) {{ puts("{HELLO}"); }}\n'),
    "cpp": ("bot.cpp", f'#include <cstdio>\nint main() {{ std::puts("{HELLO}"); }}\n'),
    "go": ("bot.go", f'package main\nimport "os"\nfunc main() {{ os.Stdout.WriteString("{HELLO}") }}\n'),
    "rust": ("bot.rs", f'fn main() {{ println!("{HELLO}"); }}\n'),
    "java": ("Bot.java", f'class Main {{ public static void main(String[] a) {{ System.out.print("{HELLO}"); }} }}'),
}

READ_C = '#include <stdio.h>\n#include "word.h"\nint main() { printf("%s", word()); }\n'
WORD_C = {"word.h": "const char *word();\n", "word.cpp": 'const char *word() { return "right"; }\n'}
PROJECTS = {
    "python package": ("python", {"main.py": "import bot.say", "bot/say.py": "print('right')", "train.py": "input()"}),
    "python launcher": ("python", {"main.py": "import bot", "bot.py": "import sys; sys.stdin; print('right')"}),
    "python data": ("python", {"a.py": "print(open('w.txt').read())", "w.txt": "right"}),
    "package.json": (
        "javascript",
        {
            "package.json": '{"main": "lib/go.js"}',
            "madang.toml": 'keep = ["node_modules"]',
            "lib/go.js": "console.log(require('word'))",
            "node_modules/word/index.js": "module.exports = 'right'",
        },
    ),
    "c++ sources": ("cpp", {"bot.cpp": READ_C, "tuner.cpp": "int main() {}", "plot.py": "input()", **WORD_C}),
    "custom build": (
        "cpp",
        {"madang.toml": "build = 'mkdir o && g++ *.cpp -o o/b'\nrun = '.\\o\\b'", "x.cpp": READ_C, **WORD_C},
    ),
    "scripts": ("script", {"run.sh": "./say.sh\r\n", "say.sh": "#!/bin/sh\r\npython3 -c 'print(\"right\")'\r\n"}),
}
SLOW_PROJECTS = {
    "cmake": (
        "cmake",
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(b CXX)\n"
            "add_executable(${PROJECT_NAME} x.cpp word.cpp)",
            "x.cpp": READ_C,
            **WORD_C,
        },
    ),
    "go vendored": (
        "go",
        {
            "go.mod": "module b\ngo 1.19\nrequire example.test/word v1.0.0\n",
            "cmd/b/b.go": 'package main\nimport ("os"; "example.test/word")\nfunc main() { os.Stdout.Write(word.W) }',
            "vendor/modules.txt": "# example.test/word v1.0.0\n## explicit\nexample.test/word\n",
            "vendor/example.test/word/w.go": 'package word\nvar W = []byte("right")\n',
        },
    ),
    "cargo vendored": (
        "rust",
        {
            "Cargo.toml": '[package]\nname = "my-b"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nword = "1"',
            "src/main.rs": 'fn main() { print!("{}", word::W); }',
            "vendor/word/Cargo.toml": '[package]\nname = "word"\nversion = "1.0.0"',
            "vendor/word/.cargo-checksum.json": '{"files": {}}',
            "vendor/word/src/lib.rs": "mod target; pub use target::W;",
            "vendor/word/src/target/mod.rs": 'pub const W: &str = "right";',
        },
    ),
    "maven layout": (
        "java",
        {
            "pom.xml": "<project/>",
            "src/main/java/a/b/Go.java": "package a.b; public class Go { static class In {} public static void"
            ' main(String[] x) throws Exception { Go.class.getResourceAsStream("/w").transferTo(System.out); } }',
            "src/main/resources/w": "right",
            "src/test/java/GoTest.java": "import org.junit.Test; class GoTest {}",
        },
    ),
}


def output(argv, cwd, env):
    bare = {**os.environ, "LC_ALL": "C", "LANG": "C", "PYTHONCOERCECLOCALE": "0", **env}
    done = subprocess.run(argv, cwd=cwd, env=bare, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode().strip()


def run_here(bot):
    program = load(str(bot), print)
    return output(program.argv, program.cwd, program.env)


def run_as_uploaded(bot, scratch):
    """The server's steps, with the folder moved between build and run."""
    archive.pack(bot, scratch / "upload.zip")
    archive.unpack(scratch / "upload.zip", build := scratch / "build")
    repair(build)
    recipe = Recipe.from_json(detect(build).to_json())
    (build / OUTPUT).mkdir()
    for step in recipe.build:
        output(commands.resolve(step, build), build, {**recipe.env, **OFFLINE_ENV})
    moved = build.rename(scratch / "moved")
    return output(commands.resolve(recipe.run, moved), moved, recipe.env)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
@pytest.mark.parametrize(
    "language", [pytest.param(name, marks=long) if name in ("go", "rust", "java") else name for name in SINGLE_FILES]
)
def test_a_file_from_a_windows_editor_prints_the_same_here_and_on_the_server(language, encoding, tmp_path):
    require(language)
    name, text = SINGLE_FILES[language]
    saved = text.replace("\n", "\r\n").encode(encoding)
    folder = write_folder(tmp_path / "내 봇", {name: saved})
    assert run_here(folder / name) == HELLO
    assert run_as_uploaded(folder, tmp_path) == HELLO
    assert [(path.name, path.read_bytes()) for path in folder.iterdir()] == [(name, saved)]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Größe für café"),
        ("cp932", "カードを取ります"),
        ("cp1251", "Беру эту карту"),
        ("gbk", "我们拿这张牌吧"),
        ("cp950", "我們拿這張牌吧"),
        ("cp1250", "zażółć gęślą jaźń"),
        ("cp1253", "παίρνω την κάρτα"),
    ],
)
def test_other_code_pages(encoding, text, tmp_path):
    long_source = "x = 1  # Much plain code must not outweigh a few words.\n" * 300 + f"print('{text}')"
    assert run_here(write_folder(tmp_path / "long", {"bot.py": long_source.encode(encoding)})) == text
    assert run_here(write_folder(tmp_path, {"bot.py": f"print('{text}')".encode(encoding)})) == text


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_a_declared_encoding_stays_true(encoding, tmp_path):
    assert run_here(write_folder(tmp_path, {"bot.py": f"# coding: cp949\nprint('{HELLO}')".encode(encoding)})) == HELLO


@pytest.mark.parametrize("name", [*PROJECTS, *(pytest.param(name, marks=long) for name in SLOW_PROJECTS)])
def test_projects(name, tmp_path):
    need, files = (PROJECTS | SLOW_PROJECTS)[name]
    require(need)
    folder = write_folder(tmp_path / "bot", files)
    assert run_here(folder) == "right"
    assert run_as_uploaded(folder, tmp_path) == "right"


def test_a_zip_with_a_top_folder_litter_and_a_script_without_its_run_bit(tmp_path):
    files = {
        "봇\\play": "#!/bin/sh\r\ncat data/w\r\n",
        "봇\\data\\w": "right",
        "__MACOSX/봇/._play": "",
        ".DS_Store": "",
    }
    assert run_here(write_zip(tmp_path / "bot.zip", files)) == "right"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a Linux binary")
def test_a_ready_binary_without_its_run_bit(tmp_path):
    shutil.copyfile("/bin/pwd", write_folder(tmp_path / "bot", {"notes.txt": ""}) / "mybot")
    assert run_here(tmp_path / "bot" / "mybot") == str(tmp_path / "bot")
    assert run_as_uploaded(tmp_path / "bot", tmp_path) == str(tmp_path / "moved")


def test_a_mended_file_finds_its_modules_and_data(tmp_path):
    main = "import helper, pathlib\nprint(helper.W, (pathlib.Path(__file__).parent / 'w').read_text())"
    write_folder(tmp_path, {"bot.py": main, "helper.py": "W = 'a'".encode("utf-16"), "w": "b"})
    assert run_here(tmp_path / "bot.py") == "a b"


def test_python_source_runs_in_place_and_stays_buffered(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    bot = write_folder(tmp_path, {"bot.py": "import sys; print(sys.stdout.write_through)"}) / "bot.py"
    program = pickle.loads(pickle.dumps(load(str(bot), print)))
    assert (program.name, program.cwd, program.python_entry) == ("bot", tmp_path, bot)
    assert run_here(bot) == "False"


def test_a_build_is_reused_until_a_source_changes(tmp_path):
    require("cpp")
    folder = write_folder(tmp_path, {"bot.cpp": READ_C, **WORD_C})
    assert run_here(folder / "bot.cpp") == "right"
    load(str(folder / "bot.cpp"), pytest.fail)
    (folder / "word.cpp").write_text(WORD_C["word.cpp"].replace("right", "new"))
    assert run_here(folder / "bot.cpp") == "new"


def test_a_compiled_bot_reads_its_own_folder_and_the_cache_keeps_no_weights(tmp_path):
    require("c")
    source = '#include <stdio.h>\nint main() { putchar(getc(fopen("weights", "r"))); }'
    assert run_here(write_folder(tmp_path, {"bot.c": source, "weights": "w"})) == "w"
    assert not list(Path(load(str(tmp_path), print).argv[0]).parents[1].rglob("weights"))


def test_compiler_errors_are_shown_every_time(tmp_path):
    require("c")
    write_folder(tmp_path, {"bot.c": "int main() { return oops; }"})
    for _ in range(2):
        said = []
        with pytest.raises(MadangError, match="does not build: gcc failed"):
            load(str(tmp_path), said.append)
        assert "bot.c:1" in said[-1]
        assert "oops" in said[-1]


@pytest.mark.parametrize(
    "command",
    ["python3 'my bots/b.py' --fast", 'python "my bots\\b.py" --fast', "'my bots/b.py' --fast"],
)
def test_commands_run_with_no_python_on_the_path(command, tmp_path, monkeypatch):
    write_folder(tmp_path, {"my bots/b.py": "import sys; print(sys.argv[1:])".encode("utf-16")})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert run_here(command) == "['--fast']"


@pytest.mark.parametrize("text", [".\\my bots\\b.py", '"my bots/b.py"', "my bots\\", "cd 'my bots' && python b.py"])
def test_ways_to_write_a_bot(text, tmp_path, monkeypatch):
    monkeypatch.chdir(write_folder(tmp_path, {"my bots/b.py": "print('right')"}))
    assert run_here(text) == "right"


@pytest.mark.parametrize(
    "words",
    [["C:\\Program Files\\node.exe", "bots\\b.js", "--name=it's"], ["a", "", 'say "hi"', "C:\\my dir\\", "\\\\srv\\x"]],
)
def test_windows_commands_split_as_windows_joins_them(words):
    assert list(commands.split(subprocess.list2cmdline(words), windows=True)) == words


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bots/gredy.py", "Did you mean 'bots/greedy.py'"),
        ("bot/greedy.py", "Did you mean 'bots/greedy.py'"),
        ("python bots/gredy.py", "Did you mean 'bots/greedy.py'"),
        ("bots/my greedy.py", "Did you mean 'bots/greedy.py'"),
        ("basic", "Did you mean 'house:basic'"),
        ("rubyy bots/greedy.py", "needs 'rubyy', which is not on the PATH"),
        ("node 'bot.js", "never closed"),
        ("notes.txt", "Cannot tell how to run"),
        ("x" * 5000, "There is no file"),
        (" ", "A bot is a file"),
    ],
)
def test_a_wrong_bot_gets_one_line(text, message, tmp_path, monkeypatch):
    monkeypatch.chdir(write_folder(tmp_path, {"bots/greedy.py": "", "notes.txt": ""}))
    with pytest.raises(UsageError, match=message) as caught:
        load(text, print)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "print('right')", "b.py": "print('wrong')"},
        {"a.c": '#include <stdio.h>\nint main() { puts("right"); }', "b.c": "int main() {}"},
    ],
)
def test_an_unclear_folder_is_told_a_manifest_that_works(files, tmp_path):
    require("c")
    with pytest.raises(UsageError, match=r"madang\.toml") as caught:
        detect(write_folder(tmp_path, files))
    (tmp_path / "madang.toml").write_text(str(caught.value).partition(": ")[2].replace(" and ", "\n"))
    assert run_here(tmp_path) == "right"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('rnu = "python bot.py"', "Did you mean 'run'"),
        ("run = python bot.py", "not valid TOML"),
        ('run = "python src\\main.py"', "Write paths with /"),
        ('run = "python .\\bot.py"', "Write paths with /"),
        ("run = \u201cpython bot.py\u201d", "straight quotes"),
        ("run = 3", "write run like this"),
        ("run = []", "write run like this"),
        ('run = "python bto.py"', "Did you mean 'bot.py'"),
        ('run = "./missing"', "There is no './missing'"),
        ("run = " + "[" * 5000, "nested too deeply"),
        ("#" * 70_000, "over 64 KiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_manifest_gets_one_line(text, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        load(str(write_folder(tmp_path, {"bot.py": "", "madang.toml": text})), print)


@pytest.mark.parametrize(
    "run", ["python b.py 'x y'", ["py", "-3", "b.py", "x y"], "b.py 'x y'", "python3 ./b.py x\\ y"]
)
def test_a_manifest_overrides_detection(run, tmp_path):
    files = {"bot.py": "", "b.py": "import sys; print(sys.argv[1])", "madang.toml": f"run = {json.dumps(run)}"}
    assert run_here(write_folder(tmp_path, files)) == "x y"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
def test_a_manifest_as_notepad_saves_it(encoding, tmp_path):
    text = '# 내 봇\r\nRun = "python src\\\\b.py"\r\n'.encode(encoding)
    assert run_here(write_folder(tmp_path, {"bot.py": "", "src/b.py": "print(1)", "Madang.toml.txt": text})) == "1"


def test_a_manifest_pasted_from_a_web_page(tmp_path):
    files = {"bot.py": "", "b.py": "print(1)", "madang.toml": 'run\xa0=\xa0"python\xa0b.py"'}
    assert run_here(write_folder(tmp_path, files)) == "1"
