"""Stands in for PBS, which cannot be installed here, with what its manual says the commands do.

Each job is a JSON file in the folder PBS_STATE. A test steers a job by changing that file.
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

COMMANDS = ("qsub", "qstat", "qdel", "qselect", "pbsnodes")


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
    if sum(job["job_state"] != "F" for job in jobs(state).values()) >= 2:
        sys.exit("qsub: would exceed queue generic's per-user limit")
    id_ = f"{len(jobs(state)) + 1}.server"
    name = re.search("#PBS -N (.*)", Path(words[-1]).read_text())[1]
    change(state, id_, Job_Name=name, job_state="Q")
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    mom = [sys.executable, __file__, "mom", id_, words[-1]]
    subprocess.Popen(mom, start_new_session=True, **quiet)
    if id_ == os.environ.get("PBS_UNANSWERED"):
        sys.exit("qsub: End of File")
    print(id_)


def mom(state, id_, script):
    change(state, id_, pid=os.getpid())
    while (state / f"{id_}.hold").exists():
        time.sleep(0.1)
    change(state, id_, job_state="R")
    done = subprocess.run(["bash", script], env=os.environ | {"PBS_JOBID": id_})
    change(state, id_, job_state="F", Exit_status=done.returncode)


def qstat(state, *words):
    status = 0
    for id_ in (word for word in words if not word.startswith("-")):
        job = read(state, id_)
        if job["job_state"] == "F" and "-x" not in words:
            print(f"qstat: {id_} Job has finished, use -x or -H", file=sys.stderr)
            status = 35
        else:
            print(f"Job Id: {id_}", *(f"    {k} = {v}" for k, v in job.items()), "", sep="\n")
    sys.exit(status)


def qdel(state, id_):
    os.killpg(read(state, id_)["pid"], signal.SIGTERM)
    change(state, id_, job_state="F", deleted=True)


def qselect(state, _, name):
    print(*(id_ for id_, job in jobs(state).items() if job["Job_Name"] == name), sep="\n")


def pbsnodes(state, _):
    pass


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(os.environ["PBS_STATE"]), *sys.argv[2:])
