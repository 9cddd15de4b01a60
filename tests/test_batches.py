"""The batched path, on the CPU, and against the CPU where there is a GPU."""

import numpy as np
import pytest
import torch
from conftest import EXAMPLES, READER, shelf
from hypothesis import given
from hypothesis import strategies as st

import econreason
from econreason.models import reader
from econreason.models.batches import in_lockstep, packed
from econreason.models.context import Context

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
TEXT = "A crate holds 17 rows of 23 jars. 17 * 23 = 391. Let me check: 391 / 23 = 17. "


@given(st.lists(st.integers(1, 3000), max_size=40), st.integers(1, 8000))
def test_every_text_is_in_one_batch_under_the_budget(lengths, budget):
    batches = list(packed(lengths, budget))
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    for sizes in ([lengths[i] for i in batch] for batch in batches if len(batch) > 1):
        assert len(sizes) * max(sizes) <= budget and 3 * min(sizes) >= 2 * max(sizes)


@pytest.mark.parametrize("device", DEVICES)
def test_batched_scores_are_those_of_the_cpu_alone(device, monkeypatch):
    monkeypatch.setattr(reader, "_BATCH_CHUNK", 32)
    batched, alone = (reader.Reader(READER, device=each, dtype="float32", window=64) for each in (device, "cpu"))
    calls = [(TEXT, None), (TEXT[8:], None), (TEXT, [(44, 47), (66, 76)]), (TEXT * 2, None), (TEXT, []), ("A", None)]
    for found, call in zip(in_lockstep(batched, 256, lambda call: batched.read(*call), calls), calls, strict=True):
        alone.forget()
        expected = alone.read(*call)
        np.testing.assert_allclose([found.surprisal, found.entropy], [expected.surprisal, expected.entropy], atol=1e-2)


@pytest.mark.parametrize("device", DEVICES)
def test_a_batched_run_makes_the_cuts_of_the_cpu_alone(tmp_path, device, monkeypatch):
    sizes, score_batch = [], reader.Reader.score_batch
    monkeypatch.setattr(reader.Reader, "score_batch", lambda *both: sizes.append(len(both[1])) or score_batch(*both))
    options = {"limit": 3, "dtype": "float32", "progress": False}
    alone = econreason.curate(EXAMPLES, tmp_path / "alone", device="cpu", **options)
    assert not sizes
    batched = econreason.curate(EXAMPLES, tmp_path / "batched", device=device, batch_tokens=4096, **options)
    assert sizes and list(batched.rows()) == list(alone.rows())


def test_a_plugin_that_fails_in_a_batch_is_named_and_leaves_the_reader_usable(tmp_path, plugin):
    def fragile(trajectory, context):
        context.read(trajectory)
        return [0.1 * trajectory.row / trajectory.row] * len(trajectory.thoughts)

    plugin("register_detectors", "fragile", fragile)
    with pytest.raises(econreason.PluginError, match=r"'fragile'.*ZeroDivisionError"):
        econreason.curate([shelf(0), shelf(1)], tmp_path, detector="fragile", batch_tokens=4096, progress=False)
    assert Context().reader.read(TEXT).nats((0, 20)) > 0
