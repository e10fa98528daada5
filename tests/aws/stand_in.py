"""Amazon Braket on loopback, beside moto's S3 and STS. It runs circuits and keeps its own bill."""

import json
import logging
import socket
import threading
import time
import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

import botocore.session
import numpy as np
from botocore.validate import ParamValidator
from braket.schema_common import BraketSchemaBase
from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import s3_backends
from werkzeug import Request, Response
from werkzeug.serving import make_server

from tests.aws import machine
from tests.aws.machine import PROGRAM, PROGRAM_SET

ACCOUNT = "123456789012"
TASK_FEE = 0.30
_MODEL = botocore.session.get_session().get_service_model("braket")
_ENDED = ("COMPLETED", "FAILED", "CANCELLED")


class Refusal(Exception):
    def __init__(self, code, message=""):
        self.code, self.message = f"{code}Exception", message or code


@dataclass
class Behaviour:
    """Switches for faults, and for everything about the real service that is not verified."""

    honours_token: bool = True
    search_delay: float = 0.0  # seconds before search shows a task
    page: int = 100
    status: str = "ONLINE"
    paused_accepts: bool = True
    range_per_executable: bool = True
    partial_status: str = "COMPLETED"  # of a set in which some executables failed
    bills_failures: bool = False
    polls: float = 1  # GetQuantumTask calls that a task stays queued for
    most_queued: float = float("inf")
    spending_limit: float = float("inf")
    denies_s3: bool = False
    forgets: bool = False  # ended tasks, as after 90 days
    inline: bool = False
    probabilities_only: bool = False
    unsorted: bool = False
    reversed_bits: bool = False
    shot_share: float = 1.0
    milliseconds: int = 40  # that a simulator's task runs for
    fails: object = lambda source, attempt: None  # a failed executable's `retryable`, or None
    # By operation, what its next calls meet: None, an error's name, or a fault after it took effect
    faults: dict = field(default_factory=lambda: defaultdict(list))


@dataclass
class Task:
    request: dict
    sources: list
    arn: str
    status: str = "QUEUED"
    created: float = field(default_factory=time.time)
    polls: int = 0
    usd: float = 0.0
    successful_shots: int = 0

    @property
    def folder(self):
        return f"{self.request['outputS3KeyPrefix']}/{self.arn.rpartition('/')[2]}"

    @property
    def shots(self):
        return self.request["shots"] // len(self.sources)


class StandIn:
    def __init__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._moto = {name: create_backend_app(name) for name in ("s3", "sts")}
        self._lock = threading.Lock()
        self.s3 = s3_backends[ACCOUNT]["aws"]
        self.reset()
        self._server = make_server("127.0.0.1", 0, self._serve, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def reset(self, **switches):
        with self._lock:
            self.behaviour, self.devices = Behaviour(**switches), machine.devices()
            self.tasks, self.calls = {}, Counter()
            self.attempts, self.measured = Counter(), Counter()  # by program text
            self._rng = np.random.default_rng(0)
            self.s3.buckets.clear()
            s3_backends.bucket_accounts.clear()

    def close(self):
        self._server.shutdown()

    @property
    def bill(self):
        """Dollars owed, were every queued task to run."""
        return sum(task.usd for task in self.tasks.values())

    def drain(self, first=None):
        """Run the queue or its first tasks, as the device does while nobody is watching."""
        with self._lock:
            for task in list(self.tasks.values())[:first]:
                self._run(task)

    def _serve(self, environ, start):
        service = environ["HTTP_AUTHORIZATION"].split("/")[3]
        if service == "s3" and self.behaviour.denies_s3:
            denial = "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"
            return Response(denial, 403)(environ, start)
        if service != "braket":
            return self._moto[service](environ, start)
        with self._lock:
            return self._answer(Request(environ))(environ, start)

    def _answer(self, request):
        root, _, arn = request.path[1:].removesuffix("/cancel").partition("/")
        name, handler, member = {
            ("GET", "device"): ("GetDevice", self._device, "deviceArn"),
            ("POST", "quantum-task"): ("CreateQuantumTask", self._create, None),
            ("GET", "quantum-task"): ("GetQuantumTask", self._get, "quantumTaskArn"),
            ("PUT", "quantum-task"): ("CancelQuantumTask", self._cancel, "quantumTaskArn"),
            ("POST", "quantum-tasks"): ("SearchQuantumTasks", self._search, None),
        }[request.method, root]
        operation = _MODEL.operation_model(name)
        self.calls[name] += 1
        self._agent = request.user_agent.string
        given = json.loads(request.data or "{}") | ({member: arn} if member else {})
        faults = self.behaviour.faults[name]
        fault = faults.pop(0) if faults else None
        try:
            if (report := ParamValidator().validate(given, operation.input_shape)).has_errors():
                raise Refusal("Validation", report.generate_report())
            if fault not in (None, "lost reply", "late 500"):
                raise Refusal(fault)
            reply = handler(given)
            if fault == "late 500":
                raise Refusal("InternalService")
        except Refusal as refusal:
            [shape] = [error for error in operation.error_shapes if error.name == refusal.code]
            status, headers = shape.metadata["error"]["httpStatusCode"], {}
            headers["x-amzn-ErrorType"] = refusal.code
            return Response(json.dumps({"message": refusal.message}), status, headers)
        assert not ParamValidator().validate(reply, operation.output_shape).has_errors()
        if fault == "lost reply":
            request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        return Response(json.dumps(reply), operation.http["responseCode"])

    def _device(self, given):
        if (capabilities := self.devices.get(given["deviceArn"])) is None:
            raise Refusal("ResourceNotFound", "No such device")
        if "BraketSdk/" not in self._agent:
            capabilities = capabilities | {"action": {}}
        provider, name = given["deviceArn"].split("/")[-2:]
        return given | {
            "deviceName": name,
            "providerName": provider,
            "deviceType": "QPU" if "/qpu/" in given["deviceArn"] else "SIMULATOR",
            "deviceStatus": self.behaviour.status,
            "deviceCapabilities": json.dumps(capabilities),
        }

    def _create(self, given):
        behaviour = self.behaviour
        for task in self.tasks.values():
            if behaviour.honours_token and task.request["clientToken"] == given["clientToken"]:
                if task.request != given:
                    raise Refusal("Validation", "The token was used for another request")
                return {"quantumTaskArn": task.arn}
        if behaviour.status == "RETIRED":
            raise Refusal("DeviceRetired")
        if behaviour.status != "ONLINE" and not (
            behaviour.status == "PAUSED" and behaviour.paused_accepts
        ):
            raise Refusal("DeviceOffline", "The device is not taking tasks")
        if sum(task.status == "QUEUED" for task in self.tasks.values()) >= behaviour.most_queued:
            raise Refusal("ServiceQuotaExceeded", "Too many concurrent tasks")
        try:
            sources = self._validate(given)
        except ValueError as error:
            raise Refusal("Validation", str(error)) from None
        region = given["deviceArn"].split(":")[3] or "us-east-1"
        task = Task(
            given, sources, f"arn:aws:braket:{region}:{ACCOUNT}:quantum-task/{uuid.uuid4()}"
        )
        task.usd = self._price(task, given["shots"])
        if self.bill + task.usd > behaviour.spending_limit:
            raise Refusal("Validation", "The task would exceed the device's spending limit")
        self.tasks[task.arn] = task
        return {"quantumTaskArn": task.arn}

    def _validate(self, given):
        device, shots = self.devices[given["deviceArn"]], given["shots"]
        bucket = self.s3.buckets.get(given["outputS3Bucket"])
        tags = bucket and self.s3.get_bucket_tagging(bucket.name)["Tags"]
        tagged = {"Key": "AmazonBraket", "Value": "true"} in (tags or [])
        if not (bucket and (bucket.name.startswith("amazon-braket-") or tagged)):
            raise ValueError("Braket cannot write to the bucket")
        if len(given["action"]) > 5_000_000:
            raise ValueError("The action is too large")
        action = BraketSchemaBase.parse_raw_schema(given["action"])
        if (kind := action.braketSchemaHeader.name) not in device["action"]:
            raise ValueError(f"The device does not support {kind}")
        sources = [p.source for p in (action.programs if kind == PROGRAM_SET else [action])]
        if kind == PROGRAM_SET:
            limits = device["action"][kind]
            if len(sources) > limits["maximumExecutables"] or shots % len(sources):
                raise ValueError("The executables are too many, or do not divide the shots")
            if not limits.get("minimumTotalShots", 0) <= shots <= limits["maximumTotalShots"]:
                raise ValueError("The total of shots is out of range")
        low, high = device["service"]["shotsRange"]
        if not low <= shots // (len(sources) if self.behaviour.range_per_executable else 1) <= high:
            raise ValueError(f"shots must be between {low} and {high}")
        for source in sources:
            machine.parse(source, device)
        return sources

    def _price(self, task, shots):
        cost = self.devices[task.request["deviceArn"]]["service"]["deviceCost"]
        if cost["unit"] == "minute":
            return cost["price"] * max(self.behaviour.milliseconds, 3000) / 60_000
        return TASK_FEE + shots * cost["price"]

    def _find(self, given):
        task = self.tasks.get(given["quantumTaskArn"])
        if task is None or (self.behaviour.forgets and task.status in _ENDED):
            raise Refusal("ResourceNotFound")
        return task

    def _get(self, given):
        task = self._find(given)
        task.polls += 1
        if task.status == "CANCELLING":
            task.status, task.usd = "CANCELLED", 0.0
        if task.polls > self.behaviour.polls:
            self._run(task)
        queue = [other for other in self.tasks.values() if other.status == "QUEUED"]
        position = str(queue.index(task) + 1) if task in queue else "None"
        reply = self._summary(task) | {
            "deviceParameters": "{}",
            "queueInfo": {"queue": "QUANTUM_TASKS_QUEUE", "position": position},
            "actionMetadata": {"actionType": _kind(task)},
        }
        if task.status == "FAILED":
            reply["failureReason"] = "The device failed"
        if task.status == "COMPLETED":
            reply["numSuccessfulShots"] = task.successful_shots
        return reply

    def _cancel(self, given):
        if (task := self._find(given)).status in _ENDED:
            raise Refusal("Conflict")
        task.status = "CANCELLING"
        return {"quantumTaskArn": task.arn, "cancellationStatus": "CANCELLING"}

    def _search(self, given):
        shown = time.time() - self.behaviour.search_delay
        found = [self._summary(task) for task in self.tasks.values() if task.created <= shown]
        for rule in given["filters"]:
            name, [value] = rule["name"], rule["values"]
            if (name, rule["operator"]) == ("createdAt", "GT"):
                found = [summary for summary in found if summary[name] > value]
            elif name in ("deviceArn", "status", "quantumTaskArn") and rule["operator"] == "EQUAL":
                found = [summary for summary in found if summary[name] == value]
            else:
                raise Refusal("Validation", f"Cannot filter on {name}")
        start = int(given.get("nextToken", 0))
        end = start + min(given.get("maxResults", 100), self.behaviour.page)
        return {"quantumTasks": found[start:end]} | ({"nextToken": str(end)} if found[end:] else {})

    def _summary(self, task):
        echoed = {key: task.request[key] for key in ("deviceArn", "shots", "outputS3Bucket")}
        return echoed | {
            "quantumTaskArn": task.arn,
            "status": task.status,
            "tags": task.request.get("tags", {}),
            "outputS3Directory": task.folder,
            "createdAt": f"{datetime.fromtimestamp(task.created, UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
        }

    def _run(self, task):
        if task.status != "QUEUED":
            return
        results = [self._execute(task, source) for source in task.sources]
        failed = ["failureMetadata" in result for result in results]
        task.status = self.behaviour.partial_status if any(failed) else "COMPLETED"
        if not self.behaviour.bills_failures:
            task.usd = 0.0 if all(failed) else self._price(task, task.successful_shots)
        if all(failed):
            task.status = "FAILED"
        for name, content in result_files(task, results, self.behaviour).items():
            body = json.dumps(content).encode()
            self.s3.put_object(task.request["outputS3Bucket"], f"{task.folder}/{name}", body)

    def _execute(self, task, source):
        behaviour = self.behaviour
        self.attempts[source] += 1
        if (retryable := behaviour.fails(source, self.attempts[source])) is not None:
            failure = {"failureReason": "Qubit lost", "retryable": retryable, "category": "DEVICE"}
            return {"failureMetadata": failure}
        self.measured[source] += 1
        program = machine.parse(source, self.devices[task.request["deviceArn"]])
        bits = machine.sample(program, round(task.shots * behaviour.shot_share), self._rng)
        task.successful_shots += len(bits)
        qubits = program[2]
        if behaviour.unsorted:  # a rotation, which is not its own inverse
            bits, qubits = np.roll(bits, 1, axis=1), np.roll(qubits, 1).tolist()
        if behaviour.reversed_bits:
            bits = bits[:, ::-1]
        if not behaviour.probabilities_only:
            return {"measuredQubits": qubits, "measurements": bits.tolist()}
        counts = Counter("".join(map(str, row)) for row in bits)
        shares = {outcome: count / len(bits) for outcome, count in counts.items()}
        return {"measuredQubits": qubits, "measurementProbabilities": shares}


def _kind(task):
    return json.loads(task.request["action"])["braketSchemaHeader"]["name"]


def _schema(name, **content):
    return {"braketSchemaHeader": {"name": f"braket.task_result.{name}", "version": "1"}, **content}


def result_files(task, results, behaviour):
    """A task's S3 folder, by path, laid out as the SDK reads it."""
    about = {"id": task.arn, "deviceId": task.request["deviceArn"]}
    if _kind(task) == PROGRAM:
        extra = {"action": json.loads(task.request["action"])}
        extra["simulatorMetadata"] = {"executionDuration": behaviour.milliseconds}
        more = {"taskMetadata": about | {"shots": task.shots}, "additionalMetadata": extra}
        single = _schema("gate_model_task_result", **results[0], **more)
        return {} if task.status == "FAILED" else {"results.json": single}

    files = {}

    def point(folder, name, content):
        if behaviour.inline:
            return content
        files[folder + name] = content
        return name

    programs = []
    for index, (source, result) in enumerate(zip(task.sources, results, strict=True)):
        folder, ending = (
            f"programs/{index}/",
            "failure" if "failureMetadata" in result else "result",
        )
        executable = _schema(f"program_set_executable_{ending}", inputsIndex=0, **result)
        text = {"braketSchemaHeader": {"name": PROGRAM, "version": "1"}, "source": source}
        program = _schema(
            "program_result",
            executableResults=[point(folder, "executables/0.json", executable)],
            source=point(folder, "source.json", text),
            additionalMetadata={},
        )
        programs.append(point("", f"{folder}results.json", program))
    metadata = _schema(
        "program_set_task_metadata",
        **about,
        requestedShots=task.request["shots"],
        successfulShots=task.successful_shots,
        programMetadata=[{"executables": [r.get("failureMetadata", {})]} for r in results],
        totalFailedExecutables=sum("failureMetadata" in result for result in results),
    )
    location = None if behaviour.inline else [task.request["outputS3Bucket"], task.folder]
    top = {"programResults": programs, "taskMetadata": point("", "metadata.json", metadata)}
    return files | {"results.json": _schema("program_set_task_result", **top, s3Location=location)}
