"""What OpenPBS 23.06.06 printed, on four nodes of one computer. Other fields are left out."""

HEAD = """Job Id: {id}
    Job_Name = {name}
    queue = one
    server = head
"""
# As `qstat -f` lists them. It folds a long value, and goes on after a tab.
JOBS = {
    "held": "    job_state = H\n    substate = 20\n",
    "can never run": """    job_state = Q
    comment = Can Never Run: Insufficient amount of resource: ncpus (R: 128 A:\x20
\t8 T: 8)
""",
    "running": """    job_state = R
    exec_host = n1/1
    substate = 42
    comment = Job run at Tue Dec 29 at 05:02 on (n1:ncpus=1)
""",
    "deleted while running": """    job_state = F
    substate = 91
    comment = Job run at Tue Dec 29 at 05:02 on (n1:ncpus=1) and terminated by\x20
\troot@head
    Stageout_status = 1
    Exit_status = 0
""",
    "deleted while queued": """    job_state = F
    substate = 91
    comment = Not Running: Queue one job limit has been reached. and terminated
\t
    history_timestamp = 1798520570
""",
    "out of time": """    job_state = F
    substate = 93
    comment = Job run at Tue Dec 29 at 05:02 on (n1:ncpus=1) and exceeded resou
\trce walltime
    Exit_status = -29
""",
    "node died": """    job_state = F
    substate = 93
    comment = Job run at Tue Dec 29 at 05:08 on (n4:ncpus=1)
    Exit_status = -20
""",
}
# What qstat says of a job that has ended, with its exit status.
FINISHED = ("qstat: {id} Job has finished, use -x or -H to obtain historical job information", 35)
UNKNOWN = ("qstat: Unknown Job Id {id}", 153)
NO_HISTORY = ("qstat: PBS is not configured to maintain job history {id}", 0)
SERVER_AWAY = "Connection refused\n{command}: cannot connect to server head (errno=15010)"

# What qsub says.
FULL = [
    "Maximum number of jobs already in queue lx",
    "Maximum number of jobs for user root already in queue lx",
    "would exceed queue lx's per-project limit",
    "would exceed queue lx's per-group limit",
    "would exceed queue generic's per-user limit of jobs in 'Q' state",
    "Maximum number of jobs in 'Q' state already in queue lx",
    "Queue is not enabled",
]
OVER_A_RESOURCE_LIMIT = [
    "would exceed per-user limit on resource ncpus in queue lx",
    "would exceed limit on resource ncpus in queue lx",
    "would exceed per-user limit on resource ncpus in queue lx for jobs in 'Q' state",
]
REFUSED = [
    "Unknown queue",
    "Unknown resource: model",
    "Unknown resource Resource_List.qos",
    "Job violates queue and/or server resource limits",
]
