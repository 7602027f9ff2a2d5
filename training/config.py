"""Directories and settings of a training run. Environment variables override them, as the smoke run does."""

import os
from pathlib import Path

from training import paths

DATA_DIRECTORY = paths.DATA
PACKAGE_DATA_DIRECTORY = paths.SHIPPED
RECIPE_DIRECTORY = paths.ROOT / "training"
SYNTHETIC_DIRECTORY = RECIPE_DIRECTORY / "synthetic"
BUILD_DIRECTORY = Path(os.environ.get("TRAINING_BUILD_DIRECTORY", paths.BUILD))
OUTPUT_DIRECTORY = Path(os.environ.get("TRAINING_OUTPUT_DIRECTORY", paths.SHIPPED))
NLTK_DIRECTORY = Path(os.environ.get("NLTK_DATA", paths.BUILD / "nltk" / "lib" / "nltk_data")) / "corpora"

TEACHER_ENCODER = os.environ.get("TRAINING_TEACHER_ENCODER", "FacebookAI/roberta-large")
STUDENT_ENCODER = os.environ.get("TRAINING_STUDENT_ENCODER", "intfloat/e5-small-v2")
# The labels are the mean of this many teachers, which differ only in their seed.
TEACHER_COUNT = int(os.environ.get("TRAINING_TEACHER_COUNT", "2"))
# The fraction of every data set that is used.
DATA_FRACTION = float(os.environ.get("TRAINING_DATA_FRACTION", "1"))
# A training loop that would take longer than this skips batches, and still completes its learning rate schedule.
MAX_SECONDS = float(os.environ.get("TRAINING_MAX_SECONDS", "inf"))
