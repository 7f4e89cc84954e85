// Runs exported files in Chromium, through det's built browser entry and one of onnxruntime-web's builds.
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { softwareGpuFlags } from './programs.mjs';

const installed = (path) =>
  fileURLToPath(new URL(`../../node_modules/onnxruntime-web/dist/${path}`, import.meta.url));

/** onnxruntime-web has two WebGPU providers: the one of its `webgpu` entry, and the older JSEP of its root. */
export const providers = {
  wasm: { script: 'ort.wasm', name: 'wasm' },
  webgpu: { script: 'ort.webgpu', name: 'webgpu' },
  jsep: { script: 'ort', name: 'webgpu' },
};

/** In the page. It counts the shaders that ran, since a runtime that has no GPU falls back without an error. */
async function detectInPage({ script, name, images, threshold }) {
  let dispatches = 0;
  const { dispatchWorkgroups } = GPUComputePassEncoder.prototype;
  GPUComputePassEncoder.prototype.dispatchWorkgroups = function (...counts) {
    dispatches++;
    dispatchWorkgroups.apply(this, counts);
  };
  const [runtime, det] = await Promise.all(
    [`/runtime/${script}.bundle.min.mjs`, '/det.js'].map((path) => import(path)),
  );
  const detector = await det.loadOnnxDetector('/model.onnx', { runtime, executionProviders: [name] });
  const blobs = await Promise.all(images.map(async (path) => (await fetch(path)).blob()));
  return {
    results: await Promise.all(blobs.map((blob) => detector.detect(blob, { threshold }))),
    dispatches,
  };
}

/** Starts Chromium from `executablePath`, with a server for its pages. */
export async function openOnnxPage(executablePath) {
  // This fails if anything under the entry imports Node.
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('../../packages/models/dist/browser/index.js', import.meta.url))],
    bundle: true,
    format: 'esm',
    write: false,
  });
  const served = new Map([
    ['/', '<link rel="icon" href="data:,">'],
    ['/det.js', outputFiles[0].contents],
  ]);
  const server = createServer(({ url }, response) => {
    const type = /\.m?js$/.test(url)
      ? 'text/javascript'
      : url.endsWith('.wasm')
        ? 'application/wasm'
        : 'text/html';
    response.setHeader('content-type', type);
    const [, file] = /^\/runtime\/([\w.-]+)$/.exec(url) ?? [];
    if (file) createReadStream(installed(file)).pipe(response);
    else response.writeHead(served.has(url) ? 200 : 404).end(served.get(url));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const browser = await chromium.launch({ executablePath, args: softwareGpuFlags });

  return {
    /** The results of `model`, an export's bytes, on each of the encoded `images`, and the console's errors. */
    async detect(model, images, { provider, threshold }) {
      served.set('/model.onnx', model);
      const paths = images.map((_, at) => `/image-${at}`);
      for (const [at, path] of paths.entries()) served.set(path, images[at]);
      const page = await browser.newPage();
      const complaints = [];
      page.on('console', (message) => complaints.push(message.text()));
      try {
        await page.goto(`http://127.0.0.1:${server.address().port}`);
        const found = await page.evaluate(detectInPage, { ...providers[provider], images: paths, threshold });
        return { ...found, complaints };
      } finally {
        await page.close();
      }
    },
    async close() {
      await browser.close();
      server.close();
    },
  };
}
