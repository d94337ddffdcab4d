"""Models from run folders of format 1."""

import numpy as np

from earlex.store import State, prefixed


def migrated(state: State) -> State:
    """Those embedded a word along `axes` alone, where words lie closer than they do now."""
    if "embedder.axes" in state:
        return state
    width, out = state["axes"].shape
    shapes = {"hidden.weight": (1, width), "hidden.bias": 1, "correction": (1, out), "bias": out}
    embedder = {key: np.zeros(shape, np.float32) for key, shape in shapes.items()}
    embedder["axes"] = state["axes"]
    added = {"entries.nearness": np.array(0.72), "votes": np.zeros(0, np.float16)}
    return state | prefixed("embedder", embedder) | added
