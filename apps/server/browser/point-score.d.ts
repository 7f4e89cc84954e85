// The build copies this module beside the page's own, as it does rle.js.
export * from '../../../packages/models/dist/fields/point-score.js';
