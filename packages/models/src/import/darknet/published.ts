import type { PublishedFile } from '../../weights/sources.ts';
import type { PretrainedModel } from '../published.ts';

type Checked = Required<Pick<PublishedFile, 'sha256' | 'bytes'>>;

/** Darknet's author publishes no checksums. Those of his weights are the ones on which other projects agree. */
const darknet = (
  name: string,
  ap50: number,
  weights: Checked,
  { revision = 'f6afaabcdf85f77e7aff2ec55c020c0e297c77f9', ...cfg }: Checked & { revision?: string },
): PretrainedModel => ({
  publisher: 'Joseph Redmon',
  licence: 'public domain',
  published: { ap50 },
  checkedWith: 'seeded weights',
  weights: {
    url: `https://pjreddie.com/media/files/${name}.weights`,
    otherUrls: [`https://data.pjreddie.com/files/${name}.weights`],
    ...weights,
  },
  threshold: 0.25,
  family: name.split('-')[0],
  description: {
    url: `https://raw.githubusercontent.com/pjreddie/darknet/${revision}/cfg/${name}.cfg`,
    ...cfg,
  },
  startsTraining: true,
});

function yoloFastest(
  name: string,
  { ap50, threshold }: { ap50: number; threshold: number },
  weights: Checked,
  cfg: Checked,
): PretrainedModel {
  const stem = `https://raw.githubusercontent.com/dog-qiuqiu/Yolo-Fastest/96a2900/ModelZoo/yolo-fastest-1.1_coco/${name}`;
  return {
    publisher: 'dog-qiuqiu',
    licence: 'public domain',
    published: { ap50 },
    checkedWith: 'real weights',
    weights: { url: `${stem}.weights`, ...weights },
    threshold,
    family: 'yolov3',
    description: { url: `${stem}.cfg`, ...cfg },
    startsTraining: true,
  };
}

export const darknetModels: Record<string, PretrainedModel> = {
  yolov2: darknet(
    'yolov2',
    0.481,
    { sha256: 'd9945162ed6f54ce1a901e3ec537bdba4d572ecae7873087bd730e5a7942df3f', bytes: 203_934_260 },
    {
      sha256: '9bb5bd2620624613483c8447bc713fe99e0a4af5f8e8d923b81520a162993574',
      bytes: 2_726,
    },
  ),
  'yolov2-tiny': darknet(
    'yolov2-tiny',
    0.237,
    { sha256: '16f4e870f1aed83f0089cb69bfda6b53cb7b2a4a01721be56eaf5c899dfac45f', bytes: 44_948_600 },
    {
      sha256: '58e8f4390c8080a90a40f3b7ec5868ee9ae32519f3c08f57d104e494de04b34d',
      bytes: 1_488,
    },
  ),
  yolov3: darknet(
    'yolov3',
    0.579,
    { sha256: '523e4e69e1d015393a1b0a441cef1d9c7659e3eb2d7e15f793f060a21b32f297', bytes: 248_007_048 },
    {
      sha256: '22489ea38575dfa36c67a90048e8759576416a79d32dc11e15d2217777b9a953',
      bytes: 8_342,
    },
  ),
  'yolov3-spp': darknet(
    'yolov3-spp',
    0.606,
    { sha256: '87a1e8c85c763316f34e428f2295e1db9ed4abcec59dd9544f8052f50de327b4', bytes: 252_209_544 },
    {
      sha256: '7a4ec2d7427340fb12059f2b0ef76d6fcfcac132cc287cbbf0be5e3abaa856fd',
      bytes: 8_606,
    },
  ),
  'yolov3-tiny': darknet(
    'yolov3-tiny',
    0.331,
    { sha256: 'dccea06f59b781ec1234ddf8d1e94b9519a97f4245748a7d4db75d5b7080a42c', bytes: 35_434_956 },
    {
      // The weights were trained with `mask = 1,2,3`, which later revisions changed to `0,1,2`.
      revision: '481d9d98abc8ef1225feac45d04a9514935832bf',
      sha256: 'f9bd093dcb1e594b36714a540b8668bd140f7439a7d53f36a00b1250dfa46920',
      bytes: 1_915,
    },
  ),
  'yolo-fastest-1.1': yoloFastest(
    'yolo-fastest-1.1',
    { ap50: 0.244, threshold: 0.24 },
    {
      sha256: '1c445c42bbd6df63edea2cc69f99667b5650d663ca11e34b116240740cd42890',
      bytes: 1_384_268,
    },
    {
      sha256: 'f6df5775c1e862998cf69046eba9265be3ae84dfe8b2caab7529823f0795bf70',
      bytes: 9_685,
    },
  ),
  'yolo-fastest-1.1-xl': yoloFastest(
    'yolo-fastest-1.1-xl',
    { ap50: 0.3433, threshold: 0.29 },
    {
      sha256: 'fac5fb41786c1f38f04972a658443b189f48720d7d117f9a044100e98a35b0c5',
      bytes: 3_693_964,
    },
    {
      sha256: 'c458427acc4fbeabceff4528ef7b65b066c0308ce599460f8ba299eba63abad3',
      bytes: 9_696,
    },
  ),
};
