"""Exports, through TRL's own trainers and the chat templates that TRL ships."""

import json
import math
from pathlib import Path

import pyarrow.parquet
import pytest
import trl
from conftest import EXAMPLES, READER, read_rows, shelf
from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer

import econreason
from econreason.errors import UsageError

SEARCH = "I need the year.\n\nHmm, I need the year. "
SEARCH += "<search>moon</search><information>FETCHED 1969</information> It was 1969.</think>In 1969."
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "get_order",
            "description": "Looks up an order.",
            "parameters": {"type": "object", "properties": {}},
        },
    }
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rows = [shelf(0), {"question": "When?", "output": SEARCH}, read_rows(EXAMPLES)[-1] | {"tools": TOOLS}]
    return econreason.curate(rows, tmp_path_factory.mktemp("run"), progress=False)


def tokenizer_with(template, folder):
    tokenizer = AutoTokenizer.from_pretrained(READER)
    tokenizer.chat_template = (Path(trl.__file__).parent / "chat_templates" / f"{template}.jinja").read_text()
    tokenizer.save_pretrained(folder)
    return tokenizer


def trainer_for(to, run, tokenizer, folder):
    result = econreason.export(run, to, folder)
    kind, config = (trl.SFTTrainer, trl.SFTConfig) if to == "trl-sft" else (trl.DPOTrainer, trl.DPOConfig)
    options = {
        "max_steps": 1,
        "per_device_train_batch_size": 1,
        "use_cpu": True,
        "bf16": False,
        "activation_checkpointing": False,
    }
    arguments = config(folder / "out", report_to=[], save_strategy="no", **options, **result["trainer"])
    dataset = load_dataset("json", data_files=result["file"], split="train", cache_dir=folder / "cache")
    # The real model's first layer: enough to take a real step, quickly.
    model, reference = (
        AutoModelForCausalLM.from_pretrained(READER, dtype="float32", num_hidden_layers=1) for _ in range(2)
    )
    extra = {"ref_model": reference} if to == "trl-dpo" else {}
    return kind(model, args=arguments, train_dataset=dataset, processing_class=tokenizer, **extra), result


def in_loss(trainer, tokenizer):
    return [tokenizer.decode([label for label in row["labels"] if label != -100]) for row in trainer.train_dataset]


@pytest.mark.parametrize("template", ["smollm2", "deepseek_r1_distill", "qwen3", "llama3_1", "gptoss", "gemma"])
def test_sft_learns_the_reasoning_and_no_observation(run, tmp_path, template):
    tokenizer = tokenizer_with(template, tmp_path)
    trainer, result = trainer_for("trl-sft", run, tokenizer, tmp_path)
    learned = in_loss(trainer, tokenizer)
    assert (result["rows"], len(learned), result["left_out"]) == (3, 6, {})
    wanted = ["11 * 14 = 154", "<search>moon", "It was 1969", "look up the order", "12 * 7.5 = 90", "too late."]
    assert all(part in text for part, text in zip(wanted, learned, strict=True))
    assert not any(part in text for text in learned for part in ("FETCHED", "kg_per_box", "Let me check: 154"))
    assert "5831" in learned[3] and "kg_per_box" in tokenizer.decode(trainer.train_dataset[4]["input_ids"])
    assert all(text.rstrip().endswith((tokenizer.eos_token, "<end_of_turn>")) for text in learned)
    assert 0 < trainer.train().training_loss < math.inf


@pytest.mark.parametrize("template", ["smollm2", "deepseek_r1_distill"])
def test_dpo_pairs_differ_in_the_reasoning(run, tmp_path, template):
    tokenizer = tokenizer_with(template, tmp_path)
    trainer, _ = trainer_for("trl-dpo", run, tokenizer, tmp_path)
    assert all(len(row["chosen_ids"]) < len(row["rejected_ids"]) for row in trainer.train_dataset)
    chosen, rejected = (tokenizer.decode(trainer.train_dataset[0][side]) for side in ("chosen_ids", "rejected_ids"))
    assert "11 * 14" in chosen and "Let me check" in rejected and "Let me check" not in chosen
    assert trainer.train().training_loss == pytest.approx(math.log(2), abs=0.01)


@pytest.mark.parametrize(("template", "form"), [("qwen3", "messages"), ("deepseek_r1_distill", "rendered text")])
def test_messages_are_written_where_the_template_keeps_their_reasoning(tmp_path, template, form):
    tokenizer = tokenizer_with(template, tmp_path / "tokenizer")
    run = econreason.curate([shelf(0)], tmp_path / "run", progress=False)
    trainer, result = trainer_for("trl-sft", run, tokenizer, tmp_path / "tokenizer")
    assert result["form"] == form and "11 * 14 = 154" in in_loss(trainer, tokenizer)[0]


def test_a_row_past_the_length_limit_is_left_out_not_cut(run):
    result = econreason.export(run, "trl-sft", READER, max_length=200)
    assert result["left_out"] == {"it is longer than 200 tokens": [2]} and result["trainer"]["max_length"] <= 200
    with pytest.raises(UsageError, match="no row can be exported: it is longer than 5 tokens"):
        econreason.export(run, "trl-sft", READER, max_length=5)


def test_prompts_for_grpo_and_verl(run):
    prompt = [{"role": "user", "content": shelf(0)["question"]}]
    assert read_rows(Path(econreason.export(run, "trl-grpo", READER)["file"]))[0] == {
        "prompt": prompt,
        "solution": "154",
    }
    result = econreason.export(run, "verl", READER)
    assert result["left_out"] == {"it has no gold answer for the reward": [1, 2]}
    assert pyarrow.parquet.read_table(result["file"]).to_pylist() == [
        {
            "data_source": "econreason",
            "prompt": prompt,
            "ability": "reasoning",
            "reward_model": {"style": "rule", "ground_truth": "154"},
            "extra_info": {"split": "train", "index": 0, "question": prompt[0]["content"]},
        }
    ]


def test_llama_factory_gets_alternating_turns_and_its_registry_entry(run):
    file = Path(econreason.export(run, "llama-factory", READER)["file"])
    entry = json.loads(file.with_name("dataset_info.json").read_text())["econreason"]
    agent = read_rows(file)[2]
    assert entry["file_name"] == file.name and set(entry["columns"].values()) == set(agent)
    assert [turn["from"] for turn in agent["conversations"]] == [
        "human",
        "gpt",
        "observation",
        "gpt",
        "observation",
        "gpt",
    ]
    assert "12 * 7.5 = 90" in agent["conversations"][3]["value"] and json.loads(agent["tools"]) == [
        TOOLS[0]["function"]
    ]


@pytest.mark.parametrize("name", ["train.jsonl", ".env"])
def test_an_export_refuses_a_folder_with_other_files_before_any_work(run, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match="not an econreason export"):
        econreason.export(run, "trl-sft", str(tmp_path / "no tokenizer"), out=tmp_path)
