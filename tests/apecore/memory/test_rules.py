import pytest
from hypothesis import given
from hypothesis import strategies as st

from apecore.editing.corrector import make_segments
from apecore.editing.rewrite import splice, to_spans
from apecore.memory.index import numbers
from apecore.memory.lessons import (
    EXTENT,
    FIX_COLUMNS,
    START,
    WHOLE,
    decode_lesson,
    decode_rewrites,
    make_lesson,
)
from apecore.memory.memory import Memory
from apecore.memory.pieces import Pieces
from apecore.memory.rewriting import word_edit
from apecore.memory.store import PostEdit
from apecore.text.edits import find_edits
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers
from pipeline.teaching import editor_of, new_text

FRAMES = [
    ("Open the {} now.", "Abre el {} ahora."),
    ("This {} is locked.", "Este {} está bloqueado."),
    ("Nobody can read your {} yet.", "Nadie puede leer tu {} todavía."),
    ("A {} was found here.", "Un {} fue encontrado aquí."),
    ("Every {} has an owner.", "Cada {} tiene dueño."),
    ("Which {} do you want?", "¿Qué {} quieres?"),
    ("My {} looks empty.", "Mi {} parece vacío."),
    ("Another {} exists.", "Otro {} existe."),
]
NEW = "Send that file tomorrow.", "Envía ese fichero mañana."


class Team:
    def __init__(self, language="es"):
        self.memory = Memory()
        self.editor = editor_of(self.memory, new_text("en", language, False))

    def learn(self, triples):
        post_edits = [PostEdit(*triple) for triple in triples]
        self.memory.learn(
            post_edits,
            lambda batch: make_segments(
                self.editor.tokenizers, [each.mt for each in batch], [each.src for each in batch]
            ),
        )
        return post_edits

    def edit(self, src, mt):
        return self.editor.edit([mt], src and [src])[0].text


def lessons(frames, source, old, new):
    return [(src.format(source), mt.format(old), mt.format(new)) for src, mt in frames]


def test_a_rule_is_used_once_it_has_a_record_and_retires_when_it_is_undone():
    team = Team()
    team.learn(lessons(FRAMES[:3], "file", "fichero", "archivo"))
    assert team.edit(*NEW) == team.edit(None, NEW[1]) == "Envía ese archivo mañana."
    assert team.edit("File size", "Fichero grande") == "Archivo grande"
    [rule] = team.memory.rules()
    assert rule[:-1] == ("fichero", "archivo", "words", 3, 3, 0, 0, True)
    assert rule.examples[0].pe == "Nadie puede leer tu archivo todavía."
    team.learn(lessons(FRAMES[3:6], "file", "fichero", "fichero"))
    assert team.edit(*NEW) == NEW[1]
    assert team.memory.rules()[0][3:-1] == (3, 3, 3, 0, False)


def test_forgetting_takes_out_what_was_drawn_from_a_post_edit():
    team = Team()
    taught = team.learn(lessons(FRAMES[:3], "file", "fichero", "archivo"))
    assert team.edit(*NEW) != NEW[1]
    team.memory.forget(taught)
    assert team.edit(*NEW) == NEW[1] and not team.memory.rules()


def test_a_post_edit_given_twice_counts_once():
    team = Team()
    team.learn(lessons(FRAMES[:2] * 3, "file", "fichero", "archivo"))
    assert team.memory.rules()[0].times == 2


def test_the_source_decides_between_two_fixes_of_one_word():
    team = Team()
    for frames in (FRAMES[:2], FRAMES[2:4], FRAMES[4:6], FRAMES[6:]):
        team.learn(
            lessons(frames, "file", "registro", "archivo") + lessons(frames, "log", "registro", "diario")
        )
    assert team.edit("Send that file tomorrow.", "Envía ese registro mañana.") == "Envía ese archivo mañana."
    assert team.edit("Send that log tomorrow.", "Envía ese registro mañana.") == "Envía ese diario mañana."


def test_a_term_is_used_after_one_fix_until_such_terms_keep_being_undone():
    team = Team()
    team.learn(lessons(FRAMES[:1], "file", "fichero", "archivo"))
    assert team.edit(*NEW) == "Envía ese archivo mañana."
    for word in ("mapa", "plano", "dato", "caso", "tema", "libro", "marco", "punto"):
        team.learn(
            lessons(FRAMES[1:2], word[::-1], word, "objeto") + lessons(FRAMES[2:3], word[::-1], word, word)
        )
    assert team.edit(*NEW) == NEW[1]


class Rewording:
    needs_source, max_words = False, 99

    def __init__(self, text):
        self.text = text

    def propose(self, segments):
        return [find_edits(each.words, each.tokenizers.target.words(self.text)) for each in segments]


def test_rules_edit_what_the_guards_let_through():
    team = Team()
    team.learn(lessons(FRAMES[:3], "file", "fichero", "archivo"))
    team.editor.corrector = Rewording("Manda ese %s mañana.")
    [result] = team.editor.edit([NEW[1]], [NEW[0]])
    assert (result.text, result.refused) == ("Manda ese archivo mañana.", ("protected text",))


def test_a_taught_term_overrules_a_stage_that_was_too_slow_to_learn_from():
    team = Team()
    team.learn(lessons(FRAMES[:1], "file", "fichero", "archivo"))
    team.editor.corrector, team.editor.last_learns_from_mt = Rewording("Manda ese documento mañana."), True
    assert team.edit(*NEW) == "Manda ese archivo mañana."


def test_rules_generalise_over_endings():
    team = Team()
    verbs = {
        "Use": "Usa",
        "Close": "Cerra",
        "Save": "Guarda",
        "Delete": "Borra",
        "Find": "Busca",
        "Copy": "Copia",
        "Sign": "Firma",
    }
    things = ["un mapa", "todo eso", "mis fotos", "dos veces", "el texto", "los datos", "con calma"]
    team.learn(
        (f"{verb} it", f"{old} {thing}", f"{old[:-1]}á {thing}")
        for (verb, old), thing in zip(verbs.items(), things, strict=True)
    )
    assert team.edit("Mark your place", "Marca tu lugar") == "Marcá tu lugar"
    assert ("-a", "-á", "ending", 7) in [rule[:4] for rule in team.memory.rules()]


def test_rules_of_spacing_generalise_over_tags():
    team = Team()
    team.learn(
        (
            src.format(f"<{tag}>file</{tag}>"),
            mt.format(f"<{tag}>{word} </{tag}>"),
            mt.format(f"<{tag}>{word}</{tag}>"),
        )
        for (src, mt), tag, word in zip(
            FRAMES, "abipq", ["mapa", "plan", "dato", "caso", "tema"], strict=False
        )
    )
    assert (
        team.edit("See <em>help</em> first.", "Mira <em>ayuda </em> primero.")
        == "Mira <em>ayuda</em> primero."
    )
    assert team.memory.rules()[0][:3] == (" ", "", "spacing")


def test_a_rule_may_change_part_of_a_chinese_word():
    team = Team("zh-TW")
    texts = {
        "Stop tracking": "停止追踪",
        "No tracking here": "這裡沒有追踪。",
        "Who is tracking you": "誰在追踪您",
    }
    team.learn((src, mt, mt.replace("踪", "蹤")) for src, mt in texts.items())
    assert team.edit("Block tracking now", "立即封鎖追踪器") == "立即封鎖追蹤器"


def test_a_segments_edits_do_not_depend_on_its_neighbours():
    team = Team()
    team.learn(lessons(FRAMES[:3], "file", "fichero", "archivo"))
    src, mt, _ = zip(*lessons(FRAMES[3:], "file", "fichero", ""), strict=True)
    assert team.editor.edit(mt, src) == [
        team.editor.edit([one], [other])[0] for one, other in zip(mt, src, strict=True)
    ]


def test_old_post_edits_are_still_recalled_when_rules_no_longer_look_at_them(monkeypatch):
    monkeypatch.setattr("apecore.memory.memory.MAX_LESSON_BYTES", 1)
    team = Team()
    first, *_ = team.learn(lessons(FRAMES[:3], "file", "fichero", "archivo"))
    assert (team.edit(first.src, first.mt), team.edit(*NEW)) == (first.pe, NEW[1])


@pytest.mark.parametrize(
    ("language", "parts"),
    [("es", ["el", "El", "mapa", "mapas", ",", " ", " ", "%s"]), ("zh", [*"追踪器在您，", " ", "VPN"])],
)
@given(data=st.data())
def test_a_lessons_only_fix_makes_its_post_edit(language, parts, data):
    text = st.lists(st.sampled_from(parts), max_size=3).map("".join)
    before, old, new, after = (data.draw(text) for _ in range(4))
    mt, pe = (f"{parts[0]}{before}{middle}{after}{parts[2]}" for middle in (old, new))
    [segment] = make_segments(Tokenizers.of("en", language, False), [mt])
    lesson = decode_lesson(make_lesson(segment, pe))
    fixes = zip(
        numbers([lesson.fixes]).reshape(-1, FIX_COLUMNS).tolist(),
        decode_rewrites(lesson.rewrites),
        strict=True,
    )
    whole = [(fix[START], rewrite) for fix, rewrite in fixes if fix[EXTENT] == WHOLE]
    for at, rewrite in whole if len({at for at, _ in whole}) == 1 else ():
        edit = word_edit(segment, Pieces.of(mt, segment.words, False), at, rewrite, 1.0)
        assert splice(mt, to_spans(mt, segment.words, [edit], Spacing())) == pe
