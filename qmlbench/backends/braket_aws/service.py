"""Calls to Braket and S3: paced, repeated only where that is free, and explained when they fail."""

import json
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeVar

import boto3
from botocore import exceptions as boto
from botocore.config import Config
from braket.aws import AwsSession

from qmlbench.backends.braket_aws.store import Task
from qmlbench.core.errors import RunStopped

T = TypeVar("T")

TAG = "qmlbench"
PAUSES = (0.25, 0.5, 1, 2, 4, 8, 16, 30)  # seconds between tries
PER_SECOND = {"create": 20, "get": 100, "search": 5, "cancel": 2}  # Braket's rate limits
DOWNLOADS = 8

_LOGIN = "Log in (`aws configure` or `aws sso login`), or name a `profile` in the backend."
_PERMIT = "Give this AWS identity the permissions listed in docs/qpu.md."
_FIXES = {
    "credentials": _LOGIN,
    "ExpiredToken": _LOGIN,
    "ExpiredTokenException": _LOGIN,
    "InvalidClientTokenId": _LOGIN,
    "UnrecognizedClientException": _LOGIN,
    "AccessDenied": _PERMIT,
    "AccessDeniedException": _PERMIT,
    "NoSuchBucket": "Create it, or leave `bucket` out to use the account's default.",
    "DeviceOfflineException": "Run again when the device is back.",
    "DeviceRetiredException": "Choose another `device`.",
    "ServiceQuotaExceededException": "Wait for the account's other tasks, or raise the quota.",
}
_NO_LOGIN = (
    boto.NoCredentialsError,
    boto.PartialCredentialsError,
    boto.CredentialRetrievalError,
    boto.ProfileNotFound,
    boto.SSOError,
    boto.TokenRetrievalError,
)
_NO_CONNECTION = (boto.EndpointConnectionError, boto.ConnectTimeoutError, boto.ProxyConnectionError)


class AwsError(RunStopped):
    """A failed call. `refused` means that it certainly had no effect."""

    def __init__(
        self, message: str, code: str = "", *, refused: bool = False, passing: bool = False
    ) -> None:
        super().__init__(message)
        self.code, self.refused, self.passing = code, refused, passing


@contextmanager
def _explained(doing: str) -> Iterator[None]:
    try:
        yield
        return
    except boto.ClientError as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        code, cause = (error.response["Error"].get(part, "") for part in ("Code", "Message"))
        if details := error.response.get("programSetValidationFailures"):
            cause += f" {details[0]}"
        # A time-out or a conflict says nothing of what became of the request.
        refused = 400 <= status < 500 and status not in (408, 409)
        passing = status >= 500 or status in (408, 429)
    except boto.BotoCoreError as error:
        code, cause = "credentials" if isinstance(error, _NO_LOGIN) else "", str(error)
        refused = isinstance(error, _NO_LOGIN + _NO_CONNECTION)
        passing = isinstance(error, boto.ConnectionError | boto.HTTPClientError)
    fix = "Run again later." if passing else _FIXES.get(code, "")
    if "spending limit" in cause.lower():
        fix = "Raise the account's spending limit for this device in the Braket console."
    message = f"cannot {doing}: {(cause or code).rstrip('.')}. {fix}".strip()
    raise AwsError(message, code, refused=refused, passing=passing)


def patiently(call: Callable[[], T], again: Callable[[AwsError], bool] = lambda _: True) -> T:
    """Repeat a call through throttling and outages, for about a minute."""
    for pause in PAUSES:
        try:
            return call()
        except AwsError as error:
            if not (error.passing and again(error)):
                raise
        time.sleep(pause * random.uniform(0.5, 1.5))
    return call()


class Service:
    """One AWS identity in one region."""

    def __init__(self, profile: str | None, region: str | None) -> None:
        self._next_call: dict[str, float] = {}
        with _explained("log in to AWS"):
            session = boto3.Session(profile_name=profile, region_name=region)
            if not session.region_name:
                raise RunStopped("no AWS region is set. Give the backend one: `region: us-east-1`.")
            # Botocore would repeat a submission whose reply was lost, which may buy it twice.
            config = Config(retries={"total_max_attempts": 1}, connect_timeout=10)
            self._aws = AwsSession(session, config=config)
            self._s3 = session.client("s3", config=config)
            sts = session.client("sts", config=config)
        self.region: str = session.region_name
        self.account: str = self._ask("log in to AWS", sts.get_caller_identity)["Account"]

    def device(self, arn: str) -> dict[str, Any]:
        return self._ask(f"look up {arn}", lambda: self._aws.get_device(arn))

    def bucket(self, name: str | None) -> str:
        """A bucket that Braket will write to and that we can read, checked before paying."""
        if name is None:
            try:
                name = self._ask("create the default S3 bucket", self._aws.default_bucket)
            except ValueError:
                raise RunStopped(
                    "another account owns the default S3 bucket. Set `bucket` to one of yours."
                ) from None
        assert name is not None
        self.read(name, "qmlbench/none")  # S3 admits that a key is absent only to a reader
        if not name.startswith("amazon-braket-") and self._tags(name).get("AmazonBraket") != "true":
            raise RunStopped(
                f"Braket cannot write to the bucket {name!r}. Use one whose name starts with "
                "`amazon-braket-`, tag it AmazonBraket=true, or leave `bucket` out."
            )
        return name

    def create(self, task: Task, action: str) -> str:
        """Send the request exactly once, and return the task's ARN."""
        with _explained(f"submit a task to {task.device}"):
            return self._aws.create_quantum_task(
                clientToken=task.token,
                tags={TAG: task.token},
                deviceArn=task.device,
                action=action,
                shots=task.shots * len(task.keys),
                outputS3Bucket=task.bucket,
                outputS3KeyPrefix=task.prefix,
            )

    def search(self, task: Task, since: datetime) -> str | None:
        """The ARN of the task that carries this one's token, if search shows it yet."""
        filters = [
            {"name": "deviceArn", "operator": "EQUAL", "values": [task.device]},
            {"name": "createdAt", "operator": "GT", "values": [f"{since:%Y-%m-%dT%H:%M:%SZ}"]},
        ]
        request: dict[str, Any] = {"filters": filters, "maxResults": 100}
        search = self._aws.braket_client.search_quantum_tasks
        while True:
            page = self._ask("search for a task", lambda: search(**request), "search")
            for summary in page["quantumTasks"]:
                if task.token in summary["outputS3Directory"]:
                    return summary["quantumTaskArn"]
            if not page.get("nextToken"):
                return None
            request["nextToken"] = page["nextToken"]

    def status(self, arn: str) -> dict[str, Any] | None:
        """None where Braket knows no such task, as after 90 days."""
        call = self._aws.get_quantum_task
        return self._ask(f"look up {arn}", lambda: call(arn), "get", "ResourceNotFoundException")

    def cancel(self, arn: str) -> None:
        call = self._aws.cancel_quantum_task
        self._ask(f"cancel {arn}", lambda: call(arn), "cancel", "ConflictException")

    def read(self, bucket: str, key: str) -> Any:
        """A JSON object from S3, or None where there is none."""

        def download() -> Any:
            return json.load(self._s3.get_object(Bucket=bucket, Key=key)["Body"])

        return self._ask(f"read the S3 bucket {bucket!r}", download, harmless="NoSuchKey")

    def pace(self, kind: str) -> None:
        time.sleep(max(0, self._next_call.get(kind, 0) - time.monotonic()))
        self._next_call[kind] = time.monotonic() + 1 / PER_SECOND[kind]

    def _tags(self, bucket: str) -> dict[str, str]:
        doing = f"read the tags of the bucket {bucket!r}, whose name lacks `amazon-braket-`"
        call = self._s3.get_bucket_tagging
        reply = self._ask(doing, lambda: call(Bucket=bucket), harmless="NoSuchTagSet")
        return {tag["Key"]: tag["Value"] for tag in reply["TagSet"]} if reply else {}

    def _ask(
        self, doing: str, call: Callable[[], Any], kind: str = "", harmless: str | None = None
    ) -> Any:
        """A call that is safe to repeat. The error code `harmless` gives None."""

        def attempt() -> Any:
            if kind:
                self.pace(kind)
            with _explained(doing):
                return call()

        try:
            return patiently(attempt)
        except AwsError as error:
            if error.code != harmless:
                raise
            return None
