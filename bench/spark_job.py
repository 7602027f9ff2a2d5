"""Time Spark jobs on a local cluster.

`python -P bench/spark_job.py FILE` prints the wall-clock seconds of a session's first and second scoring job. This
module imports only the public API and nothing from bench/, so that PYTHONPATH can select any checkout.
"""

import os
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

EXECUTOR_COUNT = 2


def create_spark_session() -> Any:
    """Start a session with EXECUTOR_COUNT single-core executors on loopback."""
    from pyspark.sql import SparkSession

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    builder = SparkSession.builder.master(f"local-cluster[{EXECUTOR_COUNT},1,1024]").config("spark.ui.enabled", "false")
    session = builder.config("spark.ui.showConsoleProgress", "false").config("spark.log.level", "ERROR").getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    return session


def measure_spark_seconds(session: Any, path: Path, score_type: str = "vad", **options: Any) -> float:
    """Return the wall-clock seconds to read the JSON lines at `path` and score them with `options`."""
    import emotools.spark

    start_time = time.perf_counter()
    frame = session.read.json(str(path), "id long, text string")
    getattr(emotools.spark, score_type)(frame, **options).write.format("noop").mode("overwrite").save()
    return time.perf_counter() - start_time


def main(path: Path) -> None:
    with create_spark_session() as session:
        # This job also starts the executors, which keeps their start-up out of the timings.
        tasks = session.sparkContext.parallelize(range(EXECUTOR_COUNT), EXECUTOR_COUNT)
        origins = set(tasks.map(lambda _: find_spec("emotools").origin).collect())
        if origins != {find_spec("emotools").origin}:
            raise SystemExit(f"the executors import another emotools than the driver: {', '.join(origins)}")
        print(measure_spark_seconds(session, path), measure_spark_seconds(session, path))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
