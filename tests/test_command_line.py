"""How options and commands are read, refused and described."""
import re
import shlex

import pytest

from harness.paths import BUILD
from harness.process import run
from harness.scripted import US, Script


@pytest.fixture
def traced(tracer):
    script = Script()
    thread = script.task()
    with thread.inside("main"):
        thread.call("short", 1 * US)
        thread.call("long", 1600 * US)
    script.write(tracer.folder / "my träce")
    return tracer


def command_names(tracer):
    return tracer.output("help", "--names").split()


@pytest.mark.parametrize("line", [
    "replay -d 'my träce' -t 1.5ms -f none",
    "-d 'my träce/' -t1500us replay --output-fields none",
    "--data='my träce' --time-filter=1.5ms -fnone replay",
    "replay -vd 'my träce' -vfnone -N short --no-pager --no-event --color=no --libmcount-path .",
    "--opt-file options replay",
])
def test_spellings_of_one_command(traced, line):
    (traced.folder / "options").write_text("# a comment\n-d 'my träce'\n-f none -N \"short\"\n")
    assert traced.output(*shlex.split(line)) == "main() {\n  long();\n} /* main */\n"


def test_options_may_follow_an_operand_and_end_at_two_dashes(traced):
    assert "(1) long" in traced.output("graph", "main", "-d", "my träce")
    assert "-x matches no call" in traced.run("graph", "-d", "my träce", "--", "-x").refusal()


@pytest.mark.parametrize("line, words", [
    ("replay --colr=no", "did you mean --color?"),
    ("replay -k", "-k (--kernel) is a uftrace option that tracer lacks"),
    ("--watch cpu replay", "--watch is a uftrace option that tracer lacks"),
    ("relpay", "did you mean replay?"),
    ("recv", "recv is a uftrace command that tracer lacks"),
    ("replay --json", "--json is an option of probe, report, dump, not of replay"),
    ("replay -F", "-F needs a value"),
    ("replay --flat=1", "--flat takes no value"),
    ("replay --color=purple", "auto, yes, no"),
    ("replay --column-offset=x", "not a whole number"),
    ("dump --json --csv", "--csv: an earlier option chose otherwise"),
    ("report --avg-self --avg-total", "give only one of them"),
    ("graph -d 'my träce' --task main", "leave out FUNCTION"),
    ("replay extra", "does not expect 'extra'"),
    ("slow", "needs FUNCTION"),
    ("replay -d a -d b", "only report"),
    ("replay -d nowhere", "nowhere"),
    ("replay --opt-file nowhere", "cannot open the option file"),
    ("replay --opt-file itself", "name itself"),
    ("replay --opt-file /dev/zero", "not text"),
    ("replay -d 'my träce' -f colour", "choose from duration"),
    ("report -d 'my träce' -s colour", "choose from total"),
    ("replay '--a\nb'", "--a\\x0ab"),
])
def test_bad_usage_gets_one_line(traced, line, words):
    (traced.folder / "itself").write_text("--opt-file itself")
    assert words in traced.run(*shlex.split(line)).refusal()


def test_every_command_has_help_whose_examples_use_real_options(tracer):
    for name in command_names(tracer):
        text = tracer.output(name, "--help")
        assert text == tracer.output("help", name)
        for common in ("--no-pager", "--no-event", "--libmcount-path", "--color"):
            assert common in text
        examples = re.findall(r"(?m)^  tracer (.*?)(?: [&|>]+ |$)", text.split("Examples:")[1])
        assert examples, name
        for example in examples:
            tracer.output("--help", *shlex.split(example))


def test_version(tracer):
    assert re.fullmatch(r"tracer \d+\.\d+\.\d+\n", tracer.output("--version"))


def test_each_command_has_a_man_page_with_all_its_options(tracer):
    for name in command_names(tracer):
        page = (BUILD / "share" / "man" / "man1" / f"tracer-{name}.1").read_text()
        options = re.findall(r"^ +(?:-., )?(--[\w-]+)", tracer.output("help", name), re.MULTILINE)
        assert options and all(option.replace("-", "\\-") in page for option in options)


@pytest.mark.parametrize("line, offered", [
    ("rep", ["replay", "report"]),
    ("-d x report --avg", ["--avg-total", "--avg-self"]),
    ("replay --demangle f", ["full"]),
])
def test_bash_completion(line, offered):
    script = 'source "$1"; COMP_WORDS=(tracer $2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); ' \
        '_tracer; echo "${COMPREPLY[@]}"'
    file = BUILD / "share" / "bash-completion" / "completions" / "tracer"
    assert run(["bash", "-c", script, "bash", file, line]).checked().stdout.split() == offered
