"""Chronos-2 on PyTorch, ONNX Runtime and OpenVINO, each made ready to run one cell.

PyTorch runs the library's whole `predict`. The others run only the exported encoder, at a fixed
shape, which flatters them: they skip scaling, patching, the embedding and the head.
"""

import contextlib
import copy
import os
from pathlib import Path
from typing import Any

import nncf
import numpy as np
import onnxruntime
import onnxscript.optimizer
import openvino
import torch
from chronos import Chronos2Pipeline
from onnxruntime.quantization import QuantType, quantize_dynamic

from tools.bench.cells import Cell, Series
from tools.bench.timing import Runner

THREADS = len(os.sched_getaffinity(0))

# Series of one length go to an exported encoder this many at a time.
CHUNK = 32


class Encoder(torch.nn.Module):
    """The encoder, with the library's groups and mask as constants."""

    def __init__(self, encoder: torch.nn.Module, inputs: dict[str, Any]) -> None:
        super().__init__()
        self.encoder, self.groups = encoder, inputs["group_ids"]
        self.mask = None if inputs["attention_mask"].all() else inputs["attention_mask"].float()

    def forward(self, tokens: torch.Tensor) -> Any:
        found = self.encoder(inputs_embeds=tokens, group_ids=self.groups, attention_mask=self.mask)
        return found[0]


class Peers:
    """The peers for the series of one cell. Exports are kept in `folder`."""

    def __init__(
        self, pipeline: Chronos2Pipeline, cell: Cell, series: list[Series], folder: Path
    ) -> None:
        self.pipeline, self.horizon = pipeline, cell.horizon
        self.series = [
            torch.tensor(each) for each in ([np.stack(series)] if cell.grouped else series)
        ]
        size = cell.count if cell.shortest else CHUNK
        self.inputs = [
            self.embed(self.series[i : i + size]) for i in range(0, len(self.series), size)
        ]
        self.chunks = [each["inputs_embeds"].numpy() for each in self.inputs]
        kind = "-group" if cell.grouped else f"-from{cell.shortest}" if cell.shortest else ""
        self.stem = folder / ("x".join(map(str, self.chunks[0].shape)) + kind)
        folder.mkdir(parents=True, exist_ok=True)

    def embed(self, series: list[torch.Tensor]) -> dict[str, Any]:
        """What the library gives its encoder, which is stopped there."""
        seen: dict[str, Any] = {}

        def catch(_module: object, _args: object, named: dict[str, Any]) -> None:
            seen.update(named)
            raise InterruptedError

        encoder = self.pipeline.model.encoder
        with (
            encoder.register_forward_pre_hook(catch, with_kwargs=True),
            contextlib.suppress(InterruptedError),
        ):
            self.pipeline.predict(series, self.horizon)
        return seen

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
            module = Encoder(self.pipeline.model.encoder, self.inputs[0]).eval()
            example = torch.from_numpy(self.chunks[0])
            program = torch.onnx.export(module, (example,), input_names=["tokens"], verbose=False)
            assert program is not None
            # By default the masks of a large batch are too large to be folded into constants.
            onnxscript.optimizer.optimize(program.model, output_size_limit=1 << 22)
            program.save(partial, external_data=False)
        return partial.rename(path)

    def quantised_by_nncf(self) -> Path:
        path = self.stem.with_suffix(".int8.xml")
        if not path.exists():
            model = openvino.Core().read_model(self.exported("f32"))
            sample = nncf.Dataset(self.chunks[:1])
            model = nncf.quantize(
                model, sample, model_type=nncf.ModelType.TRANSFORMER, subset_size=1
            )
            openvino.save_model(model, path, compress_to_fp16=False)
        return path

    def pytorch(self, precision: str) -> Runner:
        pipeline = self.pipeline
        if precision == "bf16":
            pipeline = Chronos2Pipeline(copy.deepcopy(pipeline.model).to(torch.bfloat16))
        return lambda: pipeline.predict(self.series, self.horizon)

    def onnx_runtime(self, precision: str) -> Runner:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        session = onnxruntime.InferenceSession(self.exported(precision), options)
        return self.warmed(lambda chunk: session.run(None, {"tokens": chunk}))

    def open_vino(self, precision: str, around: str) -> Runner:
        """`around` is the precision of whatever is not a quantised product."""
        path = self.quantised_by_nncf() if precision == "int8" else self.exported("f32")
        settings = {"INFERENCE_PRECISION_HINT": around, "PERFORMANCE_HINT": "LATENCY"}
        request = openvino.compile_model(path, "CPU", settings).create_infer_request()
        return self.warmed(lambda chunk: request.infer([chunk]))

    def warmed(self, run: Any) -> Runner:
        run(self.chunks[0])
        return lambda: [run(chunk) for chunk in self.chunks]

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
