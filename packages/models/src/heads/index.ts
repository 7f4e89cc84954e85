export { BoxHead, type SampledRegions, sampleRegions } from './box-head.ts';
export { Rpn, type RpnOptions } from './rpn.ts';
export { Subnet, type SubnetOptions } from './subnet.ts';
