from types import SimpleNamespace

from pylid.report.plots import det_curves


def test_every_system_gets_a_curve_of_its_own_look():
    evaluation = SimpleNamespace(mean_misses=lambda false_alarms: 1 - false_alarms)
    names = [f"system{number}" for number in range(20)]
    (axes,) = det_curves([SimpleNamespace(system=name, evaluation=evaluation) for name in names]).axes
    *curves, _ = axes.lines
    assert [curve.get_label() for curve in curves] == names
    assert len({(str(curve.get_color()), curve.get_linestyle()) for curve in curves}) == len(names)
