"""Whatever a child sends, the judge gets a well-formed reply or a refusal."""

import base64
import json

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from running_support import job

from lassocheck.checks.running.replies import Garbled, decode_progress, decode_reply

JOB = job(np.ones(2), start=None)
steady = settings(derandomize=True, database=None, deadline=None, max_examples=300)

anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)
shapes = st.lists(st.sampled_from([-1, 0, 1, 2, 10**7, 2**70]), max_size=9)
data = st.sampled_from([0, 7, 8, 16]).map(lambda size: base64.b64encode(bytes(size)).decode())
items = st.lists(st.none() | st.tuples(shapes, data), max_size=5)
answers = st.fixed_dictionaries(
    {"ticket": st.just(7), "values": st.lists(items, max_size=2)},
    optional=dict.fromkeys(["fault", "changed", "delegated", "seconds"], anything),
)
lines = st.binary() | (answers | anything).map(lambda message: json.dumps(message).encode())


def line(**fields):
    return json.dumps({"ticket": 7, "values": [[[[], "AAAAAAAA8D8="]]], **fields}).encode()


@steady
@given(lines)
@example(line())
@example(b"[" * 100_000)
@example(b'{"delegated": "\xff"}')
@example(line(values=[[[[0, *[10**7] * 7], ""]]]))
def test_any_line_is_a_sound_reply_or_garbled(sent):
    try:
        reply = decode_reply(sent, JOB, 7, ["cvxpy"])
    except Garbled:
        return
    assert reply.fault or len(reply.values) == 1
    assert all(item is None or item.dtype == np.float64 for call in reply.values for item in call)
    assert set(reply.changed) <= {0, "start"}
    assert reply.delegated in ("", "cvxpy")
    assert 0 <= reply.seconds < np.inf


@steady
@given(lines | st.integers().map(lambda n: b'{"type": "Running", "number": %d}' % n))
def test_any_line_is_progress_on_a_real_statement_or_garbled(sent):
    try:
        assert decode_progress(sent, 3).number in range(3)
    except Garbled:
        return


def test_a_sound_line_is_decoded():
    assert decode_reply(line(), JOB, 7, []).values == ((1.0,),)


@pytest.mark.parametrize(
    "fields",
    [
        {"ticket": 8},
        {"values": []},
        {"values": [[None]]},
        {"values": [[[[2], "AAAAAAAA8D8="]]]},
        {"changed": [1]},
        {"delegated": "<b>"},
        {"seconds": -1},
        {"score": 100},
    ],
)
def test_each_field_is_checked(fields):
    with pytest.raises(Garbled):
        decode_reply(line(**fields), JOB, 7, [])
