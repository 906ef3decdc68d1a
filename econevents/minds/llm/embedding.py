"""all-MiniLM-L6-v2 on this machine. It is downloaded from Hugging Face on first use."""

import os
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from econevents.engine.errors import InputError
from econevents.minds.llm.settings import StoppedError

MINILM = "all-MiniLM-L6-v2"
_REPOSITORY = f"Xenova/{MINILM}"


def embed(text: str) -> NDArray[np.float32]:
    session, tokenizer = _model()
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    vector: NDArray[np.float32] = session.run(None, inputs)[0][0].mean(axis=0)
    return vector


@cache
def require() -> None:
    """Raise unless the model could run here. It loads and downloads nothing."""
    if not all(map(find_spec, ("onnxruntime", "tokenizers"))):
        raise InputError(
            'Memory with the local embedding model needs the extra `llm`: pip install ".[llm]". '
            "To do without it, give --set memory=false, or name a hosted embedding_model."
        )


@cache
def _model() -> tuple[Any, Any]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    require()
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_file("tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # idle threads would spin, and starve the calls in flight
    weights = _file("onnx/model.onnx")
    return onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"]), tokenizer


def _file(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(_REPOSITORY, name), str):
        return cached
    try:
        return str(hf_hub_download(_REPOSITORY, name))
    except OSError as error:
        raise StoppedError(
            f"Cannot download the embedding model {_REPOSITORY} from Hugging Face: {error}"
        ) from None
