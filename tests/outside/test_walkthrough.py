"""The calls in the README, and those that the demo prints, pasted into a shell."""

import json
import re
import subprocess
from pathlib import Path


def paste(commands):
    return subprocess.run(["bash", "-ec", commands], capture_output=True, text=True, check=True).stdout


def shape(text):
    """The last digits, and so the order of close items, depend on the processor."""
    return re.sub(r"Generated [A-Za-z]+|[0-9a-f]{8}-[0-9a-f-]{27}|-?\d+(\.\d+)?", "#", text).split()


def test_the_readme_and_the_demo_say_what_happens(recuse, program):
    program("curl"), program("jq")
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    (session,) = re.findall(r"```console\n(.*?)```", readme, re.DOTALL)
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:[^$].*\n)*)", session, re.MULTILINE)
    with recuse.serving("demo") as server:
        script = "\necho ---\n".join(command for command, _ in steps).replace("localhost:8080", server.url)
        # On a busy machine the fit may take longer than the README waits.
        outputs = paste(script.replace("wait=120", "wait=900")).split("---\n")
        assert [shape(output) for output in outputs] == [shape(shown) for _, shown in steps]
        before, erased, _, after = (output.splitlines()[-1] for output in outputs)
        auc = dict(re.findall(r'stage="(\w+)"} (\S+)', outputs[2]))
        assert float(auc["before"]) > 0.75 and float(auc["after"]) < 0.72
        assert before == after != erased

        printed = []
        while len(printed) < 5:
            line = server.process.stdout.readline()
            printed += [line] if "curl" in line or not line else []
        before, erased, after = map(json.loads, paste("".join(printed)).replace("\n\n", "\n").splitlines())
        assert before == after and erased["erased"][0]["attribute"] == "gender"


def test_going_live_ends_in_a_home_page_with_gender_erased(recuse, program, real_data):
    program("curl"), program("jq")
    Path("ml-100k").symlink_to(real_data / "ml-100k")
    page = (Path(__file__).parents[2] / "docs/going-live.md").read_text()
    training, *calls = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    paste(training)
    with recuse.serving(key="secret") as server:
        sell_out = """call $FEED PUT items/new -d '{"properties": {"in_stock": false}}'; page\n"""
        script = "set -o pipefail; RECUSE_ADMIN_KEY=secret\n" + "".join(calls) + sell_out
        said = paste(script.replace("localhost:8080", server.url))
        audit = server.call("GET", "modules/1")["audit"]
    assert audit["attack_auc_before"] > 0.7 and audit["verdict"] == "reduced"
    before, after, sold_out = map(json.loads, re.findall(r'{"rows".*', said))
    assert [before["erased"], after["erased"]] == [[], ["gender"]]
    for page in before, after:
        titles = [title for row in page["rows"] for title in row]
        assert len(page["rows"]) == 4 and len(titles) == len(set(titles)) == 16
        assert any("A new film" in row for row in page["rows"][:3])
    assert all(len(row) == 4 and "A new film" not in row for row in sold_out["rows"])
    assert re.search(r'"Too few people.*"\n"active"\n"adopted"', said)
