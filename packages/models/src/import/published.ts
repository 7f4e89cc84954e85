import {
  type PublishedFile,
  publishedForm,
  torchvisionFile,
  type WeightsSource,
} from '../weights/sources.ts';

/** A detector that its publisher trained on COCO. */
export interface PretrainedModel {
  publisher: string;
  licence: string;
  /** The publisher's figures on COCO, as fractions. */
  published: { ap?: number; ap50?: number; maskAp?: number };
  /** Whether det has been run with these very weights, or only with seeded ones of the same architecture. */
  checkedWith: 'real weights' | 'seeded weights';
  weights: WeightsSource;
  /** The default of `detect`, where one has been measured or its publisher gives one. docs/pretrained.md has the sources. */
  threshold?: number;
  /** For Darknet's weights: the network's description, and its family. Any other is the architecture of this name. */
  darknet?: { cfg: WeightsSource; family: string };
  /** The options that these weights need, and that their file does not tell. */
  config?: object;
  /** For a transformer: whether it has an output for each of COCO's 91 ids, and not just for the 80 classes. */
  hasUnusedIds?: boolean;
  /** Whether training starts from them by default, for want of a useful start from ImageNet. */
  startsTraining?: boolean;
}

const torchvision = (
  file: string,
  mebibytes: number,
  published: PretrainedModel['published'],
  own: Pick<PretrainedModel, 'config' | 'threshold'> = {},
): PretrainedModel => ({
  publisher: 'torchvision',
  licence: 'BSD-3-Clause',
  published,
  checkedWith: 'seeded weights',
  weights: torchvisionFile(file, mebibytes),
  ...own,
});

/** These were trained before torchvision's frozen batch norm had an epsilon. */
const noEpsilon = { epsilon: 0 };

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
  darknet: {
    family: name.split('-')[0],
    cfg: {
      url: `https://raw.githubusercontent.com/pjreddie/darknet/${revision}/cfg/${name}.cfg`,
      ...cfg,
    },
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
    darknet: { family: 'yolov3', cfg: { url: `${stem}.cfg`, ...cfg } },
    startsTraining: true,
  };
}

export const pretrainedModels = {
  'faster-rcnn-resnet50-fpn': torchvision(
    'fasterrcnn_resnet50_fpn_coco-258fb6c6',
    159.743,
    { ap: 0.37 },
    { config: noEpsilon, threshold: 0.8 },
  ),
  'faster-rcnn-resnet50-fpn-v2': torchvision(
    'fasterrcnn_resnet50_fpn_v2_coco-dd69338a',
    167.104,
    { ap: 0.467 },
    { threshold: 0.9 },
  ),
  'faster-rcnn-mobilenet-v3-fpn': torchvision('fasterrcnn_mobilenet_v3_large_fpn-fb6a3cc7', 74.239, {
    ap: 0.328,
  }),
  'faster-rcnn-mobilenet-v3-320-fpn': torchvision('fasterrcnn_mobilenet_v3_large_320_fpn-907ea3f9', 74.239, {
    ap: 0.228,
  }),
  'mask-rcnn-resnet50-fpn': torchvision(
    'maskrcnn_resnet50_fpn_coco-bf2d0c1e',
    169.84,
    { ap: 0.379, maskAp: 0.346 },
    { config: noEpsilon, threshold: 0.75 },
  ),
  'mask-rcnn-resnet50-fpn-v2': torchvision('maskrcnn_resnet50_fpn_v2_coco-73cbd019', 177.219, {
    ap: 0.474,
    maskAp: 0.418,
  }),
  'retinanet-resnet50-fpn': torchvision(
    'retinanet_resnet50_fpn_coco-eeacb38b',
    130.267,
    { ap: 0.364 },
    { config: noEpsilon },
  ),
  'retinanet-resnet50-fpn-v2': torchvision('retinanet_resnet50_fpn_v2_coco-5905b1c5', 146.037, { ap: 0.415 }),
  'fcos-resnet50-fpn': torchvision('fcos_resnet50_fpn_coco-99b0c9b7', 123.608, { ap: 0.392 }),
  'ssd300-vgg16': torchvision('ssd300_vgg16_coco-b556d3b4', 135.988, { ap: 0.251 }),
  'ssdlite320-mobilenet-v3': torchvision('ssdlite320_mobilenet_v3_large_coco-a79551df', 13.418, {
    ap: 0.213,
  }),
  'detr-resnet50': {
    publisher: 'Facebook AI',
    licence: 'Apache-2.0',
    published: { ap: 0.42 },
    checkedWith: 'real weights',
    weights: {
      repository: 'facebook/detr-resnet-50',
      revision: '1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b',
      file: 'model.safetensors',
      sha256: '830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81',
      bytes: 166_587_896,
    },
    threshold: 0.9,
    hasUnusedIds: true,
    startsTraining: true,
  },
  'rt-detr-v2-resnet18': {
    publisher: 'Peking University',
    licence: 'Apache-2.0',
    published: { ap: 0.479 },
    checkedWith: 'seeded weights',
    weights: {
      repository: 'PekingU/rtdetr_v2_r18vd',
      revision: '5650961749fa93567c0d46fc7f43ea4f9e914107',
      file: 'model.safetensors',
      sha256: 'd18309d0d7ea57048138885c4c6ecfcb1e24506fc6153b94ad484f8ab62c7115',
      bytes: 80_904_640,
      isCachedByRevision: true,
    },
    threshold: 0.6,
    startsTraining: true,
  },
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
} satisfies Record<string, PretrainedModel>;

export type PretrainedName = keyof typeof pretrainedModels;

export const isPretrainedName = (name: string): name is PretrainedName =>
  Object.hasOwn(pretrainedModels, name);

export const findPretrained = (name: string): PretrainedModel | undefined =>
  isPretrainedName(name) ? pretrainedModels[name] : undefined;

/** What `listModels` says of a pretrained model. */
export interface PretrainedInfo
  extends Pick<PretrainedModel, 'publisher' | 'licence' | 'published' | 'checkedWith'> {
  files: PublishedFile[];
}

export function describePretrained(model: PretrainedModel): PretrainedInfo {
  const { publisher, licence, published, checkedWith, weights, darknet } = model;
  const files = [weights, ...(darknet ? [darknet.cfg] : [])].map(publishedForm);
  return { publisher, licence, published, checkedWith, files };
}
