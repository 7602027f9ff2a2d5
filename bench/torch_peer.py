"""Print the CPU seconds of the neural model's network in plain PyTorch on one core, excluding loading."""

import json
import sys
import time

import torch
from transformers import AutoTokenizer

from emotools.models.sentences import prepare_sentences
from emotools.text.identity_masking import LATEST_MASKING_VERSION
from training.config import STUDENT_ENCODER
from training.neural import Student


@torch.inference_mode()
def main(path: str) -> None:
    torch.set_num_threads(1)
    student, tokenizer = Student().eval(), AutoTokenizer.from_pretrained(STUDENT_ENCODER)
    with open(path, "rb") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    sentences = [sentence for text in texts for sentence in prepare_sentences(text, LATEST_MASKING_VERSION)]
    start_time = time.process_time()
    for start in range(0, len(sentences), 32):
        batch = tokenizer(sentences[start : start + 32], padding=True, truncation=True, return_tensors="pt")
        student.head(student.encoder(**batch).last_hidden_state.mean(1))
    print(time.process_time() - start_time)


if __name__ == "__main__":
    main(sys.argv[1])
