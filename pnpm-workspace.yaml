packages:
  - native
  - packages/*
  - apps/*
  - examples
verifyDepsBeforeRun: install
