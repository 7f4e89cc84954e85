import envPaths from 'env-paths';

/** The folder for all that det can fetch or compute again: `DET_CACHE`, or `det` in the platform's cache. */
export const cacheRoot = (): string => process.env.DET_CACHE || envPaths('det', { suffix: '' }).cache;
