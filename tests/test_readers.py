"""Data sets in every layout, and tables as people save them."""

import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import ferpy
from tests.support import shared


def write(root, files):
    for name, text in (files if isinstance(files, dict) else dict.fromkeys(files, "")).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def facts(path, **options):
    return [(sample.label, sample.person) for sample in ferpy.read_dataset(path, **options).samples]


def test_folders(tmp_path):
    write(
        tmp_path,
        [
            "Wink/7_a.jpg",
            "Wink/deep/8_a.PNG",
            "wink/07_b.jpg",
            "calm/9_a.heic",
            "calm/.hidden.jpg",
            "calm/x.doc",
            "loose.jpg",
        ],
    )
    assert facts(tmp_path) == [("Wink", None)] * 2 + [("calm", None), ("Wink", None)]
    assert [person for _, person in facts(tmp_path, person=r"(\d+)_")] == ["7", "8", "9", "7"]
    assert ferpy.read_dataset(tmp_path).skipped == [
        ("calm/x.doc", "not a photo"),
        ("loose.jpg", "not in a label's folder"),
    ]


def test_split_folders_and_public_names_in_them(tmp_path):
    write(tmp_path, ["train/sad/S005_001_00000011.png", "test/glad/S010_002_00000014.png"])
    assert facts(tmp_path) == [("glad", "S010"), ("sad", "S005")]


@given(
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.sampled_from(["", "\ufeff", "My faces, 2026\n\n", "sep=;\n"]),
    st.booleans(),
    st.sampled_from(["", "\0" * 9]),
)
def test_a_csv_as_people_save_it(tmp_path_factory, separator, newline, case, title, padded, tail):
    rows = [
        [case("label"), case("file name"), case("person")],
        ["glad", '"a, b.jpg"', "01"],
        [],
        ["", "", ""],
        ["sad", "x\\c.jpg", "1"],
        ["GLAD", "d.jpg"],
    ]
    path = tmp_path_factory.mktemp("csv") / "list.csv"
    text = newline.join((separator + " " * padded).join(row) for row in rows)
    path.write_bytes((title + text + tail).encode())
    samples = ferpy.read_dataset(path).samples
    assert [(str(s.image.relative_to(path.parent)), s.label, s.person) for s in samples] == [
        ("a, b.jpg", "glad", "1"),
        ("x/c.jpg", "sad", "1"),
        ("d.jpg", "glad", None),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n1,2", "no header line"),
        ("path,label\na,b.jpg,glad", "line 2: has more cells"),
        ("path,label,Label\na,b,c", "two columns"),
        ("path,label\na.jpg,", "no label"),
        ("emotion,pixels\n9,0", "unknown label '9'.*0 anger"),
        ('path,label\na.jpg,"glad\nb.jpg,sad\n', "quote"),
    ],
)
def test_an_unclear_csv_names_the_cause(tmp_path, text, words):
    with pytest.raises(ValueError, match=words):
        ferpy.read_dataset(write(tmp_path, {"a.csv": text}) / "a.csv")


def test_fer2013_and_its_votes(tmp_path):
    pixels = " ".join(str(i % 256) for i in range(2304))
    write(
        tmp_path,
        {
            "fer2013.csv": f"emotion,pixels,Usage\n0,{pixels},Training\n"
            f"3,{pixels},Training\n6,1 2,Training\n"
        },
    )
    dataset = ferpy.read_dataset(tmp_path)
    assert [sample.label for sample in dataset.samples] == ["anger", "happiness"] and len(
        dataset.skipped
    ) == 1
    assert dataset.samples[0].image[1, 0] == 48 and dataset.samples[0].cropped
    header = "Usage,Image name,fear,neutral,happiness,surprise,sadness,"
    header += "anger,disgust,contempt,unknown,NF\n"
    votes = ["T,a,4,2,1,1,1,1,0,0,0,0", "T,b,5,5,0,0,0,0,0,0,0,0", "T,,0,0,0,0,0,0,0,0,0,10"]
    assert facts(write(tmp_path, {"fer2013new.csv": header + "\n".join(votes)})) == [("fear", None)]
    with pytest.raises(ValueError, match="2 rows for 3 images"):
        ferpy.read_dataset(write(tmp_path, {"fer2013new.csv": header + "\n".join(votes[:2])}))


@pytest.mark.parametrize("trees", [("cohn-kanade-images", "Emotion", "FACS"), ("all",) * 3])
def test_ck_plus(tmp_path, trees):
    images, emotions, facs = (f"{tree}/S005/00" for tree in trees)
    write(
        tmp_path,
        [f"{images}{s}/S005_00{s}_000000{f:02}.png" for s in (1, 2, 3) for f in (1, 5, 11)],
    )
    write(
        tmp_path,
        {
            f"{emotions}{s}/S005_00{s}_00000011_emotion.txt": f"   {code}.0000000e+00\n"
            for s, code in ((1, 3), (3, 7))
        },
    )
    write(
        tmp_path,
        {
            f"{facs}1/S005_001_00000011_facs.txt": "  9.0000000e+00  4.0000000e+00\n\n"
            "  1.7000000e+00  0.0000000e+00\n",
            f"{facs}2/S005_002_00000011_facs.txt": "1.2e+01 2.0e+00",
        },
    )
    dataset = ferpy.read_dataset(tmp_path)
    assert [(s.image.name[5:17], s.label) for s in dataset.samples] == [
        ("001_00000001", "neutral"),
        ("001_00000011", "disgust"),
        ("003_00000011", "surprise"),
    ]
    assert dataset.skipped == [("S005_002", "no label")]
    units = ferpy.read_action_units(tmp_path)
    assert (units.columns, units.labels, units.people) == (
        ["AU09", "AU12", "AU17"],
        ["disgust", None],
        ["S005"] * 2,
    )
    assert_array_equal(units.table, [[4, 0, -1], [0, 2, 0]])


def test_jaffe_kdef_and_raf_db(tmp_path):
    assert facts(write(tmp_path / "j", ["KA.AN1.39.tiff", "YM.FE2.68.tiff"])) == [
        ("anger", "KA"),
        ("fear", "YM"),
    ]
    assert facts(write(tmp_path / "k", ["AF01/AF01AFS.JPG", "BF01/BF01SUHL.JPG"])) == [
        ("fear", "F01"),
        ("surprise", "F01"),
    ]
    with pytest.raises(ValueError, match=r"KA\.XX1.*unknown label 'XX'"):
        facts(write(tmp_path / "j", ["KA.XX1.1.tiff"]))
    raf = write(
        tmp_path / "r",
        {
            "EmoLabel/list_patition_label.txt": "train_1.jpg 5\n\ntest_1.jpg 1\ntest_2.jpg 7\n",
            "Image/aligned/train_1_aligned.jpg": "",
            "Image/original/test_1.jpg": "",
        },
    )
    dataset = ferpy.read_dataset(raf / "EmoLabel" / "list_patition_label.txt")
    assert [(s.label, s.cropped) for s in dataset.samples] == [
        ("sadness", True),
        ("surprise", False),
    ]
    assert dataset.skipped == [("test_2.jpg", "its image is missing")]


@pytest.mark.parametrize(
    "text",
    [
        "frame, success, AU01_r, AU01_c, AU28_c\n1, 1, 2.5, 1, 1\n2, 0, 0, 0, 0\n",
        "frame;SUCCESS;au01_c;au01_r;au28_c\r\n1;TRUE;1;2,5;1\r\n\r\n2;FALSE;0;0;0",
        "AU01,AU28,anger,frame\n2.5,1,0.3,0\n,,,1\n",
        "AU01,AU28\n2.5,1\n,\n",
    ],
)
def test_openface_and_pyfeat(tmp_path, text):
    units = ferpy.read_action_units(write(tmp_path, {"glad/ann.csv": text}))
    assert (units.columns, units.labels[0], units.people[0]) == (["AU01", "AU28"], "glad", "ANN")
    assert_array_equal(units.table, [[2.5, 1], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("name", "columns"), [("openface_output", 18), ("pyfeat_output", 20), ("ckplus_presence", 24)]
)
def test_real_action_unit_files(name, columns):
    path = shared("data", "action-units", f"{name}.csv")
    units = ferpy.read_action_units(path)
    assert units.table.shape == (len(path.read_text().splitlines()) - 1, columns)
    assert len(units.regions["eyes"]) == 7


def test_a_cut_off_row_of_action_units_is_named(tmp_path):
    with pytest.raises(ValueError, match="line 3: is cut short"):
        ferpy.read_action_units(write(tmp_path, {"a.csv": "label,action_units\nglad,6 12\nsad"}))


def test_spellings_of_one_label_are_merged(tmp_path):
    rows = "path,label\na,gl\u00e4d\nb,gl\u00e4d\nc,Gla\u0308d.\nd,\uff47l\u00e4d\0"
    assert facts(write(tmp_path, {"a.csv": rows}) / "a.csv") == [("gl\u00e4d", None)] * 4


@pytest.mark.parametrize(
    ("first", "second"),
    [("AF01HAS.JPG", "AF01SAS.JPG"), ("KA.HA1.1.tiff", "KA.SA1.2.tiff"), ("AF01HAS.JPG", "a.jpg")],
)
@pytest.mark.parametrize("around", ["", "own/", "train/"])
def test_label_folders_outrank_file_names(tmp_path, around, first, second):
    write(tmp_path, [f"{around}positive/{first}", f"{around}negative/{second}"])
    assert [label for label, _ in facts(tmp_path)] == ["negative", "positive"]
    assert facts(tmp_path)[1][1] in ("F01", "KA")


def test_label_folders_outrank_the_emotion_files_of_ck_plus(tmp_path):
    for label, name in ("good", "S005_001_00000011"), ("poor", "S010_002_00000014"):
        files = {".png": "", "_emotion.txt": "3", "_facs.txt": "9 4"}
        write(tmp_path, {f"{label}/{name}{ending}": text for ending, text in files.items()})
    assert facts(tmp_path) == [("good", "S005"), ("poor", "S010")]
    assert ferpy.read_action_units(tmp_path).labels == ["good", "poor"]


@pytest.mark.parametrize(
    "names",
    [
        ["KDEF/AF01/AF01HAS.JPG", "KDEF/BM02/BM02SAS.JPG", "AKDEF/FHAS.JPG"],
        ["download/F01/AF01HAS.JPG", "download/M02/BM02SAS.JPG"],
        ["test/KA.HA1.1.tiff", "train/YM.SA1.2.tiff"],
        ["KA/KA.HA1.1.tiff", "YM/YM.SA1.2.tiff"],
    ],
)
def test_a_public_sets_own_folders_are_no_labels(tmp_path, names):
    assert [label for label, _ in facts(write(tmp_path, names))] == ["happiness", "sadness"]


@pytest.mark.parametrize("layout", ["{0}/{1}", "{1}/{0}", "archive/{0}/{1}/ann"])
@pytest.mark.parametrize(
    ("folder", "split"),
    [
        ("Training", "train"),
        ("train-data", "train"),
        ("PublicTest", "validation"),
        ("val_set", "validation"),
        ("PrivateTest", "test"),
        ("Test Images", "test"),
    ],
)
def test_split_folders_never_become_labels(tmp_path, layout, folder, split):
    names = [f"{layout.format(folder, label)}/a.jpg" for label in ("testy", "valiant")]
    dataset = ferpy.read_dataset(write(tmp_path, [*names, f"{folder}/loose.jpg"]))
    assert [(s.label, s.split) for s in dataset.samples] == [("testy", split), ("valiant", split)]
    assert dataset.skipped == [(f"{folder}/loose.jpg", "not in a label's folder")]


def test_raf_db_with_both_subsets_is_the_basic_one(tmp_path):
    for subset, code in ("basic", 4), ("compound", 1):
        listing = f"train_1.jpg {code}\ntest_1.jpg {code}\n"
        write(tmp_path / subset, {"EmoLabel/list_patition_label.txt": listing})
        write(tmp_path / subset, ["Image/original/train_1.jpg", "Image/original/test_1.jpg"])
    assert [(s.name[:5], s.label, s.split) for s in ferpy.read_dataset(tmp_path).samples] == [
        ("basic", "happiness", "train"),
        ("basic", "happiness", "test"),
    ]
    with pytest.raises(ValueError, match="compound subset; give the basic one"):
        ferpy.read_dataset(tmp_path / "compound")


@pytest.mark.parametrize("nothing", ["n/a", "N/A", "#N/A", "NA", "nan", "-", "?", "NULL"])
def test_a_missing_value_is_neither_person_nor_label(tmp_path, nothing):
    rows = f"a,glad,{nothing},Training,1\nb,{nothing},ann,,1\nNA.HA1.1.tiff,glad,NA,test,1\n"
    path = write(tmp_path, {"a.csv": "path,label,person,split,AU01\n" + rows}) / "a.csv"
    assert facts(path) == [("glad", None), ("glad", "NA")]  # one of JAFFE's people is NA
    assert [sample.split for sample in ferpy.read_dataset(path).samples] == ["train", "test"]
    units = ferpy.read_action_units(path)
    assert (units.labels[:2], units.people[:2]) == (["glad", None], [None, "ANN"])


def test_pyfeats_identities_hold_within_one_file_only(tmp_path):
    text = "AU01,Identity,input\n1,Person_0,x/p7_a.png\n0,Person_1,x/p8_a.png\n"
    write(tmp_path, dict.fromkeys(["train/glad/ann_1.csv", "val_set/sad/bob_1.csv"], text))
    units = ferpy.read_action_units(tmp_path)
    assert units.people == ["ANN_1", "ANN_1", "BOB_1", "BOB_1"]
    assert (units.labels[::2], units.splits[::2]) == (["glad", "sad"], ["train", "validation"])
    one_file = tmp_path / "train" / "glad" / "ann_1.csv"
    assert ferpy.read_action_units(one_file).people == ["PERSON_0", "PERSON_1"]

    assert ferpy.read_action_units(tmp_path, r"(\w+)_1").people == ["ANN", "ANN", "BOB", "BOB"]
    assert ferpy.read_action_units(one_file, r"p\d").people == ["P7", "P8"]
    with pytest.raises(ValueError, match="does not match"):
        ferpy.read_action_units(tmp_path, "zzz")


def test_ferpys_own_guess_is_no_label(tmp_path):
    write(tmp_path, {"glad/a.csv": "file,expression,mouth_visible,AU12\na.jpg,anger,1,0.5\n"})
    assert ferpy.read_action_units(tmp_path).labels == ["glad"]


def test_infinity_is_no_intensity(tmp_path):
    with pytest.raises(ValueError, match="line 2: 'inf' is not a number"):
        ferpy.read_action_units(write(tmp_path, {"a.csv": "label,AU01\nglad,inf"}))


def test_odd_folders_are_read_in_natural_order(tmp_path):
    write(tmp_path, {f"a/{n}.{kind}": "AU01\n1" for n in (10, 2, 1) for kind in ("jpg", "csv")})
    write(tmp_path, ["b/1.jpg"])
    (tmp_path / "a" / "self").symlink_to("self")
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    for name in "pipe.csv", "pipe_facs.txt", "pipe_emotion.txt":
        os.mkfifo(tmp_path / "b" / name)
    names = [sample.name for sample in ferpy.read_dataset(tmp_path).samples]
    assert names == ["a/1.jpg", "a/2.jpg", "a/10.jpg", "b/1.jpg"]
    assert ferpy.read_action_units(tmp_path).people == ["1", "2", "10"]
