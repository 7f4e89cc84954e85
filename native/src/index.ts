export type {
  Addon,
  Attributes,
  DType,
  HalfType,
  KernelCall,
  NativeBuffer,
  NativeProgram,
  Operand,
  Place,
  TypedArray,
} from './addon.ts';
export { addon } from './addon.ts';
export { cpuQuota, memoryQuota } from './cgroup.ts';
export { builtAddon, builtCudaPlugin, builtMpiPlugin, mpiPluginSource } from './load.ts';
export { availableThreads } from './threads.ts';
