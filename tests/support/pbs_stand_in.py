"""Stands in for PBS, which cannot be installed here, with the messages in `openpbs.py`.

Each job is a JSON file in the folder PBS_STATE. A test steers a job by changing that file, and the
server by `server.cfg` there, whose JSON may change any of `SERVER`.
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    import openpbs
else:
    from support import openpbs

COMMANDS = ("qsub", "qstat", "qdel", "qselect", "pbsnodes")
SERVER = {
    "history": True,
    "max_queued_ncpus": 999,
    "ncpus": 999,
    "walltime": None,  # Seconds, in place of a job's own limit.
    "variables": {},  # What a job has in place of the submitter's.
    "nodes": ["localhost"],
}


def server(state):
    file = state / "server.cfg"
    return SERVER | (json.loads(file.read_text()) if file.exists() else {})


def in_the_queue(state):
    return {id_: job for id_, job in jobs(state).items() if job["job_state"] != "F"}


def read(state, id_):
    file = state / f"{id_}.json"
    return json.loads(file.read_text()) if file.exists() else None


def change(state, id_, **changes):
    draft = state / f"{id_}.{os.getpid()}"
    draft.write_text(json.dumps((read(state, id_) or {}) | changes))
    draft.replace(state / f"{id_}.json")


def jobs(state):
    return {file.stem: read(state, file.stem) for file in sorted(state.glob("*.json"))}


def qsub(state, *words):
    text, others = Path(words[-1]).read_text(), in_the_queue(state).values()
    chunks, ranks, cpus = map(int, re.search(r"select=(\d+):\D+(\d+):\D+(\d+)", text).groups())
    if len(others) >= 2:
        sys.exit(f"qsub: {openpbs.FULL[1]}")
    if chunks * cpus + sum(job["ncpus"] for job in others) > server(state)["max_queued_ncpus"]:
        sys.exit(f"qsub: {openpbs.OVER_A_RESOURCE_LIMIT[1]}")
    id_ = f"{len(jobs(state)) + 1}.server"
    name = re.search("#PBS -N (.*)", text)[1]
    change(state, id_, Job_Name=name, job_state="Q", ncpus=chunks * cpus)
    nodes = server(state)["nodes"][:chunks]
    (state / f"{id_}.nodes").write_text("".join(f"{node}\n" * ranks for node in nodes))
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    mom = [sys.executable, __file__, "mom", id_, words[-1]]
    subprocess.Popen(mom, start_new_session=True, **quiet)
    if id_ == os.environ.get("PBS_UNANSWERED"):
        sys.exit("qsub: End of File")
    print(id_)


def mom(state, id_, script):
    change(state, id_, pid=os.getpid())
    settings = server(state)
    if too_large := read(state, id_)["ncpus"] > settings["ncpus"]:
        change(state, id_, comment=openpbs.JOBS["can never run"].partition("comment = ")[2])
    while too_large or (state / f"{id_}.hold").exists():
        time.sleep(0.1)
    change(state, id_, job_state="R")
    own = {"PBS_JOBID": id_, "PBS_NODEFILE": str(state / f"{id_}.nodes")} | settings["variables"]
    try:
        done = subprocess.run(["bash", script], env=os.environ | own, timeout=settings["walltime"])
    except subprocess.TimeoutExpired:
        # The notice goes to the job's own stderr, wherever the script has sent its errors.
        Path("rfm_job.err").write_text("=>> PBS: job killed: walltime 9 exceeded limit 3\n")
        change(state, id_, job_state="F", substate=93, Exit_status=-29)
        os.killpg(os.getpid(), signal.SIGTERM)
    else:
        change(state, id_, job_state="F", Exit_status=done.returncode)


def qstat(state, *words):
    status, history = 0, server(state)["history"]
    for id_ in (word for word in words if not word.startswith("-")):
        job = read(state, id_)
        if "-x" in words and not history:
            message, status = openpbs.NO_HISTORY
        elif job["job_state"] == "F" and "-x" not in words:
            message, status = openpbs.FINISHED if history else openpbs.UNKNOWN
        else:
            print(f"Job Id: {id_}", *(f"    {k} = {v}" for k, v in job.items()), "", sep="\n")
            continue
        print(message.format(id=id_), file=sys.stderr)
    sys.exit(status)


def qdel(state, id_):
    os.killpg(read(state, id_)["pid"], signal.SIGTERM)
    ran = {"Exit_status": 0} if read(state, id_)["job_state"] == "R" else {}
    change(state, id_, job_state="F", substate=91, **ran)


def qselect(state, *words):
    name = dict(zip(words[::2], words[1::2], strict=True)).get("-N")
    for id_, job in in_the_queue(state).items():
        if name in (None, job["Job_Name"]):
            print(id_)


def pbsnodes(state, _):
    pass


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(os.environ["PBS_STATE"]), *sys.argv[2:])
