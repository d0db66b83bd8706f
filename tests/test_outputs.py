"""No file is lost to an output."""

import os

import pytest

from ferpy.files import Kind, Output, check_outputs, discard_drafts

NOTE = Kind("note", (".txt",))
LIST = Kind("list", (".txt",), opening=rb"name,size\r?\n")


def write(output, text):
    with output.writing() as draft:
        draft.write_text(text)


@pytest.mark.parametrize("padding", [0, 3 * 2**20])
def test_only_our_own_file_of_that_kind_is_replaced(tmp_path, padding):
    path = tmp_path / "a.txt"
    write(Output(path, NOTE), " " * padding + NOTE.stamp)
    write(Output(path, NOTE), "name,size\n")
    with pytest.raises(FileExistsError, match="--overwrite"):
        Output(path, NOTE)
    write(Output(path, LIST), "theirs")
    write(Output(path, LIST, overwrite=True), "ours")
    assert path.read_text() == "ours"


def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text(NOTE.stamp)
    with pytest.raises(KeyboardInterrupt), Output(path, NOTE).writing() as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == NOTE.stamp and os.listdir(tmp_path) == ["a.txt"]


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    output = Output(tmp_path / "a.txt", NOTE)
    output.path.write_text("theirs")
    with pytest.raises(FileExistsError):
        write(output, "ours")
    assert output.path.read_text() == "theirs"


@pytest.mark.parametrize(
    "name, reason", [("a.png", "ends in"), ("none/a.txt", "does not exist"), (".", "is a folder")]
)
def test_what_cannot_be_written_is_refused_at_once(tmp_path, name, reason):
    with pytest.raises(ValueError, match=reason):
        Output(tmp_path / name, NOTE)


def test_overwrite_reaches_neither_an_input_nor_another_output(tmp_path):
    path, link = tmp_path / "a.txt", tmp_path / "link.txt"
    path.write_text("input")
    link.symlink_to(path)
    with pytest.raises(ValueError, match="also an input"):
        check_outputs([Output(link, NOTE, True)], [path])
    with pytest.raises(ValueError, match="two outputs"):
        check_outputs([Output(link, NOTE, True), Output(path, NOTE, True)], [])


def test_only_the_named_files_drafts_are_discarded(tmp_path):
    ours, other = (Output(tmp_path / name, NOTE) for name in ("a.txt", "b.txt"))
    abandoned = ours.writing()
    with other.writing() as kept:
        draft = abandoned.__enter__()
        discard_drafts([ours.path])
        assert kept.exists() and not draft.exists()
