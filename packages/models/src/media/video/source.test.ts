import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeVideoSource, inputArguments, isVideoName, shownMessage } from './source.ts';

test.each([
  ['rtsp://admin:p@ss@camera.example:554/Streaming/101', 'rtsp://camera.example:554'],
  ['rtsp://camera.example/user=admin&password=x&channel=1.sdp', 'rtsp://camera.example'],
  ['https://files.example/key/clip.mp4?token=x', 'https://files.example/…/clip.mp4'],
  ['srt://[::1]:9000?passphrase=x', 'srt://[::1]:9000'],
])('%s is called %s', (url, name) => {
  expect(describeVideoSource(url)).toEqual({ kind: 'url', name });
});

test('no password shows in a name or a message', () => {
  const part = fc.string({ unit: fc.constantFrom(...'1@:/?#%& .$') });
  const holds = (before, after) => {
    const url = `rtsp://admin:${before}secret${after}@camera.example/live?key=secret`;
    expect(describeVideoSource(url).name).toBe('rtsp://camera.example');
    const message = `Error opening ${url}, or https://other.example/secret/1.ts?secret`;
    expect(shownMessage(message, url)).not.toMatch(/admin|secret/);
  };
  fc.assert(fc.property(part, part, holds), { seed: 1 });
});

test("ffmpeg's other protocols are refused", async () => {
  await expect(inputArguments('concat://a.mp4|b.mp4')).rejects.toThrow('a URL that starts with one of rtsp');
});

test('knows videos by their extension, in any case', () => {
  expect(['a.MOV', 'b/c.webm', '._a.mp4', 'a.gif', 'mp4'].map(isVideoName)).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
});
