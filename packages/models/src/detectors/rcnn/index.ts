export { AlexNet } from '../../backbones/alexnet.ts';
export { type FastRcnnOptions, fastRcnn } from './fast-rcnn.ts';
export { type RcnnOptions, rcnn } from './rcnn.ts';
export { type SppNetOptions, sppNet } from './spp-net.ts';
