_queued_calls = []


def _lazy_call(function):
    _queued_calls.append(function)


def init():
    while _queued_calls:
        _queued_calls.pop(0)()
