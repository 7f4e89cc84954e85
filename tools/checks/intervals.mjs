// Draws small sets of photos from a split, with replacement, and counts how often their interval holds the whole
// split's AP. `det eval --save-detections` writes RESULTS.json.
// Usage: pnpm build && node tools/checks/intervals.mjs DATA RESULTS.json [SPLIT]
import { Random } from '../../packages/core/dist/index.js';
import { loadDataset, readDetections, selectSplit } from '../../packages/train/dist/index.js';
import { evaluateDetections, isTelling } from '../../packages/train/dist/internal.js';

const [path, results, split = 'val'] = process.argv.slice(2);
const draws = 200;
const data = await loadDataset(path);
const samples = selectSplit(data, split);
const detections = await readDetections(results, data, samples);
const whole = evaluateDetections(samples, detections, { classes: data.classes });
const random = new Random('intervals');
const rows = [2, 5, 10, 20, 50, 100].flatMap((photos) => {
  const scores = Array.from({ length: draws }, () => {
    const drawn = Array.from({ length: photos }, () => random.pick([...samples.keys()]));
    return evaluateDetections(
      drawn.map((index, id) => ({ ...samples[index], id })),
      drawn.map((index) => detections[index]),
      { classes: data.classes },
    );
  });
  return Object.entries({ box: 'interval', mask: 'maskInterval' })
    .filter(([name]) => whole[name])
    .map(([name, key]) => {
      const intervals = scores.map((score) => score[key]).filter(Boolean);
      const holds = ([low, high]) => low <= whole[name].ap && whole[name].ap <= high;
      const printed = intervals.filter(isTelling);
      const width = intervals.reduce((sum, [low, high]) => sum + high - low, 0) / intervals.length;
      return {
        photos,
        of: name,
        holds: `${Math.round((100 * intervals.filter(holds).length) / intervals.length)}%`,
        width: width.toFixed(2),
        printed: printed.length,
        'printed and wrong': printed.filter((interval) => !holds(interval)).length,
      };
    });
});
console.table(rows);
