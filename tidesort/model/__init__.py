"""The sort's costs on a machine: predictions, calibration and SimGrid platforms."""
