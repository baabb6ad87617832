"""The installed man page and completions, against what --help says."""

import re
import shlex

import pytest

from tests.support.command import pythia, run

BASH = """
. /usr/share/bash-completion/bash_completion; . "$0"
COMP_LINE=$1 COMP_POINT=${#1}; read -ra COMP_WORDS <<<"$1"
[[ $1 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_pythia; printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture(scope="module")
def options():
    """{command: its long options}"""
    commands = re.findall(r"(?m)^  (\w+) ", pythia("--help").stdout)
    assert "forecast" in commands
    return {
        name: set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", pythia(name, "--help").stdout))
        - {"--help"}
        for name in commands
    }


@pytest.fixture(params=["bash", "fish"])
def complete(request, prefix, tmp_path):
    """What a shell offers at the end of a line, in a folder with one file and one folder."""
    home = tmp_path / "home"
    (home / "folder").mkdir(parents=True)
    (home / "file.csv").touch()

    def offers(line):
        if request.param == "bash":
            words = ["bash", "-c", BASH, prefix / "share/bash-completion/completions/pythia", line]
        else:
            script = prefix / "share/fish/vendor_completions.d/pythia.fish"
            words = [
                "fish",
                "--no-config",
                "-c",
                f"source {script}; complete -C {shlex.quote(line)}",
            ]
        done = run(words, {"HOME": tmp_path}, cwd=home)
        return {offer.rstrip("/") for offer in re.findall(r"(?m)^\S+", done.stdout)}

    return offers


def test_commands_and_options_are_completed(complete, options):
    assert complete("pythia ") - {"--help", "--version"} == set(options)
    for command, expected in options.items():
        assert complete(f"pythia {command} --") - {"--help"} == expected


def test_values_are_completed_by_their_kind(complete):
    assert complete("pythia forecast --gaps ") == {"missing", "zero", "hold"}
    assert complete("pythia forecast --horizon ") == set()
    assert complete("pythia forecast --model f") == {"folder"}
    assert complete("pythia forecast --raw fi") == complete("pythia forecast -o fi") == {"file.csv"}


def test_zsh_is_told_of_every_option(prefix, options):
    stub = "_arguments() { print -rl -- $@ }; words=(pythia $2); . $1"
    for command, expected in options.items():
        done = run(
            ["zsh", "-fc", stub, "zsh", prefix / "share/zsh/site-functions/_pythia", command]
        )
        assert set(re.findall(r"(?m)^\*?(--[\w-]+)=?\[", done.stdout)) - {"--help"} == expected


def test_the_man_page_names_every_option_under_its_command(prefix, options):
    done = run(["mandoc", "-Tascii", "-Werror", prefix / "share/man/man1/pythia.1"])
    assert done.returncode == 0, done.stderr
    parts = re.split(r"(?m)^   pythia (\w+)", re.sub(".\b", "", done.stdout))
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    for command, expected in options.items():
        assert expected <= set(re.findall(r"--[\w-]+", sections[command]))
