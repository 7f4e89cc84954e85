import type { Variant } from '../variant.ts';
import { type DssdOptions, dssd } from './dssd.ts';
import { type SsdOptions, ssd } from './ssd.ts';
import { type SsdLiteOptions, ssdLite } from './ssdlite.ts';

export const ssdVariants = {
  'ssd300-*': {
    family: 'ssd',
    architecture: ssd,
    config: { form: 300 },
    size: 300,
    listed: ['vgg16', 'resnet18'],
  },
  'ssd512-*': { family: 'ssd', architecture: ssd, config: { form: 512 }, size: 512, listed: ['vgg16'] },
  'ssd513-*': {
    family: 'ssd',
    architecture: dssd,
    config: { deconvolution: false },
    size: 513,
    listed: ['resnet101'],
  },
  'dssd513-*': {
    family: 'dssd',
    architecture: dssd,
    config: { deconvolution: true },
    size: 513,
    listed: ['resnet101', 'resnet18'],
  },
  'ssdlite320-*': {
    family: 'ssdlite',
    architecture: ssdLite,
    size: 320,
    listed: ['mobilenet-v3', 'mobilenet-v2', 'resnet18'],
  },
} satisfies Record<string, Variant<SsdOptions> | Variant<DssdOptions> | Variant<SsdLiteOptions>>;
