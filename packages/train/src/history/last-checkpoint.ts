import { join } from 'node:path';

/** The checkpoint from which the run in `folder` resumes. A folder that has it holds a run. */
export const lastCheckpointOf = (folder: string): string => join(folder, 'last.safetensors');
