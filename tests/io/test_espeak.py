import numpy as np

from pylid.io import espeak


def test_every_part_of_a_voice_changes_the_sound_and_nothing_else_does():
    def sound(*voice):
        return espeak.speak("guten morgen", "de", espeak.Voice(*voice))[0].tobytes()

    assert sound("f2", 50, 175) == sound("f2", 50, 175)  # f2 breathes, by random numbers
    assert len({sound("f2", 50, 175), sound("m3", 50, 175), sound("f2", 60, 175), sound("f2", 50, 150)}) == 4


def test_samples_are_floats_with_headroom():
    samples, rate = espeak.speak("one two three four", "en", espeak.Voice())
    assert 0.8 < len(samples) / rate < 2
    assert 0.05 < np.abs(samples).max() < 0.9


def test_text_is_never_an_option():
    samples, rate = espeak.speak("--version", "en", espeak.Voice())
    assert 0.3 < len(samples) / rate < 2


def test_an_alias_takes_a_variant():
    assert len(espeak.speak("hei", "no", espeak.Voice("f1"))[0]) > 1000


def test_words_read_in_another_language_are_not_native():
    assert espeak.native_words(["maison", "football", "chat"], "fr") == ["maison", "chat"]
