"""The lines that a failure quotes from its launcher's log.

Open MPI's messages are as 4.1 printed them. The others follow their programs' wording.
"""

import pytest

from tidesort.harness.collect.causes import causes
from tidesort.harness.collect.marks import Marks


def framed(text):
    return f"{'-' * 74}\n{text}\n{'-' * 74}\n"


ABORTED = framed(
    "Primary job  terminated normally, but 1 process returned\n"
    "a non-zero exit code. Per user-direction, the job has been aborted."
)
NO_TM = '[head:17525] Warning: could not find environment variable "LD_LIBRARY_PATH"\n' + framed(
    "Your job has requested more processes than the ppr for\nthis topology can support:\n\n"
    "  App: tidesort-bench-mpi\n  Number of procs:  4\n  PPR: 2:node\n\n"
    "Please revise the conflict and try again."
)
NO_SSH = "Host key verification failed.\n" + framed(
    "ORTE was unable to reliably start one or more daemons.\nThis usually is caused by:\n\n"
    "* not finding the required libraries and/or binaries on\n  one or more nodes."
)
HYDRA_OPTION = """[mpiexec@n1] match_arg (utils/args/args.c:163): unrecognized argument map-by
[mpiexec@n1] HYDU_parse_array (utils/args/args.c:178): argument matching returned error
[mpiexec@n1] main (ui/mpich/mpiexec.c:148): error parsing parameters
"""
HYDRA_CRASH = f"""{"=" * 83}
=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES
=   PID 71 RUNNING AT n2
=   EXIT CODE: 139
=   CLEANING UP REMAINING PROCESSES
{"=" * 83}
YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Segmentation fault (signal 11)
Please see the FAQ page for debugging suggestions
"""
MPICH_STACK = """Abort(1615247) on node 0: Fatal error in PMPI_Init: Other MPI error, error stack:
MPIR_Init_thread(159).......:
MPID_Init(597)..............:
open_fabric(1338)...........: OFI fi_getinfo() failed (No data available)
"""
SRUN_END = """srun: error: n1: task 0: Exited with exit code 1
srun: Terminating StepId=7.0
slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2026-01-01T00:00:00 ***
srun: error: n2: tasks 1-3: Killed
"""
ALPS_END = "Application 12 exit codes: 1\nApplication 12 resources: utime ~0s, stime ~0s\n"


@pytest.mark.parametrize(
    ("log", "quoted", "left_out"),
    [
        (NO_TM, ["more processes than the ppr for this topology", "PPR: 2:node"], "Please|Warn"),
        (NO_SSH, ["Host key verification", "unable to reliably start"], "libraries"),
        ("the licence has expired\n" + ABORTED, ["the licence has expired"], "---"),
        ("tidesort: no heap\n" + ABORTED, ["tidesort: no heap"], "Primary"),
        ("mpirun: Error: unknown option \"-q\"\nType 'mpirun --help' for usage.\n", ["-q"], "Type"),
        (HYDRA_OPTION, ["unrecognized argument map-by"], "parsing"),
        (HYDRA_CRASH, ["RUNNING AT n2", "Segmentation fault"], "FAQ|CLEANING"),
        (MPICH_STACK * 2 + SRUN_END, ["PMPI_Init", "fi_getinfo() failed"], "MPID_Init|srun"),
        ("slurmstepd: error: Detected 1 oom-kill event(s)\n" + SRUN_END, ["oom-kill"], "srun"),
        ("srun: error: n3: task 5: Bus error\n" + SRUN_END, ["n3: task 5: Bus error"], "n2"),
        (SRUN_END, ["n1: task 0: Exited with exit code 1"], "Killed"),
        ("apsched: claim exceeds reservation's node-count\n" + ALPS_END, ["claim"], "utime"),
        ("x1: rank 3 died from signal 11\nx2: rank 0 died from signal 15\n", ["rank 3"], "x2"),
        ("job.sh: line 9: mpirun: command not found\ntidesort-exit 127\n", ["mpirun"], "exit"),
    ],
)
def test_the_cause_is_quoted_and_not_what_follows_it(log, quoted, left_out):
    found = causes(log)
    assert all(found.count(text) == 1 for text in quoted), found
    assert not any(text in found for text in left_out.split("|")), found


def test_the_first_failure_is_found_before_thousands_of_reports(tmp_path):
    reports = "".join(f"srun: error: n{n}: task {n}: Killed\n" for n in range(20_000))
    (tmp_path / "job.log").write_text("UCX ERROR ibv_reg_mr failed\n" + reports)
    assert Marks(tmp_path).log_excerpt() == ": UCX ERROR ibv_reg_mr failed"
