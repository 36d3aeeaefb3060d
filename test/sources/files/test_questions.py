import pytest

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.sources.files.questions import question_of, read_questions

EXPECTED = [
    {"id": "a", "question": 'Où est le "mug", svp?', "goals": [[[1, 2]]]},
    {"id": "b", "question": "Which?", "choices": ["red", "2"], "asked_at": "1700000000"},
]
A = '{"id": "a", "question": "Où est le \\"mug\\", svp?", "goals": [[[1, 2]]], "choices": null}'
B = '{"ID": "b", "question": "Which?", "choices": ["red", 2], "asked_at": "1700000000"}'
MUG = '"Où est le ""mug"", svp?"'


def read(tmp_path, text):
    (tmp_path / "questions").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_questions(tmp_path / "questions")


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"\ufeff{A}\r\n\r\n{B}\r\n",
        f"[\n  {A},\n  {B}\n]\n",
        f'id,question,choices,goals,asked_at\na,{MUG},,"[[[1,2]]]"\nb,Which?,"[""red"", 2]",,1700000000\n',
        "My tour;;\r\n\r\nID;Question ;Choices;Goals;Asked at;\r\n"
        f"a;{MUG};;[[[1,2]]];;\r\n;;\r\nb;Which?;red | 2;;1700000000",
        "id\tquestion\tChoice A\tChoice B\tgoals\tasked_at\n"
        f"a\t{MUG}\t\t\t[[[1,2]]]\nb\tWhich?\tred\t2\t\t1700000000",
    ],
)
def test_questions_are_the_same_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


def test_a_record_becomes_a_question_with_its_choices_and_times():
    assert question_of(EXPECTED[1] | {"since": 5}) == Question(
        "Which?", ("red", "2"), since_ns=5 * 10**9, asked_at_ns=17 * 10**17
    )


def test_a_single_column_may_hold_commas_and_line_breaks_and_is_numbered(tmp_path):
    assert read(tmp_path, 'question\nFirst the mug, then the duck\n"Two\nlines?"\n') == [
        {"id": "1", "question": "First the mug, then the duck"},
        {"id": "2", "question": "Two\nlines?"},
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no questions"),
        ("id,text\n1,Where?\n", "`question` column"),
        ("id,question\n1,First, then\n", "line 2: more cells than columns"),
        ('id,question\n1,"Where?\n2,When?\n', "quotes"),
        ("question\n" + "long " * 50_000, "longest cell"),
        ("id,question\n1,a\n1,b\n", "line 3: The id '1' is used twice"),
        ("question,asked_at\nWhere?,01/02/2026\n", "line 2: .* several dates"),
        ("question,asked_at\nWhere?,46082.604\n", "line 2: is 46082.604 a date"),
        (f"{A}\n{{'question': 'b'}}\n", "line 2: not JSON"),
        (f'{A}\n\n{{"question": 5}}\n', "line 3: There is no text"),
        ('{"question": "a", "choices": {"b": 1}}', "list of texts"),
        ("[" * 100_000, "not JSON"),
        ("question\nOù?".encode("cp1252"), "save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_would_be_misread_is_refused_with_its_line(tmp_path, text, reason):
    with pytest.raises(InputError, match=reason):
        read(tmp_path, text)


def test_a_header_cell_may_hold_a_line_break(tmp_path):
    path = tmp_path / "questions.csv"
    path.write_text('"A title\non two lines"\n"Asked\nat",Question,"Kind\n(a, b)"\n12 s,Where is it?,a\n')
    assert read_questions(path) == [
        {"id": "1", "asked_at": "12 s", "question": "Where is it?", "kind_a_b": "a"}
    ]


def test_a_table_that_was_copied_from_a_web_page_gives_plain_questions(tmp_path):
    path = tmp_path / "questions.csv"
    path.write_text("```csv\nid,question\nq1,Where\u00a0is it?\n```\n", encoding="utf-8")
    assert read_questions(path) == [{"id": "q1", "question": "Where is it?"}]


def test_a_mac_s_accents_and_stray_spaces_give_the_same_question(tmp_path):
    (tmp_path / "q.jsonl").write_text('{"question": " Where is the cafe\\u0301? "}')
    assert read_questions(tmp_path / "q.jsonl")[0]["question"] == "Where is the café?"
