import { basename, join } from 'node:path';
import { sealed, writeFileAtomically } from '@det/core/internal';
import { type Mistake, type ReviewOptions, reviewLabels, writeReview } from '@det/train';
import { announceDevice } from '../../device.ts';
import type { ForceFlag } from '../../flags/force.ts';
import { addProposals, type DataFlags, nameOfData, openData, shortPath } from '../../open-data.ts';
import { type ModelFlags, openModel } from '../../open-model.ts';
import { checkOutputs } from '../../output-files.ts';
import { note, print, printTable } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';
import { withPass } from './pass.ts';

interface Flags extends Omit<DataFlags, 'data'>, ModelFlags, ForceFlag, ReviewOptions {
  model: string;
  split: string;
  out?: string;
  cutOuts?: number;
  json?: boolean;
}

const rowsShown = 30;

async function printMistakes(mistakes: readonly Mistake[]): Promise<void> {
  if (mistakes.length === 0) return print('The model agrees with every label.');
  await printTable(
    [
      ['score', 'kind', 'label', 'model', 'at', 'image'],
      ...mistakes
        .slice(0, rowsShown)
        .map(({ score, kind, label, suggestion, box, file }) => [
          score.toFixed(2),
          kind,
          label ?? '-',
          suggestion ? `${suggestion.label} ${suggestion.score.toFixed(2)}` : '-',
          `(${Math.round(box.x1)}, ${Math.round(box.y1)})`,
          shortPath(file),
        ]),
    ],
    Infinity,
  );
  if (mistakes.length > rowsShown)
    await print(`and ${formatCount(mistakes.length - rowsShown, 'less likely one')}`);
}

export async function run(paths: string[], flags: Flags): Promise<void> {
  const { out, json, cutOuts, split, rename } = flags;
  if (cutOuts && out === undefined) throw new Error('--cut-outs goes with --out, the folder for the page.');
  const [page, list] = out === undefined ? [] : ['review.html', 'review.json'].map((name) => join(out, name));
  await checkOutputs([page, list], flags, paths);
  const reading = { ...flags, data: paths };
  const opened = await openData(reading);
  const model = await openModel(flags);
  announceDevice(model);
  const data = await addProposals(opened, reading, { model, split });
  const mistakes = await withPass(flags, (pass) => reviewLabels(model, data, { ...pass, split, rename }));
  if (page) {
    await writeFileAtomically(list, [sealed(Buffer.from(JSON.stringify(mistakes)))]);
    await writeReview(page, mistakes, data, {
      title: `${nameOfData(paths)}, reviewed by ${basename(flags.model)}`,
      cutOuts,
    });
  }
  await (json ? print(JSON.stringify(mistakes)) : printMistakes(mistakes));
  if (page) note(`Review: ${page}`);
  else if (!json && mistakes.length > 0) note('Add --out FOLDER to see them on a page of cut-outs.');
}
