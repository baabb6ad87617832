"""Chronos-2 on PyTorch, ONNX Runtime and OpenVINO, each made ready to run one batch.

PyTorch runs the library's whole `predict`. The others run only the exported encoder, at a fixed
shape, which flatters them: they skip scaling, patching, the embedding and the head.
"""

import copy
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nncf
import numpy as np
import onnxruntime
import openvino
import torch
from chronos import Chronos2Pipeline
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_dynamic

Batch = NDArray[np.float32]
Runner = Callable[[], object]
THREADS = len(os.sched_getaffinity(0))


class Encoder(torch.nn.Module):
    """The encoder, for series that are each a group of their own."""

    def __init__(self, encoder: torch.nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, tokens: torch.Tensor) -> Any:
        return self.encoder(inputs_embeds=tokens, group_ids=torch.arange(tokens.shape[0]))[0]


class Peers:
    """The peers for one batch of [series, context] values. Exports are kept in `folder`."""

    def __init__(
        self, pipeline: Chronos2Pipeline, batch: Batch, horizon: int, folder: Path
    ) -> None:
        self.pipeline, self.horizon = pipeline, horizon
        self.series = list(torch.from_numpy(batch))
        self.tokens = self.embed()
        self.stem = folder / "x".join(map(str, self.tokens.shape))
        folder.mkdir(parents=True, exist_ok=True)

    def embed(self) -> Batch:
        seen: list[Batch] = []
        hook = self.pipeline.model.encoder.register_forward_pre_hook(
            lambda _module, _args, named: seen.append(named["inputs_embeds"].numpy()),
            with_kwargs=True,
        )
        self.pipeline.predict(self.series, self.horizon)
        hook.remove()
        return seen[0]

    def exported(self, precision: str) -> Path:
        path = self.stem.with_suffix(f".{precision}.onnx")
        partial = path.with_suffix(".partial")
        if path.exists():
            return path
        if precision == "int8":
            quantize_dynamic(
                self.exported("f32"),
                partial,
                op_types_to_quantize=["MatMul"],
                weight_type=QuantType.QInt8,
            )
        else:
            module, example = (
                Encoder(self.pipeline.model.encoder).eval(),
                torch.from_numpy(self.tokens),
            )
            program = torch.onnx.export(module, (example,), input_names=["tokens"], verbose=False)
            assert program is not None
            program.save(partial, external_data=False)
        return partial.rename(path)

    def pytorch(self, precision: str) -> Runner:
        model = copy.deepcopy(self.pipeline.model)
        pipeline = Chronos2Pipeline(model.to(torch.bfloat16) if precision == "bf16" else model)
        return lambda: pipeline.predict(self.series, self.horizon)

    def onnx_runtime(self, precision: str) -> Runner:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        session = onnxruntime.InferenceSession(self.exported(precision), options)
        return lambda: session.run(None, {"tokens": self.tokens})

    def open_vino(self, precision: str, around: str) -> Runner:
        """`around` is the precision of whatever is not a quantised product."""
        model = openvino.Core().read_model(self.exported("f32"))
        if precision == "int8":
            sample = nncf.Dataset([self.tokens])
            model = nncf.quantize(
                model, sample, model_type=nncf.ModelType.TRANSFORMER, subset_size=1
            )
        settings = {"INFERENCE_PRECISION_HINT": around, "PERFORMANCE_HINT": "LATENCY"}
        request = openvino.compile_model(model, "CPU", settings).create_infer_request()
        return lambda: request.infer([self.tokens])

    def at(self, precision: str, has_bf16: bool) -> dict[str, Runner]:
        """ONNX Runtime has no bf16 products on x86, and PyTorch's int8 is not in its library."""
        runners = {}
        if precision != "int8":
            runners["PyTorch"] = self.pytorch(precision)
        if precision != "bf16":
            runners["ONNX Runtime"] = self.onnx_runtime(precision)
        runners["OpenVINO"] = self.open_vino(precision, "bf16" if precision == "bf16" else "f32")
        if precision == "int8" and has_bf16:
            runners["OpenVINO with bf16"] = self.open_vino(precision, "bf16")
        return runners
