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
export { checkImages, findSharedImages, findUnreadableImages } from './image-checks.ts';
export { type LoadDatasetOptions, loadDataset } from './load.ts';
