import { compile, Random, Variable } from '@det/core';
import { expect, test } from 'vitest';
import { Optimiser } from './optimisers.ts';

// The two algorithms as PyTorch's documentation states them, for one weight.
const references = {
  sgd(weight, gradient, state, rate, _step, decay) {
    state.velocity = 0.9 * (state.velocity ?? 0) + gradient + decay * weight;
    return weight - rate * state.velocity;
  },
  adamw(weight, gradient, state, rate, step, decay) {
    state.m = 0.9 * (state.m ?? 0) + 0.1 * gradient;
    state.v = 0.999 * (state.v ?? 0) + 0.001 * gradient ** 2;
    const [m, v] = [state.m / (1 - 0.9 ** step), state.v / (1 - 0.999 ** step)];
    return weight * (1 - rate * decay) - (rate * m) / (Math.sqrt(v) + 1e-8);
  },
};

const scalar = (value) => ({ shape: [], data: Float32Array.of(value) });

test.each(Object.keys(references))('%s follows its definition, and decays no bias', async (name) => {
  const weights = [new Variable([3, 5], { deviation: 1 }), new Variable([5], { deviation: 1 })];
  const optimiser = new Optimiser(name, new Map(Object.entries(weights)), 0.1);
  const step = compile(({ gradients, rate, count }) => {
    optimiser.apply(gradients, rate, count);
    return {};
  });
  const expected = await Promise.all(weights.map(async (weight) => [...(await weight.data())]));
  const states = expected.map((values) => values.map(() => ({})));
  const random = new Random(name);
  for (let count = 1; count <= 20; count++) {
    const rate = 0.1 / count;
    const gradients = weights.map(({ shape, size }) => ({
      shape,
      data: new Float32Array(size).map(() => random.between(-1, 1)),
    }));
    await step({ gradients, rate: scalar(rate), count: scalar(count) });
    expected.forEach((values, which) => {
      expected[which] = values.map((value, at) =>
        references[name](
          value,
          gradients[which].data[at],
          states[which][at],
          rate,
          count,
          which === 0 ? 0.1 : 0,
        ),
      );
    });
  }
  for (const [which, weight] of weights.entries()) {
    expect([...(await weight.data())]).toEqual(expected[which].map((value) => expect.closeTo(value, 4)));
  }
});

test('the update of a weight and its state is one pass over them', () => {
  const optimiser = new Optimiser('adamw', new Map([['weight', new Variable([7, 9])]]));
  const step = compile(({ gradient, rate }) => {
    optimiser.apply([gradient], rate, rate);
    return {};
  });
  const program = step.program({ gradient: { shape: [7, 9], data: new Float32Array(63) }, rate: scalar(1) });
  expect(`${program}`.split('\n').filter((call) => call.includes('[7, 9]'))).toHaveLength(1);
});
