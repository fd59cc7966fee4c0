<?xml version="1.0" encoding="utf-8"?>
<testsuites tests="3" failures="0" errors="0">
  <testsuite tests="3" failures="0" errors="0" name="fin" skipped="0">
    <testcase classname="tidesort.mpi" name="mpi ranks=2 items=10000 bytes=40/16 input=uniform combine=on" time="0.022259" />
    <testcase classname="tidesort.shmem" name="shmem ranks=2 items=10000 bytes=40/16 input=uniform combine=on" time="0.036594" />
    <testcase classname="tidesort.mpi" name="mpi ranks=2 probe=latency" time="0.000000" />
  </testsuite>
</testsuites>
