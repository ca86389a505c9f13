import pytest

from evaluation_harness.datasets.field_values import typed_value
from evaluation_harness.store.fieldsets import FieldSpec

DESK = """
fields:
  channel: {type: choice, values: [web, mobile], public: true}
  amount: {type: number}
  opened: {type: date}
"""
CREATE = "dataset-create --dataset-id d --table t.csv --input text --fieldset desk"


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("text", " 007", " 007"),
        ("number", "3.0", 3),
        ("number", "−0.5", -0.5),
        ("number", " ", None),
        ("integer", "1e3", 1000),
        ("integer", "12345678901234567890", 12345678901234567890),
        ("integer", ["1", 2], [1, 2]),
        ("boolean", "YES", True),
        ("boolean", "0", False),
        ("date", "2026-03-04", "2026-03-04"),
        ("date", "4 March 2026", "2026-03-04"),
        ("date", "2026-03-04T10:00:00+02:00", "2026-03-04T08:00:00+00:00"),
        ("url", "/traces/1", "/traces/1"),
    ],
)
def test_values(kind, text, value):
    typed = typed_value(text, FieldSpec(type=kind))
    assert (typed, type(typed)) == (value, type(value))


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("number", "1,234"),
        ("number", "nan"),
        ("number", "1e999"),
        ("integer", "1.5"),
        ("boolean", "maybe"),
        ("date", "03/04/2026"),
        ("url", "javascript:alert(1)"),
        ("url", "//example.org"),
    ],
)
def test_what_is_doubtful_is_refused(kind, text):
    with pytest.raises(ValueError, match=r"\w"):
        typed_value(text, FieldSpec(type=kind))


def test_a_field_set_types_the_fields_and_the_rest_are_private(project):
    project.write("data/fields/desk.yaml", DESK)
    project.write("t.csv", "id,text,Channel,amount,opened,who\na,x,WEB,1.50,2026-03-04,ana\n")
    project.evh(CREATE)
    fields = {"channel": "web", "amount": 1.5, "opened": "2026-03-04", "who": "ana"}
    assert project.items("d")["a"].fields == fields
    assert [name for name, spec in project.dataset("d").fields.items() if spec.public] == [
        "channel"
    ]


def test_a_value_of_the_wrong_type_is_named_by_line(project):
    project.write("data/fields/desk.yaml", DESK)
    project.write("t.csv", "text,channel\nx,web\ny,fax\n")
    assert "t.csv, line 3: the field `channel`" in project.refused(CREATE)
