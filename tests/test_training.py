"""`train`, the probe and the economy reward. The model is the lab's, so that a step takes no time."""

import json
import shutil

import pytest
import torch
from conftest import ROOT, cli
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

import econreason
from econreason.errors import UsageError
from econreason.evolution.lab import lab_rows, unlabelled
from econreason.evolution.reward import economy_reward, economy_score, verl_reward
from econreason.models.probe import load_probe
from econreason.models.reader import Reader

QUICK = {"max_steps": 3, "per_device_train_batch_size": 8, "learning_rate": 1e-2, "disable_tqdm": True}
ASK = "12<10 13<12 From 10 to 13?\n\n"


@pytest.fixture(scope="module", params=[False, True], ids=["untied", "tied"])
def veiled(request, pupil, tmp_path_factory):
    "A model that has been taught to write <latent>."
    folder = tmp_path_factory.mktemp("veiled")
    model = AutoModelForCausalLM.from_pretrained(pupil)
    if request.param:
        model.config.tie_word_embeddings, model.lm_head.weight = True, model.model.embed_tokens.weight
    model.save_pretrained(folder / "base")
    AutoTokenizer.from_pretrained(pupil).save_pretrained(folder / "base")
    rows = [{"prompt": ASK, "completion": "<latent> 12<10. Answer: 10 12"}] * 8
    econreason.train(rows, folder / "base", folder / "model", trainer=QUICK | {"max_steps": 15})
    return folder / "model"


def embeddings(folder):
    return load_file(folder / "model.safetensors")["model.embed_tokens.weight"]


@pytest.mark.parametrize("lora", [0, 4])
@pytest.mark.parametrize("method", ["sft", "dpo", "grpo"])
def test_the_latent_token_learns(veiled, tmp_path, method, lora):
    rows = {
        "sft": {"prompt": ASK, "completion": "<latent> Answer: 10 13"},
        "dpo": {"prompt": ASK, "chosen": "<latent> Answer: 10 12", "rejected": "Check. Answer: 10 12"},
        "grpo": {"prompt": f"{ASK}<latent>", "solution": "10 12"},
    }
    options = QUICK | ({"num_generations": 4, "temperature": 3.0} if method == "grpo" else {})

    def longer(completions, **_):
        return [float(len(each)) for each in completions]

    econreason.train(
        [rows[method]] * 8, veiled, tmp_path, method=method, lora=lora, trainer=options, reward=longer, max_new_tokens=6
    )
    (token,) = AutoTokenizer.from_pretrained(tmp_path)("<latent>")["input_ids"]
    moved = (embeddings(tmp_path) - embeddings(veiled)).abs().sum(1) > 0
    assert moved[token] and (moved.sum() == 1) == bool(lora)
    before, after = (AutoModelForCausalLM.from_pretrained(each).lm_head.weight[token] for each in (veiled, tmp_path))
    assert not torch.equal(before, after)


def test_dpo_adds_the_token_to_its_reference_too(pupil, tmp_path):
    rows = [{"prompt": ASK, "chosen": "<latent> Answer: 10 12", "rejected": "Check. Answer: 10 12"}] * 8
    econreason.train(rows, pupil, tmp_path, method="dpo", trainer=QUICK)
    assert len(embeddings(tmp_path)) == len(embeddings(pupil)) + 1


def test_two_processes_train_one_model(pupil, tmp_path):
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in unlabelled(lab_rows("two", 32, 0))))
    options = ["--trainer", "num_train_epochs=1", "--trainer", "learning_rate=1e-2", "--workers", 2, "--lora", 2]
    done = cli("train", tmp_path / "rows.jsonl", "--model", pupil, "--out", tmp_path / "model", *options)
    assert "after 2 steps on 32 examples" in done.stdout, done.stderr
    before, after = (
        AutoModelForCausalLM.from_pretrained(each).model.layers[0].mlp.up_proj.weight
        for each in (pupil, tmp_path / "model")
    )
    assert not torch.equal(before, after)


@pytest.mark.parametrize("method", ["sft", "dpo", "grpo"])
def test_a_run_folder_feeds_every_method(pupil, tmp_path, method):
    run = econreason.curate(unlabelled(lab_rows("run", 8, 0)), tmp_path / "run", reader=str(pupil), progress=False)
    result = econreason.train(run, pupil, tmp_path / "model", method=method, trainer=QUICK, max_new_tokens=8)
    assert result["log"][-1]["step"] == 3 and result["examples"] + sum(result["left_out"].values()) == 8


def test_training_refuses_what_it_would_spoil(pupil, tmp_path):
    rows = [{"prompt": ASK, "completion": "Check. " * 300}]
    with pytest.raises(UsageError, match="the model sees 512"):
        econreason.train(rows, pupil, tmp_path)
    with pytest.raises(UsageError, match="holds the model to start from"):
        econreason.train(rows, pupil, pupil)
    with pytest.raises(UsageError, match="learnin_rate"):
        econreason.train(rows, pupil, tmp_path, trainer={"learnin_rate": 1})


PROBLEM = "A shelf has 6 rows of 14 jars, and 9 are sold. How many are left?"
STEPS = ["There are 6 * 14 = 84 jars.", "Then 84 - 9 = 75 are left."]
CHECKS = ["Let me check: 84 / 6 = 14.", "And 75 + 9 = 84.", "Yes, that is right."] * 9


def score(reasoning, response=r"\boxed{75}", closing="</think>"):
    return economy_score(PROBLEM, f"<think>{reasoning}{closing}{response}", "75")


def test_nothing_outscores_a_complete_derivation():
    lean, wordy = score(" ".join(STEPS)), score(" ".join(STEPS + CHECKS))
    run_on = ", ".join(text.rstrip(".") for text in STEPS + CHECKS)
    cheats = [
        score(""),
        score("It is 75."),
        score(run_on),
        score(" ".join(STEPS), r"\boxed{76}"),
        score(" ".join(STEPS), closing=" "),
    ]
    assert lean > wordy > max(cheats) and cheats[-2:] == [0, 0]
    assert score(STEPS[1]) < wordy
    assert lean > score(", ".join(text.rstrip(".") for text in STEPS + CHECKS[:3]))


def test_trl_and_verl_get_the_same_reward():
    reasoning = " ".join(STEPS)
    apart = [{"role": "assistant", "reasoning_content": reasoning, "content": r"\boxed{75}"}]
    inline = rf"{reasoning}</think>\boxed{{75}}"
    assert (
        economy_reward([PROBLEM] * 2, [apart, inline], [75, "75"])
        == [verl_reward("any", inline, "75", {"question": PROBLEM})] * 2
    )


def test_a_probe_is_tied_to_its_reader(pupil, tmp_path):
    rows = unlabelled(lab_rows("probe", 40, 0))
    errors = econreason.probe(rows, tmp_path / "probe", reader=str(pupil))["errors"]
    assert errors["probe"] < errors["mean state"]
    with pytest.raises(UsageError, match="other weights"):
        econreason.curate(rows, tmp_path / "run", probe=tmp_path / "probe", progress=False)
    with pytest.raises(UsageError, match="needs a probe"):
        econreason.curate(rows, tmp_path / "run", compressor="delete,latent", progress=False)


def test_latent_steps_reach_the_rows_and_the_exports(tmp_path):
    shutil.copytree(ROOT / "tests" / "stored" / "probe-1", tmp_path / "stored")
    reader, probe = str(tmp_path / "stored" / "reader"), tmp_path / "stored" / "probe"
    assert load_probe(probe, Reader(reader))(torch.zeros(64)).shape == (64,)
    rows, options = unlabelled(lab_rows("x", 80, 0)), {"reader": reader, "probe": probe, "progress": False}
    plain = econreason.curate(rows, tmp_path / "plain", **options)
    run = econreason.curate(rows, tmp_path / "run", compressor="merge,delete,latent", **options)
    counts = [sum("latent" in step for step in line["steps"]) for line in run.lines()]
    assert any(counts) and counts == [row["reasoning"].count("<latent>") for row in run.rows()]
    assert all(
        step["replaceable"] and step["label"] == "causal"
        for line in run.lines()
        for step in line["steps"]
        if "latent" in step
    )
    assert plain.summary["economy"]["after"] < run.summary["economy"]["after"] and "<latent>" not in str(
        list(plain.rows())
    )
    pairs = (
        (tmp_path / "run" / "export" / "trl-dpo" / "train.jsonl").read_text()
        if econreason.export(run, "trl-dpo", reader)
        else ""
    )
    found = [json.loads(line) for line in pairs.splitlines()]
    assert any("<latent>" in str(each["chosen"]) for each in found) and not any(
        "<latent>" in str(each["rejected"]) for each in found
    )


def test_a_route_keeps_exactly_its_lookups(tmp_path):
    rows = lab_rows("route", 40, 0)
    run = econreason.curate(
        unlabelled(rows),
        tmp_path,
        reader=str(ROOT / "tests" / "stored" / "probe-1" / "reader"),
        threshold=1,
        beta=0,
        progress=False,
    )
    truth = [" ".join(each["text"] for each in row["labels"] if each["label"] == "causal") for row in rows]
    assert [row["reasoning"].strip() for row in run.rows()] == truth
