import { compile, evaluateTensors, Random, tensor, Variable } from '@det/core';
import { expect, test } from 'vitest';
import { Optimiser } from './optimisers.ts';
import { orthogonalise } from './orthogonalise.ts';

// For one weight: SGD and AdamW as PyTorch's documentation states them, and LARS with its paper's local rate.
const references = {
  sgd(weight, gradient, state, { rate, momentum, decay }) {
    state.velocity = momentum * (state.velocity ?? 0) + gradient + decay * weight;
    return weight - rate * state.velocity;
  },
  lars(weight, gradient, state, { rate, momentum, decay, norms }) {
    const local = norms ? (0.02 * norms[0]) / (norms[1] + decay * norms[0]) : 1;
    state.velocity = momentum * (state.velocity ?? 0) + local * (gradient + decay * weight);
    return weight - rate * state.velocity;
  },
  adamw(weight, gradient, state, { rate, momentum, step, decay }) {
    state.m = momentum * (state.m ?? 0) + (1 - momentum) * gradient;
    state.v = 0.999 * (state.v ?? 0) + 0.001 * gradient ** 2;
    const [m, v] = [state.m / (1 - momentum ** step), state.v / (1 - 0.999 ** step)];
    return weight * (1 - rate * decay) - (rate * m) / (Math.sqrt(v) + 1e-8);
  },
};

const scalar = (value) => ({ shape: [], data: Float32Array.of(value) });

test.each(Object.keys(references))('%s follows its definition, and decays no bias', async (name) => {
  const weights = [new Variable([3, 5], { deviation: 1 }), new Variable([5], { deviation: 1 })];
  const optimiser = new Optimiser(name, new Map(Object.entries(weights)), 0.1);
  const step = compile(({ gradients, rate, momentum, count }) => {
    optimiser.apply(gradients, { rate, momentum, step: count });
    return {};
  });
  const expected = await Promise.all(weights.map(async (weight) => [...(await weight.data())]));
  const states = expected.map((values) => values.map(() => ({})));
  const random = new Random(name);
  for (let count = 1; count <= 20; count++) {
    const rate = 0.1 / count;
    const momentum = 0.85 + count / 200;
    const gradients = weights.map(({ shape, size }) => ({
      shape,
      data: new Float32Array(size).map(() => random.between(-1, 1)),
    }));
    await step({ gradients, rate: scalar(rate), momentum: scalar(momentum), count: scalar(count) });
    expected.forEach((values, which) => {
      expected[which] = values.map((value, at) =>
        references[name](value, gradients[which].data[at], states[which][at], {
          ...{ rate, momentum, step: count, decay: which === 0 ? 0.1 : 0 },
          norms: which === 0 && [values, gradients[which].data].map((each) => Math.hypot(...each)),
        }),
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
    optimiser.apply([gradient], { rate, momentum: rate, step: rate });
    return {};
  });
  const program = step.program({ gradient: { shape: [7, 9], data: new Float32Array(63) }, rate: scalar(1) });
  expect(`${program}`.split('\n').filter((call) => call.includes('[7, 9]'))).toHaveLength(1);
});

test('a weight moves by its share of the rate', async () => {
  const weights = [new Variable([1]), Object.assign(new Variable([1]), { rateShare: 0.25 })];
  const optimiser = new Optimiser('sgd', new Map(Object.entries(weights)));
  await compile(({ gradient, ...scalars }) => {
    optimiser.apply([gradient, gradient], scalars);
    return {};
  })({ gradient: scalar(1), rate: scalar(2), momentum: scalar(0), step: scalar(1) });
  expect(await Promise.all(weights.map(async (weight) => (await weight.data())[0]))).toEqual([-2, -0.5]);
});

test('LARS moves a filter that starts at zero, and leaves one without a gradient finite', async () => {
  const [empty, idle] = [new Variable([2, 2]), new Variable([2, 2], { mean: 1 })];
  const optimiser = new Optimiser('lars', new Map(Object.entries({ empty, idle })), 0);
  await compile(({ one }) => {
    optimiser.apply([one.broadcastTo([2, 2]), one.mul(0).broadcastTo([2, 2])], {
      rate: one,
      momentum: one,
      step: one,
    });
    return {};
  })({ one: scalar(1) });
  expect([...(await empty.data()), ...(await idle.data())]).toEqual([-1, -1, -1, -1, 1, 1, 1, 1]);
});

test('muon steps along its Nesterov momentum made orthogonal, and leaves small weights to AdamW', async () => {
  const create = () => [new Variable([16, 20], { deviation: 1 }), new Variable([3, 20], { deviation: 1 })];
  const random = new Random('muon');
  const draws = [0, 1].map(() =>
    create().map(({ shape, size }) => ({
      shape,
      data: new Float32Array(size).map(() => random.between(-1, 1)),
    })),
  );
  async function twoSteps(name) {
    const weights = create().map((weight) => Object.assign(weight, { seed: 1 }));
    const optimiser = new Optimiser(name, new Map(Object.entries(weights)), 0.1);
    const step = compile(
      ({ gradients, ...scalars }) => {
        optimiser.apply(gradients, scalars);
        return {};
      },
      { precision: 'f32' },
    );
    const seen = [];
    for (const [at, gradients] of draws.entries()) {
      await step({ gradients, rate: scalar(0.5), momentum: scalar(0.9), step: scalar(at + 1) });
      seen.push(await Promise.all(weights.map(async (weight) => [...(await weight.data())])));
    }
    return { seen, states: [...optimiser.state.keys()] };
  }
  const [{ seen, states }, adamw] = [await twoSteps('muon'), await twoSteps('adamw')];
  expect(states).toEqual(['optimiser.0.mean', 'optimiser.1.mean', 'optimiser.1.square']);
  expect(seen[1][1]).toEqual(adamw.seen[1][1]);
  const [first, second] = draws.map(([{ data }]) => data);
  const nesterov = second.map((gradient, at) => gradient + 0.9 * (gradient + 0.9 * first[at]));
  const [data] = await evaluateTensors([orthogonalise(tensor(nesterov, [16, 20]))], { precision: 'f32' });
  expect(seen[1][0]).toEqual(seen[0][0].map((old, at) => expect.closeTo(0.95 * old - 0.1 * data[at], 3)));
});
