// Installs the packed files for one platform, and detects, trains and resumes with its Node. It imports nothing of
// det's, so it also runs where nothing is built. Usage, on that platform itself: use.mjs PLATFORM
import assert from 'node:assert/strict';
import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, cpSync, openSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { installFlags, platforms } from '../pack/platforms.mjs';
import { scratchFolder } from '../parts/scratch.mjs';

const dist = fileURLToPath(new URL('../../dist', import.meta.url));
/** run.mjs writes it: scenes, a checkpoint, and the detections that Linux x64 gives. */
export const sampleFolder = join(dist, 'sample');

/** As docs/install.md does it, in a folder whose name needs quoting and Unicode. */
function install(name) {
  const project = join(scratchFolder('platform'), 'my prøject');
  cpSync(sampleFolder, project, { recursive: true });
  cpSync(join(dist, 'tarballs'), join(project, 'vendor'), { recursive: true });
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  const files = readdirSync(join(project, 'vendor')).filter((file) => file.endsWith('.tgz'));
  const add = (chosen, ...flags) => {
    const words = [...flags, ...installFlags(name), ...chosen.map((file) => `./vendor/${file}`)];
    execSync(`npm install --no-audit --no-fund --loglevel=error ${words.join(' ')}`, { cwd: project });
  };
  add(
    files.filter((file) => /^det-native-\w+-\w+-/.test(file)),
    '--save-optional',
  );
  add(files);
  return project;
}

/** Starts commands in `project`. They write to files, because Node under Wine cannot write to Linux's pipes. */
function commandsIn(project, { launcher, node, env }) {
  let count = 0;
  function start(line) {
    const logs = ['out', 'err'].map((name) => join(project, `${++count}.${name}`));
    const descriptors = logs.map((file) => openSync(file, 'w'));
    const [program, ...args] = [...launcher, node, 'node_modules/@det/cli/bin/det.js', ...line.split(' ')];
    const child = spawn(program, args, {
      cwd: project,
      env: { ...process.env, ...env, DET_OFFLINE: '1', DET_CACHE: 'cache' },
      stdio: ['ignore', ...descriptors],
    });
    for (const descriptor of descriptors) closeSync(descriptor);
    const kill = () => child.kill('SIGKILL');
    process.on('exit', kill);
    const read = () => logs.map((file) => readFileSync(file, 'utf8'));
    const ended = once(child, 'close').then(([code]) => {
      process.off('exit', kill);
      const [stdout, stderr] = read();
      return { code, stdout, stderr };
    });
    async function prints(pattern) {
      while (!pattern.test(read()[0])) {
        assert(child.exitCode === null && !child.signalCode, `det ${line} ended early:\n${read()[1]}`);
        await setTimeout(50);
      }
      return pattern.exec(read()[0]);
    }
    return { child, ended, prints };
  }
  async function det(line) {
    const { code, stdout, stderr } = await start(line).ended;
    assert.equal(code, 0, `det ${line} ended with ${code ?? 'a signal'}:\n${stderr}`);
    return stdout;
  }
  return { start, det };
}

/** Compilers and processors round differently, so near ties may swap places, or fall off the end of the list. */
function assertSameDetections(found, expected) {
  const isClose = (a, b) =>
    a.label === b.label &&
    Math.abs(a.score - b.score) < 1e-3 &&
    Object.keys(a.box).every((side) => Math.abs(a.box[side] - b.box[side]) < 0.1);
  assert.equal(found.length, expected.length);
  const best = expected.slice(0, 20);
  assert.deepEqual(
    best.filter((one) => !found.some((other) => isClose(one, other))),
    [],
    'these detections of Linux x64 are missing',
  );
}

const stepsOf = (stdout) =>
  stdout
    .split('\n')
    .filter((line) => /^\{"type":"step".*\}$/.test(line))
    .map((line) => JSON.parse(line));

/** Stops one run by Ctrl-C and by force, and resumes it each time. Meanwhile a second run must keep out of its folder. */
async function checkStops(name, { start }) {
  const common = 'train --data scenes --out runs/stopped --device cpu --json';
  async function startTraining(flags) {
    const run = start(`${common} ${flags}`);
    const [line] = await run.prints(/^\{"type":"step".*\}$/m);
    const { step, loss } = JSON.parse(line);
    assert(Number.isFinite(loss));
    return { ...run, firstStep: step };
  }
  let run = await startTraining('--model model.safetensors --epochs 1000 --batch 2');
  assert.match((await start(`${common} --resume`).ended).stderr, /is training in/);
  console.log(`ok ${name} locks a run's folder`);

  if (process.platform === 'win32') console.log('skipped Ctrl-C: Node on Windows cannot send it');
  else {
    run.child.kill('SIGINT');
    const { code, stdout } = await run.ended;
    assert.equal(code, 130);
    run = await startTraining('--resume');
    assert(run.firstStep > stepsOf(stdout).at(-1).step, 'Ctrl-C lost steps');
    console.log(`ok ${name} saves at Ctrl-C, and resumes from that step`);
  }

  run.child.kill('SIGKILL');
  await run.ended;
  run = await startTraining('--resume');
  run.child.kill('SIGKILL');
  await run.ended;
  console.log(`ok ${name} resumes a killed run`);
}

export async function usePlatform(name, emulator) {
  const project = install(name);
  const commands = commandsIn(project, emulator);
  const { det } = commands;
  const facts = await det('doctor');
  const { os, cpu } = platforms[name];
  const [, version] = new RegExp(`^Node +(\\S+) on ${os}-${cpu}`, 'm').exec(facts);
  const [, path] = /^CPU path +(\S+)/m.exec(facts);
  console.log(`ok ${name} loads the addon in Node ${version}, on the path ${path}`);

  const { photo, detections } = JSON.parse(readFileSync(join(project, 'expected.json'), 'utf8'));
  const detect = `detect ${photo} --threshold 0 --device cpu --json --model`;
  const found = await det(`${detect} model.safetensors --precision f32 --out drawn`);
  assertSameDetections(JSON.parse(found).detections, detections);
  assert.equal(readdirSync(join(project, 'drawn')).length, 1);
  console.log(`ok ${name} gives the detections of Linux x64, and draws them`);

  await det(
    'train --data scenes --out runs/whole --device cpu --model model.safetensors --epochs 2 --batch 2',
  );
  assert.match(readFileSync(join(project, 'runs/whole/report.html'), 'utf8'), /<svg/);
  const trained = JSON.parse(await det(`${detect} runs/whole/last.safetensors --precision f32`)).detections;
  assert.notDeepEqual(trained, JSON.parse(found).detections);
  console.log(`ok ${name} trains, reports, and detects with the result`);

  await checkStops(name, commands);
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await usePlatform(process.argv[2], { launcher: [], node: process.execPath });
