import pytest
from support.tables import read_content

from nervura.io.text import read_text

WORDS = {
    "cp1252": [
        "Maceió",
        "São Luís,Belém",
        "Málaga,Logroño",
        "Nîmes,Sète",
        "Gießen,Köln",
        "£5,Café",
    ],
    "mac_roman": ["São Paulo,Goiânia,Conceição,Niterói", "München,Düsseldorf,Würzburg"],
    "cp850": ["São Paulo,Goiânia,Conceição,Niterói"],
    "cp1250": ["Łódź,Gdańsk,Wrocław,Częstochowa", "Plzeň,Přerov,Třebíč,Děčín"],
    "cp1251": ["Москва,Казань,Самара"],
    "cp1253": ["Αθήνα,Πάτρα,Λάρισα"],
    "gbk": ["北京,上海,广州,深圳"],
    "cp932": ["東京,大阪,さいたま"],
    "utf_8": ["é", "Łódź,北京,😀"],
    "utf_16_le": ["São Luís,Belém"],
}


@pytest.mark.parametrize(
    ("encoding", "words"), [(name, words.split(",")) for name in WORDS for words in WORDS[name]]
)
def test_short_file_is_decoded_and_a_guess_is_reported(tmp_path, encoding, words):
    text = "city;n\n" + "".join(f"{word};{index}\n" for index, word in enumerate(words * 2))
    table = read_content(tmp_path, text.encode(encoding))
    assert table.frame["city"].to_list() == words * 2
    expected_options = [] if encoding.startswith("utf") else ["encoding"]
    assert [diagnostic.option for diagnostic in table.diagnostics] == expected_options


@pytest.mark.parametrize("text", ["'é' é", "a é b", "20°C"])
def test_isolated_accents_are_not_read_as_another_script(tmp_path, text):
    (path := tmp_path / "text").write_text(text, "cp1252")
    assert read_text(path) == text
