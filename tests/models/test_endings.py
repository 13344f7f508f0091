"""A part of a reply is never taken for the answer, however its server says that it stopped."""

import pytest

from edgewise_platform.llm import ModelError, wire
from edgewise_platform.llm.assembly import Assembly


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("content_filter: RECITATION", "model_refused"),
        ("sensitive", "model_refused"),
        ("network_error", "model_interrupted"),
        ("MAX_TOKENS", "length"),
        ("model_length", "length"),
        ("eos", "eos"),
    ],
)
def test_an_ending_is_understood_in_the_servers_own_words(said, meant):
    assembly = Assembly(may_begin_in_thought=False, stop=())
    assembly.add(wire.read(wire.Chunk, {"choices": [{"delta": {"content": "Par"}, "finish_reason": said}]}))
    try:
        found = assembly.reply().finish_reason
    except ModelError as error:
        found = error.code
    assert found == meant
