"""Fuzz tests: a reader of a text format returns a result or raises NervuraError."""

import io
import random
import zipfile

import pandas as pd
import pytest
from support.fuzzing import TRIAL_COUNT, assert_reads_or_rejects, mutate_bytes
from support.samples import make_shops
from support.workbooks import Percent, write_ods, write_xls, write_xlsx

import nervura
from nervura.io.phones import read_phones

SEED_FILES = {
    "t.csv": (
        nervura.read_table,
        "Shops\n\n" + make_shops(12).write_csv() + "Total,,1,2,3,4,\nSource: us\n",
    ),
    "t.txt": (nervura.read_table, make_shops(12).write_csv(separator=";", decimal_comma=True)),
    "t.arff": (
        nervura.read_table,
        "@relation r\n@attribute a integer [1,9]\n@attribute b {x,'y z'}\n"
        "@attribute c date 'dd/MM/yy HH:mm'\n@data\n1,x,'01/02/20 03:04' % c\n{0 2,1 'y z'},{2}\n",
    ),
    "eurostat.tsv": (
        nervura.read_table,
        "unit,geo\\time\t2019 \t2020 \nNR,AT\t1 \t: c\nNR,BE\t2 p\t3.5 \nNR,CY\t: \t4 e\n",
    ),
    "subtotals.csv": (
        nervura.read_table,
        ",Yes,,No,\nsite,n,%,n,%\n" + "a,1,2,3,4\nb,5,6,7,8\nTotal,6,8,10,12\n" * 3,
    ),
    "orange.tab": (nervura.read_table, "x\ty\nc\tstring\n\tmeta\n1\ta\n2\tb\n3\tc\n"),
    "escapes.csv": (nervura.read_table, 'x,y\n1,"a \\"b\\" c"\n2,d\\,e\n3,\'f\'\n'),
    "t.dat": (nervura.read_table, "2\n# a remark\n1.5 2 A\nx 4 B weight=2\n5 6 fixed=1,2\n"),
    "som.cod": (nervura.read_codebook, "2 hexa 2 2 bubble\n1 2 A\n3 4\n5 6 B C\n7 8\n"),
    "lvq.cod": (nervura.read_codebook, "2 lvq\n1 2 A\n3 4 B\n5 6 B\n"),
    "t.lab": (read_phones, "separator ;\n#\n0.1 125 pau\n0.25 125 aa1\n0.5 125 iy\n"),
    "t.cfg": (
        lambda path: nervura.Grammar.from_text(path.read_text("latin-1")).accepts("aab"),
        "%start S\nS -> 'a' S [0.4] | A \"b\" [0.6] # x\nA -> [0.5] | A A [0.1] | 'a' [0.4]\n",
    ),
}


@pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
@pytest.mark.parametrize("name", SEED_FILES)
def test_mutated_text_file_is_read_or_rejected(name, tmp_path):
    (read_file, text), rng, path = SEED_FILES[name], random.Random(0), tmp_path / name
    path.write_bytes(text.encode())
    assert read_file(path) is not None
    contents = (mutate_bytes(text.encode(), rng) for _ in range(TRIAL_COUNT))
    assert_reads_or_rejects(read_file, path, contents)


@pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
@pytest.mark.parametrize("write_workbook", [write_xlsx, write_ods])
def test_workbook_with_mutated_xml_is_read_or_rejected(write_workbook, tmp_path):
    rows = [[None, "Size"], ["site", "min", "max"], ["a", Percent(0.5), 2], [None, Percent(1), 4]]
    write_workbook(rows, {(0, 1): (1, 2), (2, 0): (2, 1)}, file := io.BytesIO())
    archive, rng = zipfile.ZipFile(file), random.Random(0)
    members = [name for name in archive.namelist() if "sheet2" in name or name == "content.xml"]

    def mutate_archive():
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as mutated:
            for name in archive.namelist():
                content = archive.read(name)
                mutated.writestr(name, mutate_bytes(content, rng) if name in members else content)
        return buffer.getvalue()

    contents = (mutate_archive() for _ in range(TRIAL_COUNT))
    assert_reads_or_rejects(nervura.read_table, tmp_path / "table", contents)


@pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
@pytest.mark.parametrize(
    "write_file",
    [
        lambda frame, path: frame.to_period("M").to_parquet(path),
        lambda frame, path: write_xls([list(frame), ["a", Percent(1)]], {(1, 0): (2, 1)}, path),
    ],
    ids=["parquet", "xls"],
)
def test_binary_file_with_replaced_bytes_is_read_or_rejected(write_file, tmp_path):
    frame = pd.DataFrame({"x": [1, 1], "y": ["a", "b"]}, pd.date_range("2020-01-01", periods=2))
    write_file(frame, path := tmp_path / "table")
    assert not nervura.read_table(path).is_empty()
    content, rng = path.read_bytes(), random.Random(0)
    indices = (rng.randrange(len(content)) for _ in range(TRIAL_COUNT))
    contents = (content[:index] + rng.randbytes(1) + content[index + 1 :] for index in indices)
    assert_reads_or_rejects(nervura.read_table, path, contents)
