from apecore.memory.store import PostEdit
from apecore.memory.vetting import MAX_CHARACTERS, TOO_LONG, reason_to_refuse


def test_a_post_edit_past_the_limit_is_refused():
    for size, reason in [(MAX_CHARACTERS, None), (MAX_CHARACTERS + 1, TOO_LONG)]:
        text = ("<b>x</b> " * size)[:size]
        assert reason_to_refuse(PostEdit(text, text, text, None)) == reason
