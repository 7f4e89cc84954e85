import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { cocoJson, writeFolder } from './fixtures/scratch-dataset.ts';

const built = new URL('../../dist/index.js', import.meta.url);
const outline = Array.from({ length: 60 }, (_, at) => 10.25 + ((at * at) % 80));

/** The size of a file of `count` outlines, and the peak memory of a process that loads it, in bytes. */
async function measure(count: number) {
  const annotation = { image_id: 1, category_id: 1, segmentation: [outline] };
  const annotations = Array.from({ length: count }, (_, id) => ({
    ...annotation,
    id,
    bbox: [id / count, 0, 90, 90],
  }));
  const text = cocoJson({ annotations });
  const script = `
    const { splits } = await (await import('${built}')).loadDataset(process.argv[1]);
    const status = (await import('node:fs')).readFileSync('/proc/self/status', 'utf8');
    console.log(JSON.stringify([splits.val[0].objects.length, parseInt(status.split('VmHWM:')[1])]));`;
  const words = ['--input-type=module', '--eval', script, await writeFolder({ 'val.json': text })];
  const [objects, kibibytes] = JSON.parse(execFileSync(process.execPath, words, { encoding: 'utf8' }));
  expect(objects).toBe(count);
  return { file: text.length, memory: 1024 * kibibytes };
}

test('each further byte of a large COCO file takes only a few of memory', async ({ skip }) => {
  // `maxRSS` would start from this process's own, and so hide the growth.
  skip(process.platform !== 'linux', "only Linux gives a child's own peak memory");
  const [small, large] = [await measure(25_000), await measure(100_000)];
  expect(large.file).toBeGreaterThan(40e6);
  expect((large.memory - small.memory) / (large.file - small.file)).toBeLessThan(8);
}, 60_000);
