import io

import pytest
from django.core.management import CommandError, call_command

TABLE = """segment\tvolunteer\ttext
s2\tana\tThe ferry leaves at night.
s1\tana\t"She said ""go""
home"
s2\tbo\tThe fairy leaves at noon.
s2\tcy\tA ferry leaves at noon.
s3\tana\tfirst thought
s3\tana\tsecond thought
"""
MERGED = """segment\ttext
s2\tThe ferry leaves at noon.
s1\t"She said ""go"" home"
s3\tsecond thought
"""


def merge(tmp_path, table, *options, output=None):
    output = output or io.StringIO()
    (tmp_path / "answers.tsv").write_text(table, encoding="utf-8")
    call_command("merge_answers", str(tmp_path / "answers.tsv"), *options, stdout=output)
    return output.getvalue()


@pytest.mark.parametrize("options", [[], ["--language", "en-GB"], ["--language", "sw"]])
def test_each_segment_gets_one_row_in_the_order_of_the_file(tmp_path, options):
    assert merge(tmp_path, TABLE, *options) == MERGED


def test_a_name_in_another_letter_case_is_the_same_person(tmp_path):
    said = {"Ann": "cat", "ann": "cat", "\u200fANN": "cat", "bo": "dog", "cy": "dog"}
    rows = "".join(f"s\t{name}\tthe {word} sat\n" for name, word in said.items())
    assert "the dog sat" in merge(tmp_path, "segment\tvolunteer\ttext\n" + rows)


def test_bad_rows_are_named_and_the_rest_are_merged(tmp_path, capsys):
    output = io.StringIO()
    with pytest.raises(CommandError, match="2 refused"):
        merge(tmp_path, TABLE + f"s4\t\thello\ns5\tana\t{'a' * 10_001}\n", output=output)
    assert output.getvalue() == MERGED
    problems = capsys.readouterr().err
    assert "answers.tsv, line 9: the volunteer is not named" in problems
    assert "answers.tsv, line 10: the text is over 10,000 characters" in problems


def test_a_table_without_the_columns_is_refused(tmp_path):
    with pytest.raises(CommandError, match="no column named 'volunteer'"):
        merge(tmp_path, "segment\ttext\ns1\thello\n")


def test_a_spreadsheet_finds_no_formula_in_what_volunteers_wrote(tmp_path):
    merged = merge(tmp_path, "segment\tvolunteer\ttext\n-s\tana\t=SUM(A1)\n")
    assert merged == "segment\ttext\n-s\t =SUM(A1)\n"
