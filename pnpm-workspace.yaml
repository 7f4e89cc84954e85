packages:
  - native
  - packages/*
  - apps/*
  - examples
verifyDepsBeforeRun: install
ignoredBuiltDependencies:
  # Its script only checks its binary, which comes in a package for the platform.
  - esbuild
  # Its script downloads CUDA libraries, which the export's check does not use.
  - onnxruntime-node
  # Of onnxruntime-web. Its script only warns about how its version is written.
  - protobufjs
