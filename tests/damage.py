from hypothesis import strategies as st


@st.composite
def damaged(draw, content):
    """The bytes cut short, or with a few of them replaced."""
    at = draw(st.integers(0, len(content) - 1))
    patch = draw(st.binary(max_size=4))
    return content[:at] + patch + (content[at + len(patch) :] if patch else b"")
