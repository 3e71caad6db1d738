from contextvars import copy_context

from placewise.call import current_call


def during(call, work):
    """Does `work` as part of a served call."""
    return copy_context().run(lambda: current_call.set(call) and work())
