import os
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import get_window
from scipy.special import softmax

from pylid.data import store
from pylid.data.packing import make_encoder
from pylid.io.audio import Source, read_audio
from pylid.nets import layers
from pylid.nets.attention import self_attention
from pylid.nets.attention8 import self_attention8
from pylid.nets.linear import Linear8, Linear32
from pylid.nets.whisper import SILENCE_LEVEL, TRAILING_TOKENS, Whisper
from pylid.nets.whisper_mel import log_mel
from pylid.nets.whisper_padding import SILENCE_STEP, fastest_faithful, with_silence
from tests import small_whisper
from tests.signals import babble, extract_speech
from tests.small_whisper import POSITIONS, SlowWhisper, padded_whisper, standardise, write_checkpoint


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """In float32, in 8 bits, and the slow way."""
    folder = tmp_path_factory.mktemp("whisper")
    slow = SlowWhisper(write_checkpoint(folder))
    return padded_whisper(folder, Linear32), padded_whisper(folder, Linear8), slow


@pytest.mark.parametrize("bands", [80, 128])
def test_log_mel_is_its_definition(bands):
    samples = babble(1)
    audio = np.r_[samples[200:0:-1], samples, np.zeros(2000)]
    power = np.abs([np.fft.rfft(audio[160 * t :][:400] * get_window("hann", 400)) for t in range(60)]) ** 2
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, bands + 2)
    edges = [mel * 200 / 3 if mel < 15 else 1000 * np.exp(step * (mel - 15)) for mel in mels]
    filters = [
        np.interp(np.arange(201) * 40, edges[b : b + 3], [0, 2 / (edges[b + 2] - edges[b]), 0])
        for b in range(bands)
    ]
    logs = np.log10(np.maximum(power @ np.transpose(filters), 1e-10))
    assert_allclose(log_mel(samples, bands, 60), (np.maximum(logs, logs.max() - 8) + 4) / 4, atol=1e-3)


def test_gelu_is_exact_to_rounding():
    values = np.r_[np.linspace(-12, 12, 1598), -1e4, 1e4].astype(np.float32)[None]
    expected = small_whisper.gelu(values.astype(float))
    layers.apply_gelu(values)
    assert_allclose(values, expected, atol=1e-6, rtol=1e-6)


@pytest.mark.parametrize(("attend", "tolerance"), [(self_attention, 1e-5), (self_attention8, 0.03)])
@pytest.mark.parametrize(("count", "asking"), [(1, 1), (16, 7), (65, 65), (230, 200)])
def test_a_weighted_token_is_attended_to_as_its_copies(count, asking, attend, tolerance):
    rng = np.random.default_rng(count)
    projected, copies = rng.normal(0, 0.7, (count, 3 * 128)).astype(np.float32), rng.integers(1, 4, count)
    keys, values, queries = np.split(projected.astype(float), 3, axis=1)
    expected = small_whisper.attend(8 * queries[:asking], keys.repeat(copies, 0), values.repeat(copies, 0))
    gathered = attend(projected[:asking], projected[asking:, :256].copy(), np.log(copies))
    assert np.linalg.norm(gathered - expected) < tolerance * np.linalg.norm(expected)


def test_many_weights_below_one_level_still_count_in_eight_bits():
    own, others = np.zeros((1, 192), np.float32), np.ones((1000, 128), np.float32)
    gathered = self_attention8(own, others, np.log([1000.0] + [1.0] * 1000))
    assert_allclose(gathered, 0.5, atol=0.01)


def check_against(encoded, spoken, hiddens, output, state, logits):
    assert np.array_equal(encoded.layer_outputs[1], encoded.output)
    assert_allclose(encoded.hidden, [hiddens[0][:spoken], hiddens[2][:spoken]], atol=2e-4)
    assert_allclose(encoded.output, standardise(output)[:spoken], atol=2e-4)
    assert_allclose(encoded.state, standardise(state), atol=2e-4)
    assert_allclose(encoded.language_logits, logits, atol=2e-4)


@pytest.mark.parametrize("step", [1, 3, 7])
@pytest.mark.parametrize("length", [160, 9000, 32000])
def test_padding_that_runs_with_the_clip_matches_the_slow_twin(twins, length, step):
    fast, _, slow = twins
    samples, spoken = babble(4)[:length], -(-length // 320)
    sampled = np.arange(step // 2, POSITIONS, step)
    count = POSITIONS if step == 1 else min(spoken + TRAILING_TOKENS, POSITIONS)
    tokens = slow.convolve(log_mel(samples, 80, 2 * POSITIONS + 4 * (count < POSITIONS)))[:POSITIONS]
    tokens[:count] = slow.convolve(log_mel(samples, 80, 2 * count))
    tokens += slow.weights["encoder.embed_positions.weight"]
    stages, hiddens = slow.encode(tokens[np.r_[:count, sampled[sampled >= count].repeat(step)]])
    encoded = replace(fast, padding_step=step).forward(samples, (1, 3))
    check_against(encoded, spoken, hiddens, stages[-1], *slow.decode(stages[-1]))


@pytest.mark.parametrize("length", [160, 9000, 28000, 32000])
def test_silence_as_the_padding_matches_the_slow_twin(twins, length):
    fast, _, slow = twins
    samples, spoken = babble(4)[:length], -(-length // 320)
    count, positions = (
        min(spoken + TRAILING_TOKENS, POSITIONS),
        slow.weights["encoder.embed_positions.weight"],
    )
    silent = np.arange(SILENCE_STEP // 2, POSITIONS, SILENCE_STEP)
    silence, _ = slow.encode(slow.convolve(np.full((20, 80), SILENCE_LEVEL))[5] + positions)
    padding = [stage[silent[silent >= count]].repeat(SILENCE_STEP, axis=0) for stage in silence]
    stages, hiddens = slow.encode(slow.convolve(log_mel(samples, 80, 2 * count)) + positions[:count], padding)
    state, logits = slow.decode(np.vstack([stages[-1], padding[-1]]))

    check_against(with_silence(fast).forward(samples, (1, 3)), spoken, hiddens, stages[-1], state, logits)


@pytest.mark.parametrize("shortcut", [with_silence, lambda whisper: whisper])
def test_eight_bits_stay_near_float32_and_are_stored_whole(twins, shortcut, tmp_path):
    exact, rounded = map(shortcut, twins[:2])
    store.save(tmp_path / "whisper.mdl", rounded)
    stored = store.load(tmp_path / "whisper.mdl", Whisper)
    outputs = (each.forward(babble(2)[:9000], (2,)) for each in (exact, rounded, stored))
    for wanted, found, again in zip(*outputs, strict=True):
        assert np.std(np.subtract(found, wanted)) < 0.05 * np.std(wanted)
        assert np.array_equal(found, again)


def test_a_cut_whisper_gives_the_same_units_from_fewer_layers(twins):
    whole, samples = with_silence(twins[1]), babble(2)[:9000]
    cut = whole.up_to(2)
    assert (len(cut.layers), cut.decoder) == (2, None)
    assert np.array_equal(cut.forward(samples, (1, 2)).hidden, whole.forward(samples, (1, 2)).hidden)


@pytest.mark.parametrize("faithful", [(11, 7, 3), (7, 3), (3,), ()])
def test_the_first_shortcut_that_keeps_the_answers_is_taken(twins, monkeypatch, faithful):
    """Under each of the others, the checkpoint says English whatever it is given."""

    def forward(whisper, samples, layers):
        encoded = real(whisper, samples, layers)
        encoded.language_logits[5 if whisper.padding_step in (1, *faithful) else 0] = 30
        return encoded

    real = Whisper.forward
    monkeypatch.setattr(Whisper, "forward", forward)
    chosen = fastest_faithful(twins[1], [babble(1), babble(5)])
    assert (chosen.padding_step, bool(chosen.silence)) == ((*faithful, 1)[0], SILENCE_STEP in faithful)


def transformers_whisper(name):
    """From samples to the encoder's output and the language logits."""
    import torch
    import transformers

    model = transformers.WhisperForConditionalGeneration.from_pretrained(name, dtype=torch.float32).eval()
    languages = sorted(model.generation_config.lang_to_id.values())
    extractor = transformers.WhisperFeatureExtractor(feature_size=model.config.num_mel_bins)

    def run(samples):
        mel = extractor(samples, sampling_rate=16000, return_tensors="pt")
        with torch.no_grad():
            output = model(**mel, decoder_input_ids=torch.tensor([[model.config.decoder_start_token_id]]))
            norm = model.model.encoder.layer_norm
            encoded = (output.encoder_last_hidden_state[0] - norm.bias) / norm.weight
        return encoded.numpy(), output.logits[0, 0, languages].numpy()

    return run


def wide_speech(shared, language):
    clip = Source(str(min((shared / "speech/commonvoice" / language / "clips").iterdir())))
    return extract_speech(*(read_audio(clip, rate) for rate in (8000, 16000))).wide


@pytest.mark.full
def test_the_padded_pass_matches_transformers(shared):
    name, samples = "openai/whisper-tiny", wide_speech(shared, "de")
    output, logits = transformers_whisper(name)(samples)
    encoded = padded_whisper(name, Linear32).forward(samples, ())
    assert_allclose(encoded.output, output[: len(encoded.output)], atol=0.02)
    assert_allclose(encoded.language_logits, logits, atol=2e-3)


BY_HAND = pytest.mark.skipif("PYLID_TURBO" not in os.environ, reason="1.6 GB and minutes; set PYLID_TURBO=1")


@pytest.mark.full
@pytest.mark.parametrize("size", ["tiny", "base", "small", pytest.param("large-v3-turbo", marks=BY_HAND)])
def test_real_clips_get_nearly_the_answers_of_transformers(shared, size):
    whisper, run = (
        make_encoder(f"openai/whisper-{size}").whisper,
        transformers_whisper(f"openai/whisper-{size}"),
    )
    clips = [wide_speech(shared, language) for language in ("ar", "de", "en", "es", "fa", "fr", "ru", "tr")]
    padded = softmax([run(clip)[1] for clip in clips], axis=1)
    ours = softmax([whisper.forward(clip, ()).language_logits for clip in clips], axis=1)
    is_sure = padded.max(axis=1) > 0.8
    assert np.abs(padded - ours).sum(axis=1).mean() / 2 < 0.15
    assert is_sure.sum() > 3 and np.array_equal(ours[is_sure].argmax(axis=1), padded[is_sure].argmax(axis=1))
    assert whisper.padding_step == (7 if "turbo" in size else SILENCE_STEP)
