import { readdirSync, readFileSync } from 'node:fs';
import { advice, mention, setWording } from '@det/core/wording';
import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { program } from './program.ts';
import { commandLineWording } from './remedies.ts';

const packages = new URL('../../../packages/', import.meta.url);

/** The libraries' lines of code, each after its file's name. */
const lines = readdirSync(packages).flatMap((name) =>
  readdirSync(new URL(`${name}/src`, packages), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts') && !/\.test\.ts$|fixtures/.test(file))
    .flatMap((file) =>
      readFileSync(new URL(`${name}/src/${file}`, packages), 'utf8')
        .split('\n')
        .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line))
        .map((line) => `${name}/src/${file}: ${line.trim()}`),
    ),
);

const flagsOf = ({ options, commands }: Command): string[] => [
  ...options.map(({ long }) => long),
  ...commands.flatMap(flagsOf),
];
const flags = flagsOf(program);

test('no library names a flag or a command of the CLI', () => {
  const commands = program.commands.map((command) => command.name());
  const named = new RegExp(`(?<![\\w-])(${flags.join('|')})(?![\\w-])|\`det (${commands.join('|')})\\b`);
  expect(['a `--rename A=B`', 'b `det data check`'].filter((line) => named.test(line))).toHaveLength(2);
  expect(lines.length).toBeGreaterThan(10_000);
  expect(lines.filter((line) => named.test(line))).toEqual([]);
});

test('every option that a library mentions has a flag', () => {
  const mentions = [...lines.join('\n').matchAll(/\bmention\((?:'|\{ )(\w+)(: false)?/g)];
  expect(mentions.length).toBeGreaterThan(20);
  const worded = mentions.map(([, name, isOff]) => commandLineWording.option(name, !isOff));
  expect(worded.filter((flag) => !flags.includes(flag))).toEqual([]);
});

test('a program reads options, and the command line flags', () => {
  const remedies = () => [
    mention('rename'),
    mention('maxDetections'),
    mention({ weights: 'none' }),
    mention({ masks: false }),
    mention({ batch: 2, accumulate: 4 }),
    mention({ config: { queries: 300 } }),
    advice('start-from', '`loadDetector`', 'run/last.safetensors'),
  ];
  const forPrograms = remedies();
  setWording(commandLineWording);
  expect(remedies().map((text, index) => [forPrograms[index], text])).toEqual([
    ['`rename`', '`--rename MODEL_NAME=DATA_NAME`'],
    ['`maxDetections`', '`--max-detections`'],
    ["`weights: 'none'`", '`--weights none`'],
    ['`masks: false`', '`--no-masks`'],
    ['`batch: 2, accumulate: 4`', '`--batch 2 --accumulate 4`'],
    ['`config: { queries: 300 }`', `\`--config '{"queries": 300}'\``],
    ['`loadDetector`', '`--model run/last.safetensors`'],
  ]);
});
