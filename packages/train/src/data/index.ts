export { type CheckedDataset, checkDataset } from './check.ts';
export { loadClassFolders } from './class-folders.ts';
export {
  type Dataset,
  type DatasetFormat,
  imageOf,
  type LabelledObject,
  type Problem,
  type Sample,
  selectSplit,
} from './dataset.ts';
export { checkImages } from './image-checks.ts';
export { type LoadDatasetOptions, loadDataset } from './load.ts';
export { selectClasses } from './select-classes.ts';
export { findSharedImages } from './shared-images.ts';
export {
  type ClassStatistics,
  describeDataset,
  representativeSamples,
  type Statistics,
} from './statistics.ts';
export { type DetectedImage, writeDetections } from './write/detections.ts';
export { checkNewFolder } from './write/new-folder.ts';
export { type WritableFormat, type WriteDatasetOptions, writeDataset } from './write/write.ts';
