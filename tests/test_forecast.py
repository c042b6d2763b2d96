"""The time estimate, on a made-up clock."""

from types import SimpleNamespace

from mlpbench.evaluation import forecast
from mlpbench.evaluation.forecast import Forecast, Work


def test_an_estimate_names_the_costliest_and_is_corrected_by_what_like_tasks_took(monkeypatch):
    clock, said = SimpleNamespace(now=0.0), []
    monkeypatch.setattr(forecast, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(forecast, "slowness", lambda say: 2.0)
    tasks = [Work("d", {"forest": 30.0})] * 6 + [Work("d", {"logistic": 1.0})] * 6
    running = Forecast(tasks, SimpleNamespace(threads=2, quiet=False, say=said.append))
    assert said == ["Estimated time: about 3.1 min on 2 cores. Most of it goes to forest (97%); --method picks fewer."]
    clock.now = 120
    running.finished(0, 120)
    # Four forests of 120 s, a tenth of the one that is due, and six fits of 2 s, on two cores.
    assert said[1:] == ["Corrected estimate of the time left: about 4.2 min on 2 cores."]
    clock.now = 240
    running.finished(1, 120)
    running.finished(2, 120)
    assert len(said) == 2
