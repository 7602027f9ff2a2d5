"""On two real executors, which the test starts on loopback."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

import emotools.spark
from bench.spark_job import create_spark_session
from tests.cli_helpers import EXAMPLES, get_json_records

pytestmark = [pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java"), pytest.mark.xdist_group("spark")]


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    os.environ["SPARK_LOCAL_DIRS"] = str(tmp_path_factory.mktemp("spark"))
    with create_spark_session() as session:
        session.conf.set("spark.sql.shuffle.partitions", "2")
        yield session.read.json(str(EXAMPLES / "reviews.jsonl"), "id long, text string").repartition(3)


def collect_scores(frame, key):
    return [
        row[key] and {n: v for n, v in row[key].asDict().items() if not isinstance(v, str)}
        for row in sorted(frame.collect())
    ]


def test_scores_equal_the_commands(frame):
    scored = emotools.spark.aam(emotools.spark.vad(frame))
    scored = emotools.spark.be(scored, lexicon=Path("emotions.tsv"), scale="0,1", weight="tfidf")
    expected = get_json_records(
        "emo-vad reviews.jsonl | emo-aam | emo-be --lexicon emotions.tsv --scale 0,1 --weight tfidf"
    )
    os.remove("emotions.tsv")  # the executors must not need it
    scored.cache()
    for key in ("vad", "aam", "be"):
        assert collect_scores(scored, key) == [record[key] for record in expected]


def test_existing_column_is_not_overwritten(frame):
    with pytest.raises(emotools.UsageError, match="into="):
        emotools.spark.vad(emotools.spark.vad(frame))


@pytest.mark.parametrize("function", [emotools.spark.vad, emotools.spark.aam])
def test_unknown_option_is_refused_on_the_driver(frame, function):
    with pytest.raises(emotools.UsageError, match="colour"):
        function(frame, colour="red")


def test_idf_survives_executor_failure(frame, working_directory):
    marker_path = str(working_directory / "killed")

    def kill_executor_once(batches):
        for batch in batches:
            try:
                os.close(os.open(marker_path, os.O_CREAT | os.O_EXCL))
            except FileExistsError:
                yield batch
                continue
            process = os.getpid()
            while Path(f"/proc/{process}/comm").read_text().strip() != "java":
                process = int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])
            os.kill(process, signal.SIGKILL)
            os._exit(1)

    scored = emotools.spark.vad(frame.mapInArrow(kill_executor_once, frame.schema), lexicon="wkb", weight="tfidf")
    assert collect_scores(scored, "vad") == [
        record["vad"] for record in get_json_records("emo-vad --lexicon wkb --weight tfidf reviews.jsonl")
    ]
    assert os.path.exists(marker_path)


def test_column_names_with_dots_and_backticks(frame):
    schema = "`review.text` string, `a``b` string, post struct<text: string>"
    source = frame.sparkSession.createDataFrame([("love", "love", ("love",))], schema)
    for index, field in enumerate(["review.text", "`review.text`", "a`b", "post.text"]):
        source = emotools.spark.vad(
            source, field, into=f"vad_f{index}", lexicon="wkb", weight=None if index else "tfidf"
        )
    [row] = source.collect()
    assert [row[f"vad_f{index}"].valence for index in range(4)] == [3] * 4


def test_no_spark_context_is_needed(frame, monkeypatch):
    """As on Spark Connect. pyspark's own classic code may still use the context."""
    original = type(frame.sparkSession).sparkContext

    def get_context(session):
        assert not sys._getframe(1).f_globals["__name__"].startswith("emotools")
        return original.fget(session)

    monkeypatch.setattr(type(frame.sparkSession), "sparkContext", property(get_context))
    scored = emotools.spark.vad(frame, lexicon="wkb", weight="tfidf")
    assert scored.first()["vad_scorer"] == emotools.Scorer(lexicon="wkb", weight="tfidf").scorer_id


def test_scorer_cache_is_keyed_by_content():
    def get_scorer(rating):
        Path("custom.csv").write_text(f"word,valence\ncake,{rating}\n")
        return emotools.spark._ScorerFactory("vad", {"lexicon": "custom.csv", "scale": "1,9"}).get_scorer()

    assert get_scorer(7) is get_scorer(7)
    assert get_scorer(8)("cake")["valence"][0] == 3
