"""Calling live functions. The child process reads results with the same code."""

import random
import sys
import threading
import warnings

import numpy as np
import pytest
from running_support import FORBIDDEN, job, value

from lassocheck.checks.running.local import LocalRunner
from lassocheck.checks.running.protocol import Call, Job
from lassocheck.reference.objectives import shrink


def run(function, *jobs, seconds=30, forbidden=()):
    return LocalRunner({"f": function}, forbidden).run("f", jobs or [job()], seconds)


class AlwaysEqual:
    def __eq__(self, other):
        return True

    def __float__(self):
        return 0.0


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: [1, 2], [1, 2]),
        (lambda: (1.0, 2.0), [1, 2]),
        (lambda: np.matrix([[1], [2]]), [[1], [2]]),
        (lambda: np.array(3, dtype=np.float32), 3),
        (lambda: np.asfortranarray([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        (lambda: np.arange(4.0)[::2], [0, 2]),
        (lambda: np.array([1, np.inf], dtype=">f8"), [1, np.inf]),
        (list, []),
    ],
)
def test_array_likes_become_float64(make, expected):
    (reply,) = run(make)
    assert value(reply) == expected
    assert reply.values[0][0].dtype == np.float64


@pytest.mark.parametrize(
    "result",
    [
        None,
        "1.0",
        1j,
        {0: 1.0},
        [1.0, None],
        [1.0, [2.0, 3.0]],
        (None, "text"),
        AlwaysEqual(),
        [AlwaysEqual()],
        np.array([1.0], dtype=object),
        (number for number in [1.0]),
        np.broadcast_to(0.0, (10**6, 10**6)),
        np.empty((0, 10**12)),
    ],
)
def test_other_results_are_not_numbers(result):
    assert run(lambda: result)[0].fault.kind == "not-numbers"


def test_a_tuple_that_is_not_one_array_is_read_by_item():
    ((beta, history, sweeps),) = run(lambda: (np.ones(2), {"loss": []}, 7))[0].values
    assert (beta.tolist(), history, sweeps) == ([1, 1], None, 7)


def test_a_promised_tuple_is_never_read_as_one_array():
    (reply,) = run(lambda: (1.0, 2.0), Job((Call(()),), unpack=True))
    assert reply.values == ((1.0, 2.0),)


def test_each_call_gets_fresh_arguments_of_the_same_type_and_order():
    def spoil(matrix, alpha, *, start):
        facts = [matrix.dtype == np.int32, matrix.flags.fnc, type(alpha) is np.float64]
        facts.append(matrix[0, 1])
        matrix[0, 1] = start[0] = 9
        return facts

    matrix = np.asfortranarray([[1, 2], [3, 4]], dtype=np.int32)
    matrix.flags.writeable = False
    (reply,) = run(spoil, Job((Call((matrix, np.float64(1)), {"start": np.zeros(1)}),) * 2))
    assert [facts.tolist() for (facts,) in reply.values] == [[1, 1, 1, 2]] * 2
    assert reply.changed == (0, "start")


@pytest.mark.parametrize("shared", [True, False])
def test_a_reused_result_array_is_noticed(shared):
    buffer = np.zeros(1)

    def fill(number):
        buffer[0] = number
        return buffer if shared else buffer.copy()

    (reply,) = run(fill, Job((Call((1,)), Call((2,)))))
    assert (reply.overwrote, reply.values) == (shared, ((1,), (2,)))


def test_calls_are_seeded_and_the_session_is_left_alone(capsys):
    def noisy():
        print("sweep")
        warnings.warn("slow", stacklevel=1)
        return [random.random(), np.random.rand(), np.random.default_rng().random()]

    before = random.getstate(), np.random.get_state()[1].tolist()
    with warnings.catch_warnings(action="error"):
        first, second = run(noisy, job(), job())
    assert value(first) == value(second)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert capsys.readouterr() == ("", "")
    np.random.default_rng()
    assert random.getstate() == before[0]  # its seed comes from the system again


def test_a_failure_shows_only_the_authors_frames():
    def singular():
        return np.linalg.inv(np.zeros((2, 2)))

    fault = run(singular)[0].fault
    assert fault.message == "LinAlgError: Singular matrix"
    line = singular.__code__.co_firstlineno + 1
    assert fault.traceback.splitlines() == [
        f"test_local.py, line {line}, in singular",
        "    return np.linalg.inv(np.zeros((2, 2)))",
    ]


def test_exit_is_a_fault_but_ctrl_c_is_not():
    def interrupted():
        raise KeyboardInterrupt

    assert run(sys.exit)[0].fault.message == "SystemExit"
    with pytest.raises(KeyboardInterrupt):
        run(interrupted)


def test_an_endless_loop_ends_the_run():
    def loop(endless):
        while endless:
            pass
        return 1

    threads = threading.active_count()
    first, second = run(loop, job(False), job(True), job(False), seconds=0.1)
    assert (value(first), second.fault.kind) == (1, "timeout")
    assert threading.active_count() == threads


def test_only_our_solvers_count_as_delegation_to_us():
    def solve(borrow):
        return shrink(np.ones(1), 0.5) if borrow else [0.5]

    replies = run(solve, job(False), job(True), job(False), forbidden=FORBIDDEN)
    assert [reply.delegated for reply in replies] == ["", "lassocheck", ""]
    assert sys.getprofile() is None
