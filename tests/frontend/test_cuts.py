from hypothesis import given
from hypothesis import strategies as st

from pylid.backend.trials import Trial
from pylid.frontend.cuts import fixed_length_cuts


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xyz"), st.integers(0, 900)), max_size=12))
def test_cuts_have_their_length_one_speaker_and_no_frame_twice(rows):
    clips = {f"clip{n:02}": Trial(f"clip{n:02}", *row) for n, row in enumerate(rows)}
    cuts, used = fixed_length_cuts(list(clips.values()), 3, set()), []
    for cut in cuts:
        assert sum(piece.end - piece.start for piece in cut.pieces) == cut.frames == 300
        for key, start, end in cut.pieces:
            assert (clips[key].speaker, clips[key].language) == (cut.speaker, cut.language)
            assert end <= clips[key].frames
            used += [(key, frame) for frame in range(start, end)]
    assert len(set(used)) == len(used)
    assert len({cut.key for cut in cuts}) == len(cuts)


def test_a_duration_that_one_language_cannot_fill_is_left_out():
    clips = [Trial("1", "de", "x", 700), Trial("2", "en", "y", 200), Trial("3", "en", "z", 200)]
    assert fixed_length_cuts(clips, 3, {"de", "en"}) == []
    assert len(fixed_length_cuts(clips, 3, {"de", "fr"})) == 2  # English is out of set
    assert [
        cut.language for cut in fixed_length_cuts([*clips, Trial("4", "en", "z", 100)], 3, {"de", "en"})
    ] == [
        "de",
        "de",
        "en",
    ]
