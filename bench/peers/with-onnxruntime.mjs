// onnxruntime-node's side of a row, on the ONNX model that the reference wrote.
import { createRequire } from 'node:module';
import { inFolder, job, readTensors, serve, wallTime } from '../side.mjs';

const runtime = createRequire(new URL('../../.cache/bench/', import.meta.url))('onnxruntime-node');

async function runModel() {
  const session = await runtime.InferenceSession.create(inFolder('model.onnx'), {
    intraOpNumThreads: job.threads,
    graphOptimizationLevel: 'all',
    logSeverityLevel: 3,
  });
  const { input } = await readTensors('onnx');
  const run = () => session.run({ [session.inputNames[0]]: new runtime.Tensor(input.data, input.shape) });
  return { outputs: { output: (await run())[session.outputNames[0]].data }, measure: wallTime(run) };
}

await serve(
  { detect: runModel, detectDarknet: runModel, detectSet: runModel, detectUltralytics: runModel },
  { version: `onnxruntime-node ${runtime.env.versions.node}` },
);
