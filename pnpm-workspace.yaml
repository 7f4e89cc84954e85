packages:
  - native
  - packages/*
  - apps/*
verifyDepsBeforeRun: install
