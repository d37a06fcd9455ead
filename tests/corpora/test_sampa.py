import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.corpora.sampa import to_ipa


@pytest.mark.parametrize(
    ("language", "sampa", "ipa"),
    [
        ("de", "g l Y k l I C", "ɡ l ʏ k l ɪ ç"),
        ("de", '"S 2: . n 6', "ʃ øː n ɐ"),
        ("en", "T r e d eI { Q V", "θ ɹ ɛ d eɪ æ ɒ ʌ"),
        ("fr", "H i b o~ Z u R", "ɥ i b õ ʒ u ʁ"),
        ("it", "LL JJ ddZ", "ʎʎ ɲɲ ddʒ"),
        ("es", "p e rr o p e r o", "p e r o p e ɾ o"),
        ("pl", "t_s' I n' t_S", "tɕ ɨ ɲ tʃ"),
    ],
)
def test_known_words(language, sampa, ipa):
    assert to_ipa(sampa, language) == ipa.replace("õ", "o\u0303").split()


@given(st.text(st.characters(max_codepoint=127)), st.sampled_from(["de", "en", "pl"]))
def test_phones_are_never_empty_or_spaced(text, language):
    phones = to_ipa(text, language)
    assert " ".join(phones).split() == phones
    assert len(phones) <= len(text.split())
