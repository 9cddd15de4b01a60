import numpy as np
import pytest
import torch
from conftest import READER
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, MistralConfig

from econreason.errors import UsageError
from econreason.models import attention, reader
from econreason.models.reader import Reader

TEXT = "A crate holds 17 rows of 23 jars. 17 * 23 = 391. Let me check: 391 / 23 = 17. So 391 jars, 三百九十一个."


@pytest.fixture(scope="module")
def real():
    return Reader(READER, dtype="float32")


def plain_pass(model, text):
    ids = torch.as_tensor(model.encode(text)[0], device=model.device)
    with torch.inference_mode():
        return (
            torch.nn.functional.cross_entropy(model.model(ids[None]).logits[0, :-1], ids[1:], reduction="none")
            .cpu()
            .numpy()
        )


def test_chunks_give_the_scores_of_one_plain_pass(real, monkeypatch):
    monkeypatch.setattr(reader, "_CHUNK", 16)
    real.forget()
    assert np.allclose(real.read(TEXT).surprisal[1:], plain_pass(real, TEXT), atol=2e-3)


def test_a_shared_prefix_is_computed_once(real):
    other = TEXT.replace("So 391", "Hence 391")
    real.forget()
    real.read(TEXT, [(40, 48)])
    real.read(TEXT)  # Wants scores that the first pass skipped.
    before = real.tokens_read
    reading = real.read(other)
    assert real.tokens_read - before < len(reading.offsets) / 2
    assert np.allclose(reading.surprisal[1:], plain_pass(real, other), atol=2e-3)


def test_a_text_past_the_window_is_scored_to_its_end(real, monkeypatch):
    monkeypatch.setattr(real, "window", 64)
    text = TEXT * 3
    surprisal = real.read(text).surprisal
    assert len(surprisal) > 2 * 64 and np.isfinite(surprisal).all()
    assert np.allclose(surprisal[1:64], plain_pass(real, text)[:63], atol=2e-3)


def test_attention_in_chunks_equals_the_full_maps(real, monkeypatch):
    monkeypatch.setattr(attention, "_CHUNK", 16)
    ids, offsets = real.encode(TEXT)
    paid = attention.span_attention(real, TEXT, [(0, 33), (33, len(TEXT))])
    eager = AutoModelForCausalLM.from_pretrained(READER, dtype=torch.float32, attn_implementation="eager")
    with torch.inference_mode():
        maps = eager(torch.as_tensor(ids)[None], output_attentions=True).attentions
    first = int((offsets[:, 1] <= 33).sum())
    expected = np.mean([maps[layer][0].mean(0)[first:, :first].sum() for layer in (15, 19, 24, 29)])
    assert paid[1, 0] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "config",
    [
        GPT2Config(vocab_size=49152, n_embd=16, n_layer=1, n_head=2, n_positions=128),
        MistralConfig(
            vocab_size=49152,
            hidden_size=16,
            intermediate_size=16,
            num_hidden_layers=1,
            num_attention_heads=2,
            num_key_value_heads=1,
            sliding_window=8,
        ),
    ],
)
def test_other_architectures_and_the_pass_cache(tmp_path, config):
    AutoTokenizer.from_pretrained(READER).save_pretrained(tmp_path)
    other, scores = TEXT.replace("So", "Hence"), []
    for seed in (0, 1):  # New weights under the same name must not find the old passes.
        torch.manual_seed(seed)
        AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
        model = Reader(str(tmp_path), dtype="float32", cache=str(tmp_path / "cache"))
        model.read(TEXT)
        scores.append(model.read(other).surprisal[1:])
        assert np.allclose(scores[-1], plain_pass(model, other), atol=1e-4)
        before = model.tokens_read
        assert np.array_equal(model.read(other).surprisal[1:], scores[-1]) and model.tokens_read == before
    assert not np.allclose(*scores)


def test_a_folder_without_a_model_is_a_clear_error(tmp_path):
    with pytest.raises(UsageError, match="cannot load the model"):
        Reader(str(tmp_path))
