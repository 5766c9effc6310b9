"""Checks what a viewer needs of a trace, and prints the trace with one event to a line."""

import collections
import json
import sys
from decimal import Decimal

with open(sys.argv[1], encoding="utf-8") as file:
    trace = json.load(file, parse_float=Decimal)
events = collections.defaultdict(list)
for event in trace["traceEvents"]:
    events[event["ph"]].append(event)

cores = {each["pid"]: each["args"]["name"] for each in events["M"]
         if each["name"] == "process_name"}
tracks = {each["tid"]: f"{cores[each['pid']]} {each['args']['name']}"
          for each in events["M"] if each["name"] == "thread_name"}
print("tracks:", ", ".join(tracks.values()))

calls = collections.defaultdict(list)
for call in events["X"]:
    own = calls[call["tid"]]
    assert not own or own[-1]["ts"] + own[-1]["dur"] <= call["ts"], f"{call} overlaps another"
    own.append(call)
    print("call:", tracks[call["tid"]], call["name"], "at", call["ts"], "for", call["dur"],
          json.dumps(call["args"]))


def find_call(end):
    """A viewer binds the end of a flow to the call that encloses it."""
    return next(call for call in calls[end["tid"]] if end["ts"] <= call["ts"] + call["dur"]
                and call["ts"] <= end["ts"])


starts = {each["id"]: each for each in events["s"]}
assert len(starts) == len(events["s"]) == len(events["f"]), "a flow lacks an end or its own id"
for end in events["f"][:100]:
    first, second = find_call(starts[end["id"]]), find_call(end)
    assert first["ts"] + first["dur"] <= second["ts"], f"{end} leads back in time"
    print("flow:", tracks[first["tid"]], first["name"], "->", tracks[second["tid"]], second["name"])

for mark in events["i"]:
    print("mark:", mark["name"])
for name, facts in trace["otherData"].items():
    print("kernel:", name, json.dumps(facts))
