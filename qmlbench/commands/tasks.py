"""List a study's paid tasks, cancel the queued ones, or settle one whose fate is unknown."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from qmlbench.backends.braket_aws.terms import counted, dollars
from qmlbench.commands import STUDY_HELP, find_study
from qmlbench.core.errors import InputError, RunStopped

if TYPE_CHECKING:
    from qmlbench.backends.braket_aws.spec import BraketAws

_ACTIONS = ("list", "cancel", "settle")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", help=STUDY_HELP)
    parser.add_argument("action", nargs="?", help="list (the default), cancel or settle")
    verdict = parser.add_argument_group("with settle").add_mutually_exclusive_group()
    verdict.add_argument(
        "--not-sent", metavar="ID", help="the task never reached Braket: free its reservation"
    )
    verdict.add_argument("--found", nargs=2, metavar=("ID", "ARN"), help="it did, and has this ARN")
    verdict.add_argument("--lost", metavar="ID", help="give up its results; it stays charged")


def main(args: Namespace) -> int:
    from qmlbench.study.schema import load_study

    if args.study in _ACTIONS:  # the two words may come in either order
        args.study, args.action = args.action, args.study
    action = args.action or "list"
    if action not in _ACTIONS:
        raise InputError(f"unknown action {action!r}. Choose from: {', '.join(_ACTIONS)}.")
    named = args.not_sent or args.lost or (args.found and args.found[0])
    if named and action != "settle":
        raise InputError("--not-sent, --found and --lost go with `qmlbench tasks STUDY settle`.")
    specs = list(load_study(find_study(args.study)).paid_backends.values())
    if not specs:
        print("This study has no paid backend.")
        return 0
    if named:
        _settle_one(specs, named, args)

    unsettled = []
    for spec in specs:
        if action == "cancel":
            queued = counted(spec.desk().cancel(), "queued task")
            print(f"{spec.name}: asked Braket to cancel {queued}.")
        elif action == "settle":
            desk = spec.desk()
            unsettled += desk.search()
            desk.repair()
        _list(spec)
    for advice in unsettled:
        print(f"\nUnsettled: {advice}")
    return int(bool(unsettled))


def _settle_one(specs: list[BraketAws], name: str, args: Namespace) -> None:
    desk = next((desk for spec in specs if name in (desk := spec.desk()).store.tasks), None)
    if desk is None:
        raise InputError(f"there is no task {name!r}. `qmlbench tasks STUDY` lists their ids.")
    if args.not_sent:
        desk.release(name)
    elif args.lost:
        desk.write_off(name)
    else:
        desk.adopt(*args.found)


def _list(spec: BraketAws) -> None:
    live: dict[str, str] = {}
    if not spec.offline and any(row["state"] == "submitted" for row in spec.spend()):
        try:
            live = spec.desk().update()
        except RunStopped as error:
            print(f"Showing the last known states: {error}")
    rows = spec.spend()
    print(f"{spec.name}: {spec.device}")
    line = "  {:<12}  {:<19}  {:<11}  {:>8}  {:>9}  {:>10}  {}".format
    if rows:
        print(line("id", "sent (UTC)", "state", "circuits", "shots", "cost", "ARN"))
    for row in rows:
        state, sizes = live.get(row["id"], row["state"]), (row["circuits"], row["total_shots"])
        print(
            line(
                row["id"],
                row["created"][:19],
                state,
                *sizes,
                dollars(row["usd"]),
                row["task"] or "",
            )
        )
    cost, held = (dollars(sum(row[column] for row in rows)) for column in ("usd", "held_usd"))
    cap = "unset" if spec.max_spend_usd is None else dollars(spec.max_spend_usd)
    tasks = counted(len(rows), "task")
    print(f"  {tasks} cost {cost}. {held} counts against the cap, which is {cap}.")
