<?xml version="1.0" encoding="utf-8"?>
<testsuites tests="12" failures="0" errors="11">
  <testsuite tests="12" failures="0" errors="11" name="sweep" skipped="0">
    <testcase classname="tidesort.mpi" name="mpi ranks=1 items=1000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
    <testcase classname="tidesort.mpi" name="mpi ranks=1 items=1000000 bytes=8/8 input=uniform" time="0.106841" />
    <testcase classname="tidesort.mpi" name="mpi ranks=1 items=2000000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
    <testcase classname="tidesort.mpi" name="mpi ranks=2 items=1000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
    <testcase classname="tidesort.mpi" name="mpi ranks=2 items=1000000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
    <testcase classname="tidesort.mpi" name="mpi ranks=2 items=2000000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
    <testcase classname="tidesort.shmem" name="shmem ranks=1 items=1000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
    <testcase classname="tidesort.shmem" name="shmem ranks=1 items=1000000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
    <testcase classname="tidesort.shmem" name="shmem ranks=1 items=2000000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
    <testcase classname="tidesort.shmem" name="shmem ranks=2 items=1000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
    <testcase classname="tidesort.shmem" name="shmem ranks=2 items=1000000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
    <testcase classname="tidesort.shmem" name="shmem ranks=2 items=2000000 bytes=8/8 input=uniform" time="0.000000">
      <error message="the run was interrupted" />
    </testcase>
  </testsuite>
</testsuites>
