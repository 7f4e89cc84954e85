// Installs the packed files, and uses them from CommonJS TypeScript, from esbuild and with --next from Next.js. Each way
// must give det's detections, or fail with the setting to use.
// Usage, after `pnpm pack:all`: bundlers.mjs [--next turbopack] [--next webpack]
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { buildSync } from 'esbuild';
import { createDetector } from '../../packages/models/dist/index.js';
import { scratchFolder } from '../parts/scratch.mjs';

const { values: flags } = parseArgs({ options: { next: { type: 'string', multiple: true } } });
const root = fileURLToPath(new URL('../..', import.meta.url));
const photo = join(root, 'packages/models/src/export/fixtures/coffee.jpg');
const cwd = scratchFolder('bundlers');
const model = join(cwd, 'model.safetensors');
const env = { ...process.env, DET: root, NEXT_TELEMETRY_DISABLED: '1', NO_COLOR: '1' };

function write(name, text) {
  mkdirSync(dirname(join(cwd, name)), { recursive: true });
  writeFileSync(join(cwd, name), text);
}

function node(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, env, encoding: 'utf8' });
  return { status, stdout, output: stdout + stderr };
}

function expectDetections(name, text, context = text) {
  assert(text.trim() === expected, `${name} does not give det's detections: ${context.slice(0, 3000)}`);
  console.log(`ok ${name} gives det's detections`);
}

function expectRefusal(name, { status, output }, setting) {
  assert(
    status !== 0 && output.includes(setting),
    `${name} does not fail with the setting: ${output.slice(-3000)}`,
  );
  console.log(`ok ${name} fails with ${setting}`);
}

function run(name, file) {
  const { stdout, output } = node(file);
  expectDetections(name, stdout, output);
}

const config = { stemChannels: 8, channels: 16, depth: 1 };
const task = { classes: ['a', 'b'], size: 64, weights: 'none', device: 'cpu' };
const detector = await createDetector('retinanet-resnet18-fpn', { ...task, config });
await detector.save(model);
const { detections } = await detector.detect(photo, { threshold: 0 });
assert(detections.length >= 20);
const expected = JSON.stringify(detections);

write('package.json', '{ "private": true }');
const manual = readFileSync(join(root, 'docs/install.md'), 'utf8');
const [, commands] = /^#+ With npm$.*?^```sh\n(.*?# to detect)/ms.exec(manual);
// TypeScript 7 has dropped the resolution that `"module": "commonjs"` stands for in the projects of version 5.
const others = `typescript@5 @types/node@20 ${flags.next ? 'next@16 react react-dom' : ''}`;
execFileSync('bash', ['-ec', `${commands}\nnpm install --prefer-offline ${others}`], { cwd, env });

const detect = `(await (await loadDetector(${JSON.stringify(model)}, { device: 'cpu' })).detect(${JSON.stringify(photo)}, { threshold: 0 })).detections`;
write(
  'main.ts',
  `import { type Detection, loadDetector } from '@det/models';
  import { createBackbone } from '@det/models/parts';
  async function main() {
    const detections: Detection[] = ${detect};
    console.log(JSON.stringify(detections));
    // @ts-expect-error This would compile if the declarations had decayed to \`any\`.
    detections[0].box.x1 satisfies string;
    // @ts-expect-error
    createBackbone satisfies string;
  }
  main();`,
);

for (const module of ['commonjs', 'node16', 'nodenext']) {
  const settings = `--strict --esModuleInterop --skipLibCheck --target es2022 --module ${module} --outDir ${module}`;
  assert.equal(node('node_modules/typescript/bin/tsc', ...settings.split(' '), 'main.ts').output, '');
  assert.match(readFileSync(join(cwd, module, 'main.js'), 'utf8'), /require\("@det\/models"\)/);
  run(`CommonJS TypeScript with "module": "${module}"`, `${module}/main.js`);
}

for (const [format, outfile] of Object.entries({ esm: 'esbuild/main.mjs', cjs: 'esbuild/main.cjs' })) {
  const options = {
    absWorkingDir: cwd,
    entryPoints: ['main.ts'],
    bundle: true,
    platform: 'node',
    format,
    outfile,
  };
  buildSync({ ...options, logLevel: 'error' });
  expectRefusal(`esbuild's ${format} bundle`, node(outfile), '--external:@det/*');
  buildSync({ ...options, external: ['@det/*'] });
  run(`esbuild's ${format} bundle with that setting`, outfile);
}

/** The answer of Next.js's standalone server, from a folder that has only the files that its build traced. */
async function askStandalone() {
  const folder = scratchFolder('standalone');
  cpSync(join(cwd, '.next/standalone'), folder, { recursive: true, verbatimSymlinks: true });
  const server = spawn(process.execPath, ['server.js'], {
    cwd: folder,
    env: { ...env, HOSTNAME: '127.0.0.1', PORT: '38417' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  try {
    for await (const line of createInterface(server.stdout))
      if (line.includes('Ready')) return await (await fetch('http://127.0.0.1:38417/detect')).text();
    throw new Error("Next.js's server did not start.");
  } finally {
    server.kill();
  }
}

if (flags.next) {
  rmSync(join(cwd, 'main.ts'));
  write(
    'app/detect/route.js',
    `import { loadDetector } from '@det/models';
    export const GET = async () => Response.json(${detect});`,
  );
  const [, documented] = /^```js\n(.*?)^```/ms.exec(readFileSync(join(root, 'docs/deploy.md'), 'utf8'));
  for (const bundler of flags.next) {
    const name = `next build --${bundler}`;
    const build = (config) => {
      write('next.config.mjs', config);
      return node('node_modules/next/dist/bin/next', 'build', `--${bundler}`);
    };
    const plain = build("export default { output: 'standalone' };");
    if (plain.status === 0) expectDetections(name, await askStandalone());
    else expectRefusal(name, plain, 'serverExternalPackages');
    const { status, output } = build(documented);
    assert.equal(status, 0, output);
    expectDetections(`${name} with the manual's settings`, await askStandalone());
  }
}
