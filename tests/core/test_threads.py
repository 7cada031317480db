import threading
import time

import pytest

from tadoru.core.threads import pipe


def test_results_arrive_in_order_and_stop_at_a_failure():
    def work(item):
        time.sleep(item % 3 / 1000)
        return 10 // (20 - item) * 0 + item

    delivered = []
    with pytest.raises(ZeroDivisionError):
        pipe(work, range(40), delivered.append, 3)
    assert delivered == list(range(20))


def test_a_result_is_delivered_while_the_next_item_is_awaited():
    answered = threading.Event()

    def items():
        yield 1
        assert answered.wait(30)

    pipe(str, items(), lambda _: answered.set(), 2)
