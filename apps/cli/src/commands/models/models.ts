import { existsSync } from 'node:fs';
import { listModels, type ModelInfo, type PretrainedInfo } from '@det/models';
import { print, printTable } from '../../terminal.ts';
import { megabytes } from './megabytes.ts';

const untrained = 'needs training';

const notes = [
  'Each network also takes other backbones. rcnn, spp-net and fast-rcnn judge the regions of Selective Search.',
  "The XML file of one of OpenCV's cascades is a trained viola-jones: pass it as --model.",
];

function scoreOf({ published: { ap, ap50, maskAp, keypointAp } }: PretrainedInfo): string {
  return Object.entries({ AP: ap, AP50: ap50, 'mask AP': maskAp, 'keypoint AP': keypointAp })
    .flatMap(([metric, share]) => (share === undefined ? [] : `${metric} ${(100 * share).toFixed(1)}`))
    .join(', ');
}

async function printList(models: ModelInfo[]): Promise<void> {
  const ready = models.flatMap(({ name, weights }) =>
    weights
      ? [[name, scoreOf(weights), weights.licence, weights.checkedWith, megabytes(weights.files[0].bytes)]]
      : [],
  );
  await printTable(
    [['pretrained', 'published, on COCO', 'licence', 'checked with', 'download'], ...ready],
    4,
  );
  await print();
  const others = models.flatMap(({ name, family, pretrained }) =>
    pretrained ? [] : [[name, family, untrained]],
  );
  await printTable([['name', 'family', 'state'], ...others], 3);
  for (const line of ['', ...notes]) await print(line);
}

function printOne({ name, family, weights }: ModelInfo): Promise<void> {
  const rows = weights
    ? [
        ['publisher', weights.publisher],
        ['licence', weights.licence],
        ['on COCO', scoreOf(weights)],
        ['checked with', weights.checkedWith],
        ...weights.files.flatMap(({ url, sha256, bytes }) => [
          ['file', `${url} (${megabytes(bytes)})`],
          ['SHA-256', sha256 ? sha256 + (sha256.length < 64 ? '…' : '') : `not published; ${bytes} bytes`],
        ]),
      ]
    : [['state', untrained]];
  return printTable([['name', name], ['family', family], ...rows], 2);
}

export async function run(name: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const models = listModels().filter((model) => name === undefined || model.name === name);
  if (name !== undefined && models.length === 0) {
    if (!existsSync(name))
      throw new Error(`${name} is neither a file nor among the models that \`det models\` lists.`);
    // The list needs nothing of @det/train, which takes time to load.
    return (await import('./checkpoint.ts')).printCheckpoint(name, json);
  }
  if (json) return print(JSON.stringify(models));
  return name ? printOne(models[0]) : printList(models);
}
