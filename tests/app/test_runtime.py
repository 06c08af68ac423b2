import gc
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import psutil
import pytest

from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import Source
from sciviz_dash.runtime.cache import Cache, size_of
from sciviz_dash.runtime.scheduler import Job, Scheduler
from sciviz_dash.session.commands import cards, navigation
from tests import data


def get(cache, key, compute):
    return cache.get((Source(), key), compute, lambda: None)


def submit(scheduler, lane, user, work):
    job = Job(lambda run: Ready(work(run)))
    scheduler.submit(job, lane, user)
    return job


def test_the_cache_stays_within_its_budget_and_computes_once():
    cache, made = Cache(40_000), []
    for key in [0, 0, *range(1, 9), 0]:
        get(cache, key, lambda: made.append(key) or np.zeros(1000))  # noqa: B023
    assert made == [0, *range(1, 9), 0]


def test_an_array_that_results_share_counts_once_and_until_the_last_of_them_goes():
    cache, shared, made = Cache(250_000), np.zeros(12_500), []
    for key in [*range(5), *range(5)]:
        get(cache, key, lambda: made.append(key) or [key, shared[key:]])  # noqa: B023
    assert made == [*range(5)]
    cache.forget(lambda key: key[1] != 4)
    for key in "first", "second":
        get(cache, key, lambda: np.zeros(12_500))
    assert [bool(cache.peek((Source(), key))) for key in (4, "first")] == [False, True]


@pytest.mark.parametrize(("size", "n_kept"), [(80_000, 6), (400_000, 3), (900_000, 2)])
def test_a_cache_passes_its_usual_size_only_to_hold_a_few_large_results(size, n_kept):
    cache = Cache(2_000_000, usual=500_000)
    for key in range(20):
        get(cache, key, lambda: np.zeros(size, np.uint8))
    assert sum(bool(cache.peek((Source(), key))) for key in range(20)) == n_kept


def test_a_result_past_the_budget_lasts_only_while_it_is_held():
    cache = Cache(40_000)
    held = get(cache, "large", lambda: np.zeros(10**5))
    assert get(cache, "large", list) is held
    del held
    assert get(cache, "large", list).value == []


@pytest.mark.parametrize(
    "make",
    [
        lambda: data.counts(3000),
        lambda: [np.zeros(100) for _ in range(5000)],
        lambda: np.zeros((1000, 1000))[:, :2],
        lambda: pd.DataFrame({"text": [f"{at:0200}" for at in range(9000)]}),
        lambda: pd.Index([f"cell {at}" for at in range(9000)]),
    ],
)
def test_a_results_size_is_what_it_keeps_allocated(make):
    make()
    tracemalloc.start()
    value = make()
    gc.collect()
    allocated, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size_of(value) == pytest.approx(allocated, rel=0.15)


def test_users_take_turns(runtime):
    order, gate = [], threading.Event()
    for blocker in ("first", "second"):
        submit(runtime.scheduler, "slow", blocker, lambda run: gate.wait())
    jobs = [
        submit(runtime.scheduler, "slow", user, lambda run, user=user: order.append(user))
        for user in ["greedy"] * 5 + ["modest"]
    ]
    gate.set()
    assert all(job.wait(60) for job in jobs) and order.index("modest") <= 1


def test_one_users_sweep_does_not_block_anothers():
    scheduler, gate = Scheduler(), threading.Event()
    endless = submit(scheduler, "sweeps", "first", lambda run: gate.wait())
    assert submit(scheduler, "sweeps", "second", lambda run: 1).wait(30) and not endless.done
    gate.set()


def test_a_score_waits_for_its_own_users_pictures_only():
    scheduler, started, released = Scheduler(), threading.Event(), threading.Event()
    submit(scheduler, "pictures", "a", lambda run: started.set() or released.wait(30))
    assert started.wait(30)
    own = submit(scheduler, "scores", "a", lambda run: released.is_set())
    assert submit(scheduler, "scores", "b", lambda run: 1).wait(30)
    released.set()
    assert own.wait(30) and own.result.value


def test_a_chore_stops_while_its_user_waits_for_data_and_then_goes_on():
    scheduler, started, stopped = Scheduler(), threading.Event(), threading.Event()

    def chore(run):
        if started.is_set():
            return "finished"
        started.set()
        try:
            while True:
                run.progress(0, "Sorting")
                time.sleep(0.01)
        finally:
            stopped.set()

    job = submit(scheduler, "chores", "a", chore)
    assert started.wait(30)
    data = submit(scheduler, "data", "a", lambda run: stopped.wait(30) and not job.wait(0.3))
    assert data.wait(60) and data.result.value
    assert job.wait(30) and job.result.value == "finished"


def test_users_who_drag_do_not_hold_up_anothers_scores():
    scheduler, released = Scheduler(), threading.Event()

    def scoring(run):
        while not released.wait(0.01):
            run.progress(0, "Scoring")

    own = [submit(scheduler, "scores", user, scoring) for user in "ab"]
    third = submit(scheduler, "scores", "c", lambda run: 1)
    for _ in range(600):
        for user in "ab":
            submit(scheduler, "frames", user, lambda run: None)
        if third.wait(0.05):
            break
    assert third.done and not any(job.done for job in own)
    released.set()
    assert all(job.wait(30) and isinstance(job.result, Ready) for job in own)


def test_an_idle_page_of_many_cells_gets_back_the_stages_that_were_dropped(
    counts, runtime, monkeypatch
):
    from sciviz_dash.queries import pictures

    stages = runtime.caches["stages"]
    counts.settle()
    stages.forget(lambda key: True, even_if_held=True)
    monkeypatch.setattr(pictures, "_MOST_CELLS_QUICK_TO_FIT", 10)
    view = counts.context.views[counts.state.cards[3].id]
    job = counts.tab.jobs.start(pictures.stages_restored(view))
    assert job.wait(60) and isinstance(job.result, Ready)
    assert "tPCA graph" in {key[1][1][0] for key in stages._kept}


@pytest.mark.slow
def test_a_fit_whose_worker_is_killed_can_be_run_again(counts, monkeypatch, tmp_path):
    from sciviz_dash.queries import pictures

    fit, mark = pictures._fit, tmp_path / "died"

    def dies_once(*arguments):
        if not mark.exists():
            mark.touch()
            psutil.Process().kill()
            time.sleep(60)
        return fit(*arguments)

    counts.settle().do(cards.remove_card(1), cards.remove_card(2), cards.remove_card(3))
    in_process = pictures.in_process
    monkeypatch.setattr(
        pictures, "in_process", lambda work, *a, **k: in_process(dies_once, *a, **k)
    )
    counts.do(cards.set_method(0, "tsne"), cards.set_parameter(0, "perplexity", 11)).settle()
    assert "Run again" in counts.text("status-0")
    counts.do(navigation.run_again())
    assert counts.coordinates().shape == (300, 2)
