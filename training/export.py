"""Write the trained neural student as an int8 ONNX file, with its tokenizer and its settings."""

import json
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoTokenizer

from emotools.text.identity_masking import LATEST_MASKING_VERSION
from training.calibration import choose_neutral_threshold
from training.config import BUILD_DIRECTORY, OUTPUT_DIRECTORY, STUDENT_ENCODER
from training.encoder import DEVICE
from training.examples import load_prepared_examples
from training.neural import WEIGHTS_PATH, Student
from training.report import report_dev_scores
from training.token_ids import tokenize_texts


class _UnpaddedStudent(torch.nn.Module):
    """Takes sentences of equal length, so that the graph needs no attention mask."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        states = self.student.encoder.embeddings(input_ids=ids, token_type_ids=torch.zeros_like(ids))
        for layer in self.student.encoder.encoder.layer:
            states = layer(states)
        embeddings = states.mean(1)
        return self.student.head(embeddings), embeddings


def export_int8(student: Student, path: Path) -> None:
    """Write `student` to `path` with fused operators and dynamically quantised matrix products."""
    float_path = BUILD_DIRECTORY / "neural-float.onnx"
    student.encoder.set_attn_implementation("eager")
    torch.onnx.export(
        _UnpaddedStudent(student).cpu().eval(),
        (torch.full((2, 9), 200),),
        float_path,
        input_names=["ids"],
        output_names=["scores", "embedding"],
        dynamic_axes={"ids": {0: "texts", 1: "tokens"}},
        opset_version=17,
        dynamo=False,
    )
    config = student.encoder.config
    fused_model = optimize_model(str(float_path), "bert", config.num_attention_heads, config.hidden_size, opt_level=0)
    fused_model.save_model_to_file(str(float_path))
    quantize_dynamic(
        float_path,
        path,
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # processors without VNNI overflow on full-range weights
        nodes_to_exclude=[node.name for node in fused_model.nodes() if "/head/" in node.name],
        extra_options={"DefaultTensorType": 1},
    )
    float_path.unlink()


def main() -> None:
    student, dev = Student().to(DEVICE), load_prepared_examples("dev")
    student.load_state_dict(torch.load(WEIGHTS_PATH))
    predictions = student.predict_scores(tokenize_texts(STUDENT_ENCODER, [example.sentences for example in dev]))
    report_dev_scores(dev, predictions)
    directory = OUTPUT_DIRECTORY / "neural"
    directory.mkdir(parents=True, exist_ok=True)
    export_int8(student, directory / "model.onnx")
    tokenizer = AutoTokenizer.from_pretrained(STUDENT_ENCODER).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.save(str(directory / "tokenizer.json"), pretty=False)
    threshold = choose_neutral_threshold(dev, 100 * predictions[:, 3:].max(axis=1))
    settings = {"neutral_below": threshold, "masking_version": LATEST_MASKING_VERSION}
    (directory / "settings.json").write_text(json.dumps(settings) + "\n")


if __name__ == "__main__":
    main()
