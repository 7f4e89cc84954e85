// Runs the commands of docs/install.md in empty projects outside the checkout, and uses what they install.
// Usage, after `pnpm pack:all`: run.mjs [pnpm] [npm] [registry] [git]
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { scratchFolder } from '../parts/scratch.mjs';
import { checkLockfile } from './lockfile.mjs';
import { startEmptyRegistry, startVerdaccio } from './registries.mjs';
import { writeSample } from './sample.mjs';
import { checkTarballs } from './tarballs.mjs';

const root = resolve(fileURLToPath(new URL('../..', import.meta.url)));
const scratch = scratchFolder('install');
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const output = (command, ...args) => execFileSync(command, args, { cwd: scratch, encoding: 'utf8' }).trim();

/** This process's variables, without the workspace's settings that `pnpm run` adds. */
const usersEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry$)/.test(name)),
  ),
  DET: root,
  DET_OFFLINE: '1',
  DET_CUDA_PLUGIN: '',
};

/** A PATH with Node, the package managers and what their shell scripts call, but no compiler, CMake or Python. */
function pathWithoutCompiler() {
  const folder = join(scratch, 'bin');
  mkdirSync(folder);
  for (const name of ['node', 'npm', 'pnpm', 'sh', 'bash', 'cp', 'mkdir', 'dirname', 'sed', 'uname']) {
    const program = name === 'node' ? process.execPath : output('sh', '-c', `command -v ${name}`);
    writeFileSync(join(folder, name), `#!/bin/sh\nexec '${program}' "$@"\n`, { mode: 0o755 });
  }
  return folder;
}

/** A repository whose one commit is the checkout as it is now, committed or not. */
function commitCheckout() {
  const repository = join(scratch, 'det.git');
  output('git', 'init', '--quiet', '--bare', repository);
  const settings = ['user.name=det', 'user.email=det@localhost', 'commit.gpgsign=false'].flatMap((s) => [
    '-c',
    s,
  ]);
  const git = (...args) =>
    output('git', ...settings, '-C', root, '--git-dir', repository, '--work-tree', root, ...args);
  git('add', '--all');
  git('commit', '--quiet', '--no-verify', '--message', 'The checkout');
  return pathToFileURL(repository).href;
}

/** The shell block under `heading` in the manual, with a check after each line whose comment ends in a stage. */
function documentedScript(heading) {
  const manual = readFileSync(join(root, 'docs/install.md'), 'utf8');
  const [, block] = new RegExp(`^#+ ${heading}$.*?^\`\`\`sh\n(.*?)^\`\`\``, 'ms').exec(manual);
  assert.match(block, /# to detect\n.*# to train\n/);
  // The sizes are those of what stays, so a block's last clean-up comes before each check too.
  const [prune = ''] = /^pnpm prune/m.exec(block) ?? [];
  return block.replace(/^(.*?) +# .* (detect|train|command|GPU)$/gm, (_, command, stage) =>
    stage === 'GPU' && !existsSync(join(root, 'dist/tarballs/cuda'))
      ? `echo 'skipped the CUDA package: the build found no nvcc'`
      : `${command}\n${prune}\nnode "$DET/tools/test-install/check.mjs" ${stage}`,
  );
}

const withoutCompiler = { PATH: pathWithoutCompiler() };
const routes = {
  pnpm: () => ({ heading: 'With pnpm', manager: 'pnpm', env: withoutCompiler }),
  npm: () => ({ heading: 'With npm', manager: 'npm', env: withoutCompiler }),
  async registry() {
    const url = await startVerdaccio(scratch, usersEnv);
    return {
      heading: 'From a registry of your own',
      manager: 'pnpm',
      env: { ...withoutCompiler, REGISTRY: url },
      // npm publishes only with a token. Without hoisting, a package reaches only what it declares.
      settings: [`${url.replace('http:', '')}:_authToken=anonymous`, 'hoist=false'],
    };
  },
  git: () => ({
    heading: 'From git',
    // pnpm builds in its store. Where CMAKE_CXX_COMPILER_LAUNCHER is ccache, the checkout's objects serve there.
    env: { DET_GIT: commitCheckout(), DET_NVCC: 'none', CCACHE_BASEDIR: output('pnpm', 'store', 'path') },
  }),
};

async function install(route) {
  const { heading, manager, env, settings = [] } = await routes[route]();
  const outside = await startEmptyRegistry();
  const cwd = join(scratch, route);
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
  writeFileSync(join(cwd, '.npmrc'), [`@det:registry=${outside.url}`, ...settings, ''].join('\n'));

  const options = { cwd, env: { ...usersEnv, ...env }, maxBuffer: Number.POSITIVE_INFINITY };
  const { stdout } = await promisify(execFile)('bash', ['-ec', documentedScript(heading)], options);
  const lockfile = manager ? await checkLockfile(manager, join(root, 'dist/tarballs'), options) : [];
  assert.deepEqual(outside.requests, [], `${route} would have asked the public registry for det`);
  console.log([...stdout.match(/^(ok|skipped) .*/gm), ...lockfile].join('\n'));
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(routes);
assert(
  chosen.every((route) => route in routes),
  `The routes are ${Object.keys(routes).join(', ')}.`,
);
console.log(`Installing on Node ${process.versions.node}: ${chosen.join(', ')}`);
await checkTarballs(join(root, 'dist'), scratch);
await writeSample(scratch);
for (const { reason } of await Promise.allSettled(chosen.map(install))) {
  if (!reason) continue;
  console.error(`${reason.stdout ?? ''}${reason.message}`);
  process.exitCode = 1;
}
