import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from focusgraph_ros.core.errors import CancelledError, DeadlineError, InputError, ModelError
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.models.scheduler import MOST_HUNG_JOBS, Scheduler, running_ticket


@pytest.fixture
def queue():
    scheduler = Scheduler()
    scheduler.linger_s = 0
    yield scheduler
    scheduler.close()


@pytest.fixture
def pool():
    with ThreadPoolExecutor(24) as executor:
        yield executor


@pytest.fixture
def gate(queue, pool):
    event = threading.Event()
    yield event
    event.set()


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def counting(steps, gate):
    """A job that takes step after step until the gate opens."""

    def job():
        while not gate.wait(0.002):
            running_ticket().checkpoint()
            steps.append(len(steps))
        return "finished"

    return job


def test_questions_go_before_embeddings_and_those_before_captions(queue, pool, gate):
    order, started = [], threading.Event()
    pool.submit(queue.run, lambda: (started.set(), gate.wait()), Ticket(Priority.CAPTION))
    started.wait()
    tickets = {
        "caption": Ticket(Priority.CAPTION),
        "embedding": Ticket(Priority.EMBEDDING),
        "patient question": Ticket.within(90),
        "urgent question": Ticket.within(60),
    }
    jobs = [
        pool.submit(queue.run, lambda n=name: order.append(n), ticket) for name, ticket in tickets.items()
    ]
    wait_until(lambda: len(queue.priorities()) == 5)

    gate.set()

    assert [job.result() for job in jobs] == [None] * 4
    assert order == list(reversed(tickets))


def test_a_caption_pauses_for_a_question_and_goes_on_where_it_stood(queue, pool, gate):
    steps = []
    caption = pool.submit(queue.run, counting(steps, gate), Ticket(Priority.CAPTION))
    wait_until(lambda: steps)

    before, after = queue.run(lambda: (len(steps), time.sleep(0.1) or len(steps)), Ticket.within(5))

    assert before == after
    wait_until(lambda: len(steps) > after)
    gate.set()
    assert caption.result() == "finished"


def test_a_job_can_learn_that_it_must_give_way_before_it_pauses(queue, pool):
    ticket, started, order = Ticket(Priority.CAPTION), threading.Event(), []

    def caption():
        started.set()
        wait_until(lambda: not ticket.checkpoint(pause=False))
        order.append("let go")
        ticket.checkpoint()
        order.append("went on")

    running = pool.submit(queue.run, caption, ticket)
    started.wait()
    queue.run(lambda: order.append("question"), Ticket.within(20))
    running.result()

    assert order == ["let go", "question", "went on"]


def test_a_caption_does_not_run_between_the_calls_of_a_question(queue, pool, gate):
    queue.linger_s, steps, ticket = 60, [], Ticket()
    pool.submit(queue.run, counting(steps, gate), Ticket(Priority.CAPTION))
    wait_until(lambda: steps)

    first = queue.run(lambda: len(steps), ticket)
    time.sleep(0.2)

    assert queue.run(lambda: len(steps), ticket) == first
    queue.close()


def test_a_deadline_stops_a_job_midway(queue, gate):
    with pytest.raises(DeadlineError):
        queue.run(counting([], gate), Ticket.within(0.1))
    assert queue.run(lambda: "next", Ticket.within(5)) == "next"


def test_a_job_that_is_cancelled_while_it_waits_never_runs(queue, pool, gate):
    steps, ran, ticket = [], [], Ticket()
    pool.submit(queue.run, counting(steps, gate), Ticket())
    wait_until(lambda: steps)
    waiting = pool.submit(queue.run, lambda: ran.append(1), ticket)

    ticket.cancelled.set()

    assert isinstance(waiting.exception(), CancelledError)
    gate.set()
    queue.run(lambda: None, Ticket())
    assert not ran


def test_a_hung_job_releases_its_caller_at_the_deadline_and_then_the_queue(queue, gate):
    queue.patience_s = 0.3
    with pytest.raises(DeadlineError):
        queue.run(gate.wait, Ticket.within(0.1))
    assert queue.run(lambda: "next", Ticket.within(20)) == "next"


def test_hung_jobs_without_a_deadline_fail_and_do_not_pile_up(queue, gate):
    queue.patience_s = queue.hang_s = 0.02
    for _ in range(MOST_HUNG_JOBS):
        with pytest.raises(ModelError, match="no progress"):
            queue.run(gate.wait, Ticket(Priority.CAPTION))
    with pytest.raises(ModelUnavailableError, match="restart"):
        queue.run(gate.wait, Ticket(Priority.CAPTION))
    queue.hang_s = 20
    assert queue.run(lambda: "answered", Ticket()) == "answered"


@pytest.mark.parametrize(
    ("fault", "kind", "message"),
    [
        (MemoryError(), ModelError, "ran out of memory"),
        (RuntimeError("CUDA out of memory. Tried to allocate"), ModelError, "ran out of memory"),
        (RuntimeError("NVML_SUCCESS == r INTERNAL ASSERT FAILED at"), ModelError, "ran out of memory"),
        (ValueError("two\nlines"), ModelError, "failed: two lines"),
        (InputError("As it is."), InputError, "As it is."),
    ],
)
def test_a_failure_is_one_line_and_the_queue_goes_on(queue, fault, kind, message):
    def fail():
        raise fault

    with pytest.raises(kind, match=message):
        queue.run(fail, Ticket())
    assert queue.run(lambda: "next", Ticket.within(5)) == "next"


@pytest.mark.parametrize("turns", [1, 3])
def test_no_more_jobs_run_at_once_than_there_are_turns(pool, turns):
    queue, running, together = Scheduler(turns), [], threading.Barrier(turns, timeout=20)

    def job():
        running.append(1)
        together.wait()
        time.sleep(0.01)
        count = len(running)
        running.pop()
        return count

    assert max(pool.map(lambda _: queue.run(job, Ticket()), range(18))) == turns


def test_job_after_job_runs_on_one_thread_with_its_own_ticket(queue):
    tickets = [Ticket(priority) for priority in [*Priority] * 10]

    seen = [queue.run(lambda: (threading.current_thread(), running_ticket()), ticket) for ticket in tickets]

    assert len({thread for thread, _ in seen}) == 1
    assert all(used is given for (_, used), given in zip(seen, tickets, strict=True))


def test_a_job_can_call_a_model_itself(queue):
    assert queue.run(lambda: queue.run(lambda: 7, Ticket()), Ticket.within(5)) == 7


def test_closing_stops_what_runs_and_refuses_the_rest(queue, pool, gate):
    steps = []
    caption = pool.submit(queue.run, counting(steps, gate), Ticket(Priority.CAPTION))
    wait_until(lambda: steps)

    queue.close()

    assert isinstance(caption.exception(), CancelledError)
    with pytest.raises(CancelledError):
        queue.run(lambda: None, Ticket())
