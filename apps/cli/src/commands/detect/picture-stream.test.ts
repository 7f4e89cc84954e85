import { expect, test } from 'vitest';
import { isPictureStream } from './picture-stream.ts';

const segment = (marker, body) => `ff${marker}${(body.length / 2 + 2).toString(16).padStart(4, '0')}${body}`;
const jpeg = (header = '') => `ffd8${header}${segment('db', '00')}${segment('da', '00')}12ff0034ffd9`;
const chunk = (type, body = '') =>
  `${(body.length / 2).toString(16).padStart(8, '0')}${Buffer.from(type).toString('hex')}${body}00000000`;
const png = (header = '') => `89504e470d0a1a0a${header}${chunk('IDAT', '00')}${chunk('IEND')}`;
const gif = (frames) =>
  `47494638396101000100800000000000ffffff${'21f90400000000002c0000000001000100000202440100'.repeat(frames)}3b`;
const phone = jpeg(segment('e2', '4d504600b00100040000000100000002')) + jpeg();

test.each([
  ['a JPEG', jpeg(), false],
  ['a JPEG with a thumbnail', jpeg(segment('e1', jpeg())), false],
  ['a photo with a gain map', phone, false],
  ['two such photos', phone + phone, true],
  ['MJPEG with padding', `${jpeg()}0000${jpeg()}`, true],
  ['a PNG that holds another', png(chunk('prVw', png())), false],
  ['two PNGs', png() + png(), true],
  ['an animated PNG', png(chunk('acTL', '0000000200000000')), true],
  ['a GIF', gif(1), false],
  ['an animated GIF', gif(2), true],
])('%s', (_, hex, expected) => {
  const bytes = Buffer.from(hex, 'hex');
  expect(isPictureStream(bytes)).toBe(expected);
  // No part of one picture is taken for a stream.
  for (let end = 0; end < bytes.length; end++)
    expect(isPictureStream(bytes.subarray(0, end)) && !expected).toBe(false);
});
