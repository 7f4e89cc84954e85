export {
  type SelectiveSearchOptions,
  selectiveSearch,
  selectiveSearchSchema,
  selectiveSearchVersion,
} from './selective-search.ts';
