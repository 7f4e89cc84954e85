// Packs the built packages, installs them into a project outside the checkout, and uses them there.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { publint } from 'publint';
import { formatMessage } from 'publint/utils';

const root = fileURLToPath(new URL('../..', import.meta.url));
const project = mkdtempSync(join(tmpdir(), 'det-install-'));
process.on('exit', () => rmSync(project, { recursive: true, force: true }));

function run(cwd, command, ...args) {
  try {
    return execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  } catch (error) {
    console.error(`${error.stdout ?? ''}${error.message}`);
    process.exit(1);
  }
}

const writeJson = (name, value) => writeFileSync(join(project, name), JSON.stringify(value));

/** Packs and lints one package, and gives the manifest that its users get. */
async function pack({ name, path }) {
  const file = `${name.replace('@det/', '')}.tgz`;
  run(path, 'pnpm', 'pack', '--out', join(project, file));
  const tarball = new Uint8Array(readFileSync(join(project, file))).buffer;
  const { messages, pkg } = await publint({ pack: { tarball } });
  assert.deepEqual(
    messages.map((message) => `${name}: ${formatMessage(message, pkg, { color: false })}`),
    [],
  );
  console.log(`${name}: ${Math.round(tarball.byteLength / 1000)} kB, publint clean`);
  return { ...pkg, specifier: `file:./${file}` };
}

function install(packages) {
  const tarballs = Object.fromEntries(packages.map(({ name, specifier }) => [name, specifier]));
  // Anyone may own these names in the registry, so each must be overridden before anything is fetched.
  for (const { name, dependencies, optionalDependencies, peerDependencies } of packages) {
    for (const needed of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
      assert(
        !needed.startsWith('@det/') || needed in tarballs,
        `${name} needs ${needed}, which is not packed`,
      );
    }
  }
  const { packageManager, devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  writeJson('package.json', {
    private: true,
    type: 'module',
    packageManager,
    dependencies: tarballs,
    devDependencies: {
      typescript: devDependencies.typescript,
      '@types/node': devDependencies['@types/node'],
    },
    pnpm: { overrides: tarballs },
  });
  // Without hoisting, a package cannot reach a dependency that it does not declare.
  run(project, 'pnpm', 'install', '--no-frozen-lockfile', '--prefer-offline', '--config.hoist=false');
  assert.doesNotMatch(readFileSync(join(project, 'pnpm-lock.yaml'), 'utf8'), /@det\/[\w-]+@(?!file:)/);
  console.log('Installed from the tarballs');
}

function use() {
  const bin = (name) => join(project, 'node_modules/.bin', name);
  copyFileSync(new URL('consumer.ts', import.meta.url), join(project, 'consumer.ts'));
  writeJson('tsconfig.json', {
    compilerOptions: {
      strict: true,
      module: 'nodenext',
      target: 'es2023',
      types: ['node'],
      skipLibCheck: false,
    },
  });
  run(project, bin('tsc'));
  console.log('A consumer and the declarations pass the type check');

  const fromApi = JSON.parse(run(project, process.execPath, 'consumer.js'));
  assert(fromApi.detections.length > 0, 'the API found nothing');
  assert(statSync(join(project, 'drawn.png')).size > 0);
  const flags = ['--model', 'run/best.safetensors', '--threshold', '0', '--json'];
  assert.deepEqual(JSON.parse(run(project, bin('det'), 'detect', fromApi.source, ...flags)), fromApi);
  console.log(`The API and the det command give the same ${fromApi.detections.length} detections`);
}

const workspace = JSON.parse(run(root, 'pnpm', 'list', '--recursive', '--depth=-1', '--json'));
install(await Promise.all(workspace.filter((entry) => !entry.private).map(pack)));
use();
