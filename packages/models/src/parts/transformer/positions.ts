// Sine encodings of a cell's place in a map. Half of the channels follow its row, and half its column.
import { arange, concat, type Tensor, tensor } from '@det/core';

const temperature = 10000;

/** One channel of an axis: `rank` counts the frequencies, from the highest. */
type Wave = (channel: number, frequencies: number) => { rank: number; isCosine: boolean };

/** `rows` [N, H] and `columns` [N, W] are the angles at the highest frequency, in turns. Gives [N, H, W, channels]. */
function encode(rows: Tensor, columns: Tensor, channels: number, waveOf: Wave): Tensor {
  const waves = Array.from({ length: channels / 2 }, (_, channel) => waveOf(channel, channels / 4));
  const frequencies = tensor(waves.map(({ rank }) => temperature ** ((-4 * rank) / channels)));
  const phases = tensor(waves.map(({ isCosine }) => (isCosine ? 0.25 : 0)));
  const half = [...rows.shape, columns.shape[1], channels / 2];
  return concat(
    [rows.unsqueeze(2), columns.unsqueeze(1)].map((turns) =>
      turns.unsqueeze(3).mul(frequencies).add(phases).sinTurns().broadcastTo(half),
    ),
    3,
  );
}

/** DETR's, for a map [N, H, W, C] of which each image covers `covered` [N, 2] columns and rows. These span one turn. */
export function relativePositions({ shape: [, height, width, channels] }: Tensor, covered: Tensor): Tensor {
  const turns = (length: number, axis: number): Tensor =>
    arange(length)
      .add(1)
      .cast('f32')
      .div(covered.slice(1, axis, axis + 1).add(1e-6));
  return encode(turns(height, 1), turns(width, 0), channels, (channel) => ({
    rank: channel >> 1,
    isCosine: channel % 2 === 1,
  }));
}

/** RT-DETR's, as [1, H, W, C]. A cell is a radian. */
export function absolutePositions({ shape: [, height, width, channels] }: Tensor): Tensor {
  const turns = (length: number): Tensor =>
    arange(length)
      .cast('f32')
      .div(2 * Math.PI)
      .unsqueeze(0);
  return encode(turns(height), turns(width), channels, (channel, frequencies) => ({
    rank: channel % frequencies,
    isCosine: channel >= frequencies,
  }));
}
