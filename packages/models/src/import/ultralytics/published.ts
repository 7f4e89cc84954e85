import type { PretrainedModel } from '../published.ts';

export const licence = 'AGPL-3.0';
/** The default of Ultralytics' own `predict`. */
export const threshold = 0.25;

const ranWith = ['yolov8n', 'yolo26n', 'yolo26n-seg', 'yolo11n-pose'];

const release = (
  name: string,
  published: PretrainedModel['published'],
  bytes: number,
  sha256: string,
): [string, PretrainedModel] => [
  name,
  {
    publisher: 'Ultralytics',
    licence,
    published,
    checkedWith: ranWith.includes(name) ? 'real weights' : 'seeded weights',
    weights: {
      url: `https://github.com/ultralytics/assets/releases/download/v8.4.0/${name}.pt`,
      sha256,
      bytes,
    },
    threshold,
    startsTraining: true,
  },
];

/** The checksums of the files that det has not been run with are those on which other projects agree. */
// biome-ignore format: one row for each file
export const publishedModels = Object.fromEntries([
  release('yolov8n', { ap: 0.373 }, 6_549_796, 'f59b3d833e2ff32e194b5bb8e08d211dc7c5bdf144b90d2c8412c47ccfc83b36'),
  release('yolov8s', { ap: 0.449 }, 22_588_772, '1f47a78bf100391c2a140b7ac73a1caae18c32779be7d310658112f7ac9aa78a'),
  release('yolov8m', { ap: 0.502 }, 52_136_884, '5d4a90cdc7a21786cc59cd19778e9eafff836df9e2da32524737c7ee6efe4fe5'),
  release('yolo11n', { ap: 0.395 }, 5_613_764, '0ebbc80d4a7680d14987a577cd21342b65ecfd94632bd9a8da63ae6417644ee1'),
  release('yolo11s', { ap: 0.47 }, 19_313_732, '85a76fe86dd8afe384648546b56a7a78580c7cb7b404fc595f97969322d502d5'),
  release('yolo11m', { ap: 0.515 }, 40_684_120, 'd5ffc1a674953a08e11a8d21e022781b1b23a19b730afc309290bd9fb5305b95'),
  release('yolo11l', { ap: 0.534 }, 51_387_343, '9ebd0e09d59811db4b1d61e2bc6730649608b1ac47f8dd01e2da6bca7c20023f'),
  release('yolo11n-pose', { keypointAp: 0.5 }, 6_255_593, '869e83fcdffdc7371fa4e34cd8e51c838cc729571d1635e5141e3075e9319dc0'),
  release('yolo26n', { ap: 0.409 }, 5_544_453, '9b09cc8bf347f0fc8a5f7657480587f25db09b34bf33b0652110fb03a8ad4fef'),
  release('yolo26s', { ap: 0.486 }, 20_422_725, '646f8bc3fe0a656803d95c294f7852321748cb29d13466a1af8862e2db384a1b'),
  release('yolo26m', { ap: 0.531 }, 44_255_705, '401cea9ab23ad19246ff7744859816bc599f350e93c9dd30367b6f0a0745d0b7'),
  release('yolo26l', { ap: 0.55 }, 53_211_173, '9fe3c544f2b19bebad7ea41e76d7ad3d88b7c2f10d11d24430c5311f6b32db26'),
  release('yolo26x', { ap: 0.575 }, 118_667_365, '9fdd44a31c504547ffb81d2c6d9e6dac3493c8eaa8b0398d3f43bae6c7003e92'),
  release('yolo26n-seg', { ap: 0.396, maskAp: 0.339 }, 6_719_965, '361fbfabab285c3237700b6bb91d7ecfa602cd945fffda8dbe1242829b71e73f'),
  release('yolo26s-seg', { ap: 0.473, maskAp: 0.4 }, 23_467_933, '3da1d83e31caec96f9300eb4064f4f62882c133c7c264d63dfe61a7c197837a4'),
  release('yolo26m-seg', { ap: 0.525, maskAp: 0.441 }, 54_750_385, '16b636f04e8fb6a325b3370f22dc5e5535ff473e384f4d041fd28d788f6ee9f5'),
]);
