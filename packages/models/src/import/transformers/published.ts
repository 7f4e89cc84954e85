import type { HubFile } from '../../weights/sources.ts';
import type { PretrainedModel } from '../published.ts';

const dFine = (ap: number, weights: Omit<HubFile, 'file'>): PretrainedModel => ({
  publisher: 'USTC',
  licence: 'Apache-2.0',
  published: { ap },
  checkedWith: 'seeded weights',
  weights: { ...weights, file: 'model.safetensors' },
  startsTraining: true,
});

export const transformersModels: Record<string, PretrainedModel> = {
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
  'd-fine-n': dFine(0.428, {
    repository: 'ustc-community/dfine-nano-coco',
    // Earlier revisions hold wrong weights.
    revision: '066438d3d8f0da137a37b38fdf3368fd4afceced',
    sha256: '19e06bdc873da819920a8d373b879721a5b9759d822f8213220bb09abbdab58b',
    bytes: 15_278_996,
  }),
  'd-fine-s': dFine(0.485, {
    repository: 'ustc-community/dfine-small-coco',
    revision: 'f79e65b5fbb33ceb9d3ebba042955d7410c608f8',
    sha256: 'a144baff3a27bfd538fe37b11fa8d4fca5744b8c054b5301e7c699a1379cd18f',
    bytes: 41_497_620,
  }),
  'd-fine-m': dFine(0.523, {
    repository: 'ustc-community/dfine-medium-coco',
    revision: '4ab9f5e466432f4fcf9a9a023da6aa5ecc9c9829',
    sha256: '5a53154fb87af91ad1ca3081599f21423a5681c46b613e15f2ff556837b02634',
    bytes: 78_699_728,
  }),
  'd-fine-l': dFine(0.54, {
    repository: 'ustc-community/dfine-large-coco',
    revision: 'aa8f8211545e4cff5adf52ea512f9ac74a9824ec',
    sha256: '4e9d77ba937ab6eb8537b183c1c05372262daaa552e7682d721417042e24a8dc',
    bytes: 125_618_504,
  }),
  'd-fine-x': dFine(0.558, {
    repository: 'ustc-community/dfine-xlarge-coco',
    revision: 'ea4f6be7350bbe3c199ec6febc74168346cb5a68',
    sha256: '3ac6ea37c6c995ed65a10beeda703249e97aac1bb40bda18cfaa1c2f6cdca4c5',
    bytes: 251_619_400,
  }),
};
