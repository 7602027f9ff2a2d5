"""The directories that the training recipes read and write."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("EMOTOOLS_DATA", ROOT.parent / "shared" / "data"))
BUILD = ROOT / "build" / "training"
SHIPPED = ROOT / "emotools" / "data"
