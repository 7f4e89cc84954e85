import fc from 'fast-check';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { checkImage } from './check.ts';
import { headerOfBytes } from './header.ts';
import { isJpegWhole } from './jpeg-scan.ts';

function noisy(width: number, height: number) {
  const data = Uint8Array.from({ length: width * height * 3 }, (_, at) => (at / 7 + ((at * at) % 61)) % 256);
  return sharp(data, { raw: { width, height, channels: 3 } });
}

test('a header gives the upright size that libvips gives, or nothing, however it is damaged', async () => {
  const turned = () => noisy(24, 10).withExif({}).withMetadata({ orientation: 6 });
  const images = await Promise.all(
    [turned().jpeg(), turned().png(), noisy(24, 10).jpeg({ progressive: true }), noisy(24, 10).png()].map(
      (image) => image.toBuffer(),
    ),
  );
  expect(images.map(headerOfBytes)).toEqual([
    { format: 'jpeg', width: 10, height: 24 },
    undefined,
    { format: 'jpeg', width: 24, height: 10 },
    { format: 'png', width: 24, height: 10 },
  ]);
  const agrees = fc.asyncProperty(
    fc.constantFrom(...images),
    fc.nat(220),
    fc.nat(255),
    async (image, at, value) => {
      const bytes = Buffer.from(image).fill(value, at, at + 1);
      const header = headerOfBytes(bytes);
      const metadata = await sharp(bytes)
        .metadata()
        .catch(() => undefined);
      if (header && metadata) expect(header).toMatchObject(metadata.autoOrient);
    },
  );
  await fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test('a sound JPEG of any size and sampling is whole', async () => {
  const side = fc.integer({ min: 1, max: 70 });
  const options = fc.record({
    chromaSubsampling: fc.constantFrom('4:2:0', '4:4:4'),
    optimiseCoding: fc.boolean(),
    quality: fc.integer({ min: 1, max: 100 }),
  });
  const space = fc.constantFrom('srgb', 'b-w');
  const isWhole = fc.asyncProperty(side, side, options, space, async (width, height, jpeg, colours) =>
    Boolean(isJpegWhole(await noisy(width, height).toColourspace(colours).jpeg(jpeg).toBuffer())),
  );
  await fc.assert(isWhole, { seed: 1, numRuns: 60 });
});

test('restart markers must all be there, in order', async () => {
  // Two one-block pictures' data, joined by a marker, make a picture of two blocks.
  const block = await noisy(8, 8).toColourspace('b-w').jpeg().toBuffer();
  const scan = block.indexOf(Buffer.of(0xff, 0xda));
  const [head, data] = [Buffer.from(block.subarray(0, scan)), block.subarray(scan + 10, -2)];
  head.writeUInt16BE(16, head.indexOf(Buffer.of(0xff, 0xc0)) + 7);
  const join = (restart: number) =>
    Buffer.concat([
      head,
      Buffer.from('ffdd00040001', 'hex'),
      block.subarray(scan, -2),
      Buffer.of(0xff, restart),
      data,
      block.subarray(-2),
    ]);
  expect((await sharp(join(0xd0)).raw().toBuffer({ resolveWithObject: true })).info.width).toBe(16);
  expect([0xd0, 0xd1].map((restart) => isJpegWhole(join(restart)))).toEqual([true, false]);
});

test.each([
  ['zeroed', (bytes: Buffer, at: number) => Buffer.from(bytes).fill(0, at, at + 512)],
  ['lost', (bytes: Buffer, at: number) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 512)])],
])('a sector %s in the middle of a JPEG is noticed', async (_, damage) => {
  const bytes = await noisy(200, 150).jpeg().toBuffer();
  expect(await checkImage(bytes)).toEqual({ damaged: false });
  for (const share of [0.2, 0.4, 0.6, 0.8]) {
    expect(await checkImage(damage(bytes, Math.floor(share * bytes.length)))).toEqual({ damaged: true });
  }
});

test('a progressive JPEG is damaged when libjpeg runs out of its data', async () => {
  const bytes = await noisy(200, 150).jpeg({ progressive: true }).toBuffer();
  const scan = bytes.indexOf(Buffer.of(0xff, 0xda));
  const holed = Buffer.concat([bytes.subarray(0, scan + 40), bytes.subarray(scan + 140)]);
  expect([await checkImage(bytes), await checkImage(holed)]).toEqual([{ damaged: false }, { damaged: true }]);
});
