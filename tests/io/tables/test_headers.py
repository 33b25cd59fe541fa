"""Headers of several lines, sub-headers and headers of numbers."""

import numpy as np
import pytest
from support.tables import read_content

NUMBERS = "".join(f"s{i},{i},{i % 3}.5,{i * i},{7 - i}\n" for i in range(20))
ANSWERS = "".join(
    f"{900 + i},{'Car' * (i % 2)},{'Bus' * (i % 3 == 0)},{'Yes' if i % 4 else 'No'}\n"
    for i in range(20)
)
LEVELS = "".join(f"{900 + i},{'ab'[i % 2]},{'cde'[i % 3]}\n" for i in range(20))


@pytest.mark.parametrize(
    ("header", "body", "expected"),
    [
        (",Yes,,No,\nsite,no.,%,no.,%\n", NUMBERS, "site,Yes no.,Yes %,No no.,No %"),
        (",2019,,2020,\nsite,n,sd,n,sd\n", NUMBERS, "site,2019 n,2019 sd,2020 n,2020 sd"),
        (
            ",Old,,New,\n,Men,,Men,Women\nsite,n,sd,n,n\n",
            NUMBERS,
            "site,Old Men n,Old Men sd,New Men n,New Women n",
        ),
        (
            "site,Birth,Death,Life,Net\n,rate,rate,span,gain\n",
            NUMBERS,
            "site,Birth rate,Death rate,Life span,Net gain",
        ),
        ("site,w,x,y,z\n,kg,cm,m/s,°C\n", NUMBERS, "site,w,x,y,z"),
        ("site,w,x,y,z\nstring,c,c,c,0 1\nmeta,,,,class\n", NUMBERS, "site,w,x,y,z"),
        ("site,w,x,y,z\nd,continuous,continuous,time,d\n,,,,\n", NUMBERS, "site,w,x,y,z"),
        (
            "site,w,x,y,z\nWho?,How?,Why?,When?,If?\n"
            + ",".join(['"{""ImportId"":""Q""}"'] * 5)
            + "\n",
            NUMBERS,
            "site,w,x,y,z",
        ),
        ("ID,Use?,,Swim?\n,Car,Bus,Response\n", ANSWERS, "ID,Use? Car,Use? Bus,Swim?"),
        ("ID,Use?,Swim?\n,Response,Response\n", LEVELS, "ID,Use?,Swim?"),
        ("ID,Usa?,Nada?\n,Resposta,Resposta\n", LEVELS, "ID,Usa? Resposta,Nada? Resposta"),
        ("site,conc,ratio,260,280\n", NUMBERS, "site,conc,ratio,260,280"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_every_header_line_is_kept_out_of_the_rows(tmp_path, header, body, expected):
    frame = read_content(tmp_path, header + body).frame
    assert (frame.columns, len(frame)) == (expected.split(","), 20)


def test_first_row_without_an_identifier_is_data(tmp_path):
    assert len(read_content(tmp_path, "ID,x,y\n,a,new\n" + LEVELS).frame) == 21


@pytest.mark.parametrize("names", [[], ["conc"], ["conc", "ratio"]])
def test_wavelengths_are_a_header(tmp_path, names):
    names = ["Sample", *names, *map(str, np.arange(220, 240, 0.5))]
    values = np.random.default_rng(0).random((8, len(names) - 1)).round(4)
    rows = [names, *([f"S{index}", *map(str, row)] for index, row in enumerate(values))]
    table = read_content(tmp_path, "Mode:\tDNA\nSerial:\tX1\n" + "\n".join(map("\t".join, rows)))
    assert (table.frame.columns, len(table.frame), table.metadata["header_line"]) == (names, 8, 3)


def test_name_that_a_model_knows_selects_its_header_line(tmp_path):
    content = "site,Birth,Death,Life,Net\n,rate,rate,span,gain\n" + NUMBERS
    frame = read_content(tmp_path, content, numeric_columns=["Birth", "gain", "rate"]).frame
    assert frame.columns == ["site", "Birth", "Death rate", "Life span", "gain"]
