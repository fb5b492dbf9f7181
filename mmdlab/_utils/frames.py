"""Data frames as strict JSON, with their types, missing values and infinities intact."""

import math
from typing import Any

import pandas as pd


def _plain(value: Any) -> Any:
    if pd.isna(value):
        return None
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def frame_to_json(frame: pd.DataFrame) -> dict[str, Any]:
    flat = frame.reset_index(drop=frame.index.name is None)
    columns = {
        name: {"dtype": str(column.dtype), "values": [*map(_plain, column.tolist())]} for name, column in flat.items()
    }
    return {"index": frame.index.name, "columns": columns}


def frame_from_json(stored: dict[str, Any]) -> pd.DataFrame:
    frame = pd.DataFrame({name: pd.Series(c["values"], dtype=c["dtype"]) for name, c in stored["columns"].items()})
    return frame.set_index(stored["index"]) if stored["index"] else frame
