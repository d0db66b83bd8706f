"""Tables of stimuli, as people write them."""

import pytest

from ferpy.recordings.markers import Marker, Markers

JOKE = Marker("joke", 61.5, 70)


@pytest.fixture
def read(tmp_path):
    def read(text, videos=("a.mp4",)):
        (tmp_path / "m.csv").write_text(text, "utf-8")
        return Markers(tmp_path / "m.csv").assign(videos)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "name,start,end\njoke,61.5,70\n",
        "\ufeffMy study\n\nStimulus;Start (s);End (s);Notes\njoke;61,5;70;funny\n;;;\n",
        "onset\tduration\ttrial_type\n61.5\t8.5\tjoke\n",
        "marker,start_time,stop_time\njoke,1:01.5,00:01:10\n",
        "name,start_ms,End [ms]\njoke,61500,70000\n",
        "name,start,end,file\njoke,61.5 s,70000 ms\njoke,61.5,70,A.MP4\n",
    ],
)
def test_usual_forms(read, text):
    assert read(text) == ({"a.mp4": [JOKE]}, [])


@pytest.mark.parametrize(
    "text, reason",
    [
        ("name,start\njoke,1\n", "no header line with name, start and end"),
        ("name,start,end\n", "has no marker"),
        ("name,start,end\njoke,3,2\n", "line 2: ends at 2 s"),
        ("name,start,end\njoke,3,\n", "line 2: needs a start and an end"),
        ("name,start,end\n,1,2\n", "line 2: has no name"),
        ("name,start,end\njoke,soon,2\n", "line 2: 'soon' is not a number"),
        ('name,start_ms,end_ms\njoke,"1,500",9000\n', "thousands or a decimal"),
        ('name,start,end\njoke,0.5,"1,500"\n', "thousands or a decimal"),
        ("name,start,end\na,1,2\nb,3,4\nTotal,4,6\n", "line 4: looks like a row of totals"),
        ("name,start,end,file\njoke,1,2,b.mp4\n", "names none of the videos"),
    ],
)
def test_what_is_unclear_is_refused(read, text, reason):
    with pytest.raises(ValueError, match=reason):
        read(text)


@pytest.mark.parametrize(
    "name, expected",
    [
        ("p1/task.mp4", [0]),
        ("task", [0, 1]),
        ("p2", [1]),
        (r"C:\Study\p2\task.mp4", [1]),
        (r"D:\elsewhere\p10.mov", [2]),
        ("p3/task.mp4", []),
        ("0.mov", []),
    ],
)
def test_a_row_reaches_the_videos_that_it_names_and_no_other(name, expected):
    videos = ["/study/p1/task.mp4", "/study/p2/task.mp4", "/study/p10.mov"]
    assigned, unknown = Markers([(*JOKE, name), ("rest", 0, 1)]).assign(videos)
    assert [at for at, video in enumerate(videos) if JOKE in assigned[video]] == expected
    assert unknown == ([] if expected else [name])
