import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import get_window
from scipy.special import softmax

from pylid.data.checkpoint import find_checkpoint, load_whisper
from pylid.io.audio import Source, read_audio
from pylid.nets import layers
from pylid.nets.whisper import SILENCE_LEVEL, SILENCE_STEP, TRAILING_TOKENS
from pylid.nets.whisper_mel import log_mel
from tests import small_whisper
from tests.signals import babble, extract_speech
from tests.small_whisper import POSITIONS, SlowWhisper, standardise, write_checkpoint


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    slow = SlowWhisper(write_checkpoint(folder))
    return load_whisper(find_checkpoint(str(folder))), slow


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


@pytest.mark.parametrize(("count", "asking"), [(1, 1), (16, 7), (65, 65), (230, 200)])
def test_a_weighted_token_is_attended_to_as_its_copies(count, asking):
    rng = np.random.default_rng(count)
    projected, copies = rng.normal(0, 0.7, (count, 3 * 128)).astype(np.float32), rng.integers(1, 4, count)
    queries, keys, values = np.split(projected.astype(float), 3, axis=1)
    expected = small_whisper.attend(8 * queries[:asking], keys.repeat(copies, 0), values.repeat(copies, 0))
    assert_allclose(layers.self_attention(projected, np.log(copies), asking), expected, atol=2e-5)


@pytest.mark.parametrize("length", [160, 9000, 28000, 32000])
def test_the_forward_pass_matches_the_slow_twin(twins, length):
    fast, slow = twins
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

    encoded = fast.forward(samples, (1, 3))
    assert_allclose(encoded.hidden, [hiddens[0][:spoken], hiddens[2][:spoken]], atol=2e-4)
    assert_allclose(encoded.output, standardise(stages[-1])[:spoken], atol=2e-4)
    assert_allclose(encoded.state, standardise(state), atol=2e-4)
    assert_allclose(encoded.language_logits, logits, atol=2e-4)


@pytest.fixture(scope="module")
def oracle():
    """whisper-tiny, and transformers' encoder output and language logits for it."""
    import torch
    import transformers

    name = "openai/whisper-tiny"
    model = transformers.WhisperForConditionalGeneration.from_pretrained(name).eval()
    languages = sorted(model.generation_config.lang_to_id.values())

    def run(samples):
        mel = transformers.WhisperFeatureExtractor()(samples, sampling_rate=16000, return_tensors="pt")
        with torch.no_grad():
            output = model(**mel, decoder_input_ids=torch.tensor([[model.config.decoder_start_token_id]]))
            norm = model.model.encoder.layer_norm
            encoded = (output.encoder_last_hidden_state[0] - norm.bias) / norm.weight
        return encoded.numpy(), output.logits[0, 0, languages].numpy()

    return load_whisper(find_checkpoint(name)), run


def wide_speech(path):
    return extract_speech(*(read_audio(Source(str(path)), rate) for rate in (8000, 16000))).wide


@pytest.mark.full
def test_a_full_window_matches_transformers(shared, oracle):
    whisper, run = oracle
    clips = sorted((shared / "speech/commonvoice/de/clips").iterdir())[:20]
    samples = np.concatenate([read_audio(Source(str(clip)), 16000) for clip in clips])[: whisper.window]
    output, logits = run(samples)
    encoded = whisper.forward(samples, ())
    assert_allclose(encoded.output, output, atol=0.02)
    assert_allclose(encoded.language_logits, logits, atol=2e-3)


@pytest.mark.full
def test_short_clips_get_nearly_the_answers_of_padded_ones(shared, oracle):
    whisper, run = oracle
    distances = []
    for language in ("ar", "de", "en", "es", "fa", "fr", "it", "nl", "ru", "tr"):
        samples = wide_speech(min((shared / "speech/commonvoice" / language / "clips").iterdir()))
        padded, ours = softmax(run(samples)[1]), softmax(whisper.forward(samples, ()).language_logits)
        distances.append(np.abs(padded - ours).sum() / 2)
    assert np.mean(distances) < 0.15
