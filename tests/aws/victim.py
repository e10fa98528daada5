"""A purchase that kills its own process at a chosen line. A fork server imports it once."""

import os
import signal
import sys
import threading
from collections import Counter
from functools import cache

import botocore.session
from boto3 import Session

import qmlbench.backends.backend
import qmlbench.backends.braket_aws.buyer
import qmlbench.backends.braket_aws.device  # noqa: F401
from tests.aws.lab import Lab

_TRACED = ("braket_aws/broker", "braket_aws/buyer", "braket_aws/service", "braket_aws/store")


def buy(folder, url, settings, fatal=None, report=None):
    """A point is (file, line, which pass over it, whether a submission is under way)."""
    os.environ["AWS_ENDPOINT_URL"] = url
    passes, points = Counter(), []

    def on_line(frame, event, _):
        if event == "line":
            sending = _within("_send_once", frame)
            place = frame.f_code.co_filename, frame.f_lineno, sending
            passes[place] += 1
            points.append((*place[:2], passes[place], sending))
            if points[-1] == fatal:
                os.kill(os.getpid(), signal.SIGKILL)
        return on_line

    def on_call(frame, *_):
        name = frame.f_code.co_filename.removesuffix(".py")
        return on_line if name.endswith((*_TRACED, "core/files")) else None

    threading.settrace(on_call)
    sys.settrace(on_call)
    Lab(folder).measure(**settings)
    sys.settrace(None)
    if report:
        report.send(points)


def _within(function, frame):
    while frame and frame.f_code.co_name != function:
        frame = frame.f_back
    return frame is not None


# Botocore's service models are parsed once here, and not again by every child.
botocore.session.create_loader = cache(botocore.session.create_loader)
for _name in ("braket", "s3", "sts"):
    Session(region_name="eu-north-1").client(_name)
