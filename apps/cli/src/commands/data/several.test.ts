import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { generateScenes, loadDataset, writeDataset } from '@det/train';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { runState, smallModel, workspace } from '../../fixtures/det.ts';

const { path, det, start } = workspace();

test('a run on a folder, a zip and background photos resumes by the command that it prints, without the cache', async () => {
  for (const [seed, name] of ['a', 'b'].entries())
    await generateScenes(path(name), { size: 64, train: 5, val: 0, test: 0, seed });
  await generateScenes(path('c'), { size: 64, train: 2, val: 0, test: 0, seed: 2 });
  cpSync(path('c/images/train'), path('empty'), { recursive: true });
  const other = await loadDataset(path('b'), { renameClasses: { circle: '=1+1' } });
  await writeDataset(other, path('coco'), { format: 'coco' });
  const files = readdirSync(path('coco'), { recursive: true }).filter((name) =>
    statSync(path('coco', name)).isFile(),
  );
  writeFileSync(
    path('b.zip'),
    zipSync(Object.fromEntries(files.map((name) => [name, readFileSync(path('coco', name))]))),
  );
  await (await smallModel(['circle', 'square', 'triangle'])).save(path('m.safetensors'));

  const env = { DET_CACHE: path('cache') };
  const data = "--data a --data b.zip --rename-classes '=1+1=circle' --background empty";
  const train = `train ${data.replaceAll("'", '')} --out run`;
  const { child, ended } = start(`${train} --model m.safetensors --epochs 1 --batch 1`, env);
  child.stderr.on('data', (chunk) => /step 1 /.test(chunk) && child.kill('SIGINT'));
  const { stderr } = await ended;
  expect(stderr).toMatch(/3 classes, images: 10 train, 2 val/);
  expect(stderr).toContain(`det train ${data} --out run --resume\n`);
  expect((await runState(path('run'))).step).toBeLessThan(10);

  rmSync(path('cache'), { recursive: true });
  const { code, stdout } = await det(`${train} --resume`, env);
  expect([code, (await runState(path('run'))).step]).toEqual([0, 10]);
  expect(stdout).toContain(`det eval --model run/best.safetensors ${data}\n`);
});
