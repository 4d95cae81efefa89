import pytest

from apecore.editing.rewrite import splice
from pipeline import PostEditor


@pytest.fixture
def editing(tmp_path):
    """`editing(rows, triples)` gives `edit(src, mt)`, for a model that has only been taught those."""

    def make(rows=None, triples=(), languages=("en", "es")):
        model, glossary = tmp_path / "model", tmp_path / "terms.csv"
        PostEditor.create(model, source_lang=languages[0], target_lang=languages[1])
        glossary.write_text(f"{','.join(languages)},status\n{rows}\n")
        editor = PostEditor.load(model, glossary=glossary if rows else None)
        editor.learn(*([each[side] for each in triples] for side in (1, 2, 0)))

        def edit(src, mt, limits=None):
            (result,) = editor.edit([mt], [src], limits=[limits])
            assert splice(mt, result.edits) == result.text
            assert all(mt[each.start : each.end] == each.old != each.new for each in result.edits)
            return result

        edit.editor = editor
        return edit

    return make
