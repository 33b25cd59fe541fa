import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from nervura import apply_table, load, map_table, read_table, save, train_table

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
TOPIC_WORDS = {
    "oil": "oil barrel crude refinery pipeline opec tanker drilling",
    "farm": "wheat harvest grain crop tractor drought soil maize",
    "bank": "loan interest deposit credit mortgage lender savings debt",
}


def write_documents(directory, seed=0):
    rng = np.random.default_rng(seed)
    for topic, words in TOPIC_WORDS.items():
        (directory / topic).mkdir(parents=True)
        for index in range(25):
            text = " ".join(rng.choice([*words.split(), "the", "news", "today", "café"], 30))
            encoding = ["utf-8", "utf-16", "cp1252"][index % 3]
            (directory / topic / f"{index}.txt").write_text(text, encoding)
    return directory


def test_a_directory_of_documents_is_clustered_and_named_by_keywords(tmp_path):
    result = map_table(write_documents(tmp_path / "train"), groups=3)
    topics = [name.split("/")[0] for name in result.rows["name"]]
    assert adjusted_rand_score(result.rows["group"], topics) == 1
    for group_name, topic in zip(result.rows["group"], topics, strict=True):
        assert set(group_name.lower().split(", ")) < set(TOPIC_WORDS[topic].split())
    assert "café" in result.to_html()
    save(result.model, tmp_path / "model")
    applied = apply_table(load(tmp_path / "model"), write_documents(tmp_path / "test", seed=1))
    assert applied.rows["group"].to_list() == result.rows["group"].to_list()
    assert "% of texts" in applied.to_html()


def test_a_text_column_predicts_a_class(tmp_path):
    table = read_table(write_documents(tmp_path)).select("text", topic="folder")
    model = train_table(table, "topic", budget=0.01).model
    queries = pl.DataFrame({"text": ["A drought hit the wheat harvest", "zzz"]})
    assert apply_table(model, queries).rows["prediction"].to_list() == ["farm", None]
