#!/bin/bash
trap - ERR
job=/scratch/interrupted/jobs/0003-mpi-1-c708f3
if [ -s "$job/job.out" ] || [ -e "$job/job.end" ]; then
    echo "This job has run or ended already." >&2; exit 1
fi
exec >>"$job/job.out" 2>>"$job/job.log" || exit
echo "tidesort-begin $(date +%s.%N)"
trap 'echo; echo "tidesort-end $(date +%s.%N)"' EXIT
echo tidesort-fact builder=cmake
export SLURM_KILL_BAD_EXIT="${SLURM_KILL_BAD_EXIT-1}"
export OMPI_ALLOW_RUN_AS_ROOT="${OMPI_ALLOW_RUN_AS_ROOT-1}"
export OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="${OMPI_ALLOW_RUN_AS_ROOT_CONFIRM-1}"
env | grep -E '^((OMPI_MCA|MPICH|MPIR_CVAR|I_MPI|MV2|UCX|FI|SHMEM|XT_SYMMETRIC)_[A-Za-z0-9_]+|SLURM_MPI_TYPE|PBS_JOBID|SLURM_JOB_ID|SLURM_JOB_NODELIST|LOADEDMODULES)=' | grep -viE '^[^=]*(KEY|TOKEN|SECRET|PASS|AUTH|VNI|PRECONDITION)' | sed 's/^/tidesort-setting /'
printf 'tidesort-launcher %s\n' 'mpirun -n 1 --map-by slot:PE=1 --bind-to core'
mpirun -n 1 --map-by slot:PE=1 --bind-to core /scratch/interrupted/reframe/0002-shmem-1-17fd57/stage/tidesort/default/site/Build_da26522d/prefix/bin/tidesort-bench-mpi "$job/points.json"
status=$?
[ "$status" = 0 ] || { grep -hvE "^tidesort-(record|setting|begin)" "$job/job.out" "$job/driver.out" >&2; }
echo; echo "tidesort-exit $status"
exit "$status"
