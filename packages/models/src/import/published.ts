import { type PublishedFile, publishedForm, type WeightsSource } from '../weights/sources.ts';

/** A detector that its publisher trained on COCO. */
export interface PretrainedModel {
  publisher: string;
  licence: string;
  /** The publisher's figures on COCO, as fractions. */
  published: { ap?: number; ap50?: number; maskAp?: number; keypointAp?: number };
  /** Whether det has been run with these very weights, or only with seeded ones of the same architecture. */
  checkedWith: 'real weights' | 'seeded weights';
  weights: WeightsSource;
  /** The default of `detect`, where one has been measured or its publisher gives one. See docs/reference/families.md. */
  threshold?: number;
  /** If no built-in architecture has its name: the file that describes the network, such as a Darknet cfg. */
  description?: WeightsSource;
  /** If no built-in architecture has its name: the family under which it is listed. */
  family?: string;
  /** The options that these weights need, and that their file does not tell. */
  config?: object;
  /** For a transformer: whether it has an output for each of COCO's 91 ids, and not just for the 80 classes. */
  hasUnusedIds?: boolean;
  /** Whether training starts from them by default, because ImageNet's weights are no useful start. */
  startsTraining?: boolean;
}

/** What `listModels` says of a pretrained model. */
export interface PretrainedInfo
  extends Pick<PretrainedModel, 'publisher' | 'licence' | 'published' | 'checkedWith'> {
  files: PublishedFile[];
}

export function describePretrained(model: PretrainedModel): PretrainedInfo {
  const { publisher, licence, published, checkedWith, weights, description } = model;
  const files = [weights, ...(description ? [description] : [])].map(publishedForm);
  return { publisher, licence, published, checkedWith, files };
}
