import type { PretrainedModel } from '../published.ts';

export const licence = 'AGPL-3.0';
/** The default of Ultralytics' own `predict`. */
export const threshold = 0.25;

const release = (
  name: string,
  published: PretrainedModel['published'],
  bytes: number,
  sha256: string,
  checkedWith: PretrainedModel['checkedWith'] = 'seeded weights',
): [string, PretrainedModel] => [
  name,
  {
    publisher: 'Ultralytics',
    licence,
    published,
    checkedWith,
    weights: { url: `https://github.com/ultralytics/assets/releases/download/v8.4.0/${name}.pt`, sha256, bytes },
    threshold,
    startsTraining: true,
  },
];

export const publishedModels = Object.fromEntries([
  release('yolov8n', { ap: 0.373 }, 6_549_796, 'f59b3d833e2ff32e194b5bb8e08d211dc7c5bdf144b90d2c8412c47ccfc83b36', 'real weights'),
  release('yolo26n', { ap: 0.409 }, 5_544_453, '9b09cc8bf347f0fc8a5f7657480587f25db09b34bf33b0652110fb03a8ad4fef', 'real weights'),
  release('yolo26n-seg', { ap: 0.396, maskAp: 0.339 }, 6_719_965, '361fbfabab285c3237700b6bb91d7ecfa602cd945fffda8dbe1242829b71e73f', 'real weights'),
]);
