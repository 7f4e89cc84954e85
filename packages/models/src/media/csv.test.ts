import { expect, test } from 'vitest';
import { toCsv } from './csv.ts';

const found = { label: 'cat', classId: 0, score: 0.87654, box: { x1: -1.5, y1: 0, x2: 10.126, y2: 20 } };

test('an image and a frame share the columns', () => {
  const frame = { index: 0, time: 1 / 3, detections: [{ ...found, trackId: 7 }] };
  expect(toCsv([{ source: 'a.jpg', detections: [found] }, { detections: [] }, frame]).split('\n')).toEqual([
    'source,frame,time,trackId,label,classId,score,x1,y1,x2,y2',
    '"a.jpg",,,,"cat",0,0.8765,-1.5,0,10.13,20',
    ',0,0.333,7,"cat",0,0.8765,-1.5,0,10.13,20',
    '',
  ]);
  expect(() => toCsv([found])).toThrow('toCsv: expected an array for results[0].detections');
});

test.each([
  ['=1+1', `"'=1+1"`],
  ['@a', `"'@a"`],
  ['-2+3', `"'-2+3"`],
  ['a,"b"\n=c', '"a,""b""\n=c"'],
  ['<script>', '"<script>"'],
])('%j stays text as a class and as a source', (text, cell) => {
  const table = toCsv([{ source: text, detections: [{ ...found, label: text }] }], { header: false });
  expect(table).toBe(`${cell},,,,${cell},0,0.8765,-1.5,0,10.13,20\n`);
});
