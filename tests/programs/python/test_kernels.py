import train


def test_forward():
    assert train.step() == 28


def test_child():
    assert train.step_in_child() == 9
