export { proposeRegions } from './propose.ts';
