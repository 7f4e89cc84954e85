// Prints the card's name, or fails with the reason. With `check`, the card must also pass det's self-check.
// Usage: node card.mjs [check]
import { addon, builtCudaPlugin } from '../../native/dist/index.js';
import { resolveTarget } from '../../packages/core/dist/index.js';

if (process.argv[2] === 'check') resolveTarget({ device: 'cuda' });
console.log(addon.loadCuda(process.env.DET_CUDA_PLUGIN || builtCudaPlugin, 0).name);
