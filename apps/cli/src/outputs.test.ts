import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { createDetector } from '@det/models';
import { generateScenes } from '@det/train';
import { Command } from 'commander';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { declareData } from './declarations/data.ts';
import { declareDetect } from './declarations/detect.ts';
import { declareEval } from './declarations/eval.ts';
import { declareExport } from './declarations/export.ts';
import { declareTrain } from './declarations/train.ts';
import { workspace } from './fixtures/det.ts';
import { note, silence } from './terminal.ts';

vi.mock('./terminal.ts', { spy: true });

const { path } = workspace();
const home = process.cwd();
const model = '--model ../m.safetensors';
let places = 0;

beforeAll(async () => {
  silence();
  await generateScenes(path('scenes'), { size: 32, train: 2, val: 1, test: 0 });
  const config = { stemChannels: 4, channels: 8, depth: 1 };
  const classes = ['circle', 'square', 'triangle'];
  const detector = await createDetector('retinanet-resnet18-fpn', {
    classes,
    size: 32,
    weights: 'none',
    config,
  });
  await detector.save(path('m.safetensors'));
});
afterAll(() => process.chdir(home));

/** Runs a command in this process, which is several times as quick. It gives the failure's message, if there is one. */
function det(line) {
  const program = new Command().exitOverride();
  for (const declare of [declareDetect, declareTrain, declareEval, declareExport, declareData])
    declare(program);
  return program.parseAsync(line.split(' '), { from: 'user' }).then(
    () => undefined,
    ({ message }) => message,
  );
}

/** The user's own photo, whatever its name. */
function plant(file) {
  mkdirSync(dirname(file), { recursive: true });
  cpSync(path('scenes/images/train/scene-00000.png'), file);
}

function enterNewFolder() {
  const folder = path(`place-${places++}`);
  mkdirSync(folder);
  process.chdir(folder);
  for (const file of ['cam/a.png', 'cam/day/a.png']) plant(file);
}

const allFiles = () =>
  readdirSync('.', { recursive: true })
    .filter((file) => statSync(file).isFile())
    .sort();
const contentsOf = (files) => [...files].map((file) => [file, readFileSync(file, 'base64')]);

/** Each command, and a file that it writes in the folder `out`. */
const commands = [
  [(out) => `detect cam/day ${model} --out ${out}`, 'a.png'],
  [
    (out) => `detect cam/day ${model} --threshold 0 --max-detections 2 --label-format yolo --labels ${out}`,
    'labels/a.txt',
  ],
  [(out) => `data check ../scenes --sheet ${out}/a.png`, 'a.png'],
  [(out) => `data preview ../scenes ${model} --count 1 --out ${out}/a-2.png`, 'a-2.png'],
  [(out) => `data convert ../scenes --to yolo --out ${out}`, 'data.yaml'],
  [(out) => `eval --data ../scenes ${model} --save-detections ${out}/r.json`, 'r.json'],
  [(out) => `eval --data ../scenes ${model} --max-detections 2 --out ${out}`, 'report.html'],
  [(out) => `export ${model} --no-check --out ${out}/m.onnx`, 'm.onnx'],
  [(out) => `lr-find --data ../scenes ${model} --batch 2 --steps 20 --out ${out}/p.svg`, 'p.svg'],
];

test.each(commands.map(([line, file]) => [line('out'), join('out', file)]))(
  '%s replaces its own output, and an edited one only by force',
  async (line, file) => {
    enterNewFolder();
    expect(await det(line)).toBeUndefined();
    const written = allFiles();
    expect(await det(line)).toBeUndefined();
    appendFileSync(file, '\n');
    const edited = contentsOf(written);
    // With a model or data that cannot be opened, only a refusal that comes first is seen.
    const doomed = line.startsWith('data') ? `${line} --format cvat` : line.replace('m.safe', 'gone.safe');
    expect(await det(doomed)).toMatch(new RegExp(`^${file} already exists.*--force`));
    expect(contentsOf(allFiles())).toEqual(edited);
    expect(await det(`${line} --force`)).toBeUndefined();
    expect(allFiles()).toEqual(written);
    expect(contentsOf(written)).not.toEqual(edited);
  },
);

test('no command changes a file that it did not write', async () => {
  const lines = [
    ...commands.map(([line]) => line),
    ...['cam', 'cam/a.png', 'cam/a.png cam/day/a.png'].map(
      (input) => (out) => `detect ${input} ${model} --out ${out}`,
    ),
    (out) => `train --data ../scenes ${model} --epochs 1 --batch 2 --out ${out}`,
  ];
  const names = [...commands.map(([, file]) => file), 'a-3.png', 'best.safetensors', 'metrics.jsonl'];
  const step = fc.record({
    line: fc.constantFrom(...lines),
    planted: fc.subarray(names, { maxLength: 4 }),
    edited: fc.option(fc.nat(), { freq: 2 }),
  });
  const seen = { refused: 0, done: 0 };
  async function holds(out, steps) {
    enterNewFolder();
    const theirs = new Set(allFiles());
    for (const [at, { line, planted, edited }] of steps.entries()) {
      // The first command finds the folder clear, so that later ones meet det's files too.
      for (const file of at > 0 ? planted.map((name) => join(out, name)) : []) {
        plant(file);
        theirs.add(file);
      }
      const visible = allFiles().filter((file) => !file.includes('/.'));
      if (edited !== null) {
        appendFileSync(visible[edited % visible.length], '\n');
        theirs.add(visible[edited % visible.length]);
      }
      const before = contentsOf(theirs);
      const failure = await det(line(out));
      expect(contentsOf(theirs)).toEqual(before);
      expect(allFiles().filter((file) => file.includes('.partial'))).toEqual([]);
      if (failure) expect(failure).toMatch(/already (exists|holds)|holds a training run/);
      seen[failure ? 'refused' : 'done']++;
    }
  }
  const steps = fc.array(step, { minLength: 3, maxLength: 4 });
  await fc.assert(fc.asyncProperty(fc.constantFrom('cam', 'out'), steps, holds), {
    seed: 1,
    numRuns: 20,
    endOnFailure: true,
  });
  expect(Math.min(seen.refused, seen.done)).toBeGreaterThan(15);
});

test('drawing into the input folder again adds nothing, even if the shell names the drawings', async () => {
  enterNewFolder();
  for (const input of ['cam', 'cam', 'cam/a-2.png cam/a.png']) {
    expect(await det(`detect ${input} ${model} --out cam`)).toBeUndefined();
    expect(allFiles()).toEqual(['cam/a-2.png', 'cam/a.png', 'cam/day/a-2.png', 'cam/day/a.png']);
  }
});

test('a link, a file that the command reads and a folder that cannot be made are refused', async () => {
  enterNewFolder();
  symlinkSync('nowhere', 'link.png');
  expect(await det('data check ../scenes --sheet link.png')).toMatch(/link.png already exists/);
  await det(`eval --data ../scenes ${model} --save-detections r.json`);
  expect(await det('eval --data ../scenes --detections r.json --save-detections r.json --force')).toMatch(
    /would replace r.json/,
  );
  expect(await det('detect cam --model gone --out cam/a.png/drawn')).toMatch(
    /^Cannot write cam\/a.png\/drawn/,
  );
});

test("labels follow their images, spare the user's notes, and are not those of other images", async () => {
  enterNewFolder();
  const label = (input) => det(`detect ${input} ${model} --label-format yolo --labels lab`);
  plant('cam/day/b.png');
  await label('cam/day');
  writeFileSync('lab/notes.txt', 'mine');
  renameSync('cam/day/b.png', 'cam/day/c.png');
  expect(await label('cam/day')).toBeUndefined();
  expect(readdirSync('lab/labels')).toEqual(['a.txt', 'c.txt']);
  expect(existsSync('lab/notes.txt')).toBe(true);
  expect(await label('cam/day --threshold 0.9')).toMatch(/with other flags/);
  expect(await label('cam/a.png')).toMatch(/^lab already holds/);
});

test.each(['coco', 'voc', 'yolo'])(
  'converting to %s again loses no photo, unless by force',
  async (format) => {
    enterNewFolder();
    cpSync('../scenes', 'src', { recursive: true });
    const convert = `data convert src --to ${format} --out conv`;
    const photo = 'src/images/train/scene-00001.png';
    const output = () => contentsOf(allFiles().filter((file) => file.startsWith('conv')));
    await det(convert);
    const first = output();
    expect(await det(`${convert} --labels-only`)).toMatch(/with other flags.*--force/);
    appendFileSync(photo, 'another photo');
    expect(await det(convert)).toMatch(/only copies: conv.*scene-00001.*--force/);
    for (const file of [photo, 'src/labels/train/scene-00001.txt']) rmSync(file);
    expect(await det(convert)).toMatch(/only copies: conv.*scene-00001.*--force/);
    expect(output()).toEqual(first);
    vi.mocked(note).mockClear();
    expect(await det(`${convert} --force`)).toBeUndefined();
    expect(note).toHaveBeenCalledWith(expect.stringMatching(/^Removed conv.*scene-00001/));
    // A photo that only changes its name is not lost.
    for (const file of ['src/images/train/scene-00000.png', 'src/labels/train/scene-00000.txt'])
      renameSync(file, file.replace('scene-00000', 'renamed'));
    expect(await det(convert)).toBeUndefined();
    expect(output().filter(([file]) => /images\//i.test(file))).toHaveLength(2);
  },
);
