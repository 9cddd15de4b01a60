import json
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import READER, shelf

import econreason
from econreason.errors import UsageError
from econreason.models.generators import load_generator
from econreason.settings import Settings

CHAT = [{"role": "user", "content": "What is the capital of France?"}]
KEY = "sk-private-1234"


@pytest.fixture(scope="module")
def server():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        READER,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with subprocess.Popen(
        [*command, "--dtype", "float32"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            for _ in range(360):
                assert process.poll() is None, "transformers serve exited"
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_a_local_model_repeats_itself_for_a_seed():
    generate = load_generator(Settings(generator=READER, max_new_tokens=8, temperature=1.5))
    first = generate(CHAT, 2, 5)
    assert len(first) == 2 and first == generate(CHAT, 2, 5) != generate(CHAT, 2, 6)


def test_the_server_and_the_local_model_agree(server):
    options = {"generator": READER, "max_new_tokens": 7, "temperature": 0, "dtype": "float32"}
    served = load_generator(Settings(server=server, **options))(CHAT, 2, 0)
    assert served == load_generator(Settings(**options))(CHAT, 2, 0) and "Paris" in served[0]


def test_rollouts_and_sampled_difficulty_through_the_server(server, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("ECONREASON_API_KEY", KEY)
    reasoning = "6 + 1 = 7. The answer is 7.\n\nLet me check again: 6 + 1 = 7."
    rows = [{"question": "What is 6 + 1?", "reasoning": reasoning, "response": r"\boxed{7}", "answer": 7}, shelf(62)]
    options = {
        "generator": READER,
        "server": server,
        "samples": 1,
        "temperature": 0,
        "max_new_tokens": 24,
        "dtype": "float32",
    }
    run = econreason.curate(rows, tmp_path, outcome="rollout", difficulty="samples", **options)
    easy, hard = run.lines()
    assert easy["status"] == "compressed" and easy["difficulty"] < hard["difficulty"] == 1
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.iterdir()) and KEY not in str(
        capfd.readouterr()
    )


@contextmanager
def faulty(respond, **settings):
    "A server that injects faults: `respond(nth request)` gives its status."
    seen = {"keys": [], "open": 0, "most": 0}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen["keys"].append(self.headers["Authorization"])
            seen["open"] += 1
            seen["most"] = max(seen["most"], seen["open"])
            status = respond(len(seen["keys"]))
            seen["open"] -= 1
            body = (
                {"choices": [{"message": {"content": "ok"}}]} if status == 200 else {"error": f"bad {seen['keys'][-1]}"}
            )
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        try:
            yield (
                load_generator(Settings(generator="m", server=f"http://127.0.0.1:{http.server_port}/v1", **settings)),
                seen,
            )
        finally:
            http.shutdown()


def test_requests_are_retried_and_bounded_and_carry_no_other_providers_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with faulty(lambda nth: time.sleep(0.05) or (503 if nth <= 2 else 200), concurrency=2) as (generate, seen):
        assert generate(CHAT, 6, 0) == ["ok"] * 6
    assert len(seen["keys"]) == 8 and seen["most"] <= 2 and set(seen["keys"]) == {"Bearer none"}


def test_a_refusal_does_not_echo_the_key(monkeypatch):
    monkeypatch.setenv("ECONREASON_API_KEY", KEY)
    with faulty(lambda nth: 401) as (generate, seen), pytest.raises(UsageError, match="401") as error:
        generate(CHAT, 1, 0)
    assert seen["keys"] == [f"Bearer {KEY}"] and KEY not in str(error.value)


def test_a_silent_server_times_out():
    with (
        faulty(lambda nth: time.sleep(1) or 200, timeout=0.1, retries=0) as (generate, _),
        pytest.raises(UsageError, match="Timeout"),
    ):
        generate(CHAT, 1, 0)


def test_reused_work_changes_no_reply():
    from econreason.models.writer import Writer, load_writer

    settings = Settings(generator=READER, max_new_tokens=8, temperature=0, dtype="float32")
    writer, again = load_writer(settings), [*CHAT, {"role": "assistant", "content": "Paris."}, *CHAT]
    chats = [CHAT, CHAT, again, [{"role": "user", "content": "What is the capital of Peru?"}]]
    reused = [writer.write(chat, settings, 0, until=lambda _: False)[0] for chat in chats]
    assert reused == [Writer(writer.host).write(chat, settings, 0)[0] for chat in chats]
    assert reused == [text for text, _ in writer.write_many([writer.prompt(chat) for chat in chats], settings, 0)]


def test_a_server_writes_worlds_and_its_mistakes_go_back_to_it(server, tmp_path):
    options = {"generator": READER, "server": server, "repairs": 1, "max_new_tokens": 8, "progress": False}
    result = econreason.worlds_generate([{"text": "How do I wash a car?"}], tmp_path, count=1, **options)
    assert result["refused"] == {"malformed": 1}
    assert len(json.loads((tmp_path / "attempts.jsonl").read_text())["refusals"]) == 2


def test_a_repaired_domain_and_a_models_tasks_enter_the_library(tmp_path, monkeypatch):
    "No model that runs here writes PDDL unaided, so the faults and their mending are scripted."
    from econreason.models import generators
    from econreason.worlds.classics import GRIPPER, classic
    from econreason.worlds.library import Library
    from econreason.worlds.model import problem_text

    one, two, three = (problem_text((world := classic("gripper", size, 1)).problem, world.domain) for size in (1, 2, 3))
    broken = GRIPPER.replace("(free ?with))\n", "(idle ?with))\n")
    replies, asked = iter(["Setting: A robot.", f"```\n{broken}```", GRIPPER, three, three, two, three, three]), []

    def scripted(settings, chat, *_):
        asked.append(chat[-1]["content"])
        return [next(replies, one)]

    monkeypatch.setattr(generators, "_served", scripted)
    options = {"generator": "any", "server": "http://127.0.0.1:9/v1", "repairs": 1, "progress": False}
    assert econreason.worlds_generate([{"text": "Robots"}], tmp_path, count=1, **options)["repaired"] == 1
    assert "uses idle, which is not declared" in asked[2]
    econreason.worlds_tasks(tmp_path, tasks=1, **options)
    assert "not easier" in asked[5]
    assert [(task.stage, task.proposer) for task in Library(tmp_path).entries()[0].tasks] == [
        ("seed", "model"),
        ("easier", "model"),
    ]
