"""Writes reference.json: the model's tokens and vectors, by Hugging Face's tokenizer and ONNX Runtime.

    pip install huggingface_hub numpy onnxruntime 'tokenizers<1' && python reference.py > reference.json
"""

import json

import numpy
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

TEXTS = [
    "",
    "Users get signed out after ten minutes",
    "Don't call parseConfigFile() from src/auth/token_store.go:42 -- it's re-entrant & costs $5 <maybe>",
    "Café naïve ÅNGSTRÖM İstanbul straße, “quoted” — dash… ₹100 ©",
    "修复登录页面 ログインのバグ 로그인 Привет мир",
    "tab\tnew\nline zero\u200bwidth nbsp\u00a0bell\x07 🙂 " + "x" * 101,
    "The export job retries with exponential back-off until the queue drains. " * 20,
]

tokenizer = Tokenizer.from_file(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(128)
session = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))

rows = []
for text in TEXTS:
    ids = numpy.array([tokenizer.encode(text).ids])
    inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    vector = [round(float(x), 5) for x in mean / numpy.linalg.norm(mean)]
    rows.append(json.dumps({"text": text, "tokens": ids[0].tolist(), "vector": vector}, separators=(",", ":")))
print("[\n" + ",\n".join(rows) + "\n]")
