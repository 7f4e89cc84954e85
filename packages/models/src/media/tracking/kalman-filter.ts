import type { Box } from '@det/core';

/** Standard deviations of one coordinate over one step. */
interface Noise {
  position: number;
  velocity: number;
  measurement: number;
}

/** ByteTrack's. The noise of a length follows the box's height. */
const lengthNoise = (height: number): Noise => ({
  position: height / 20,
  velocity: height / 160,
  measurement: height / 20,
});
const aspectNoise: Noise = { position: 1e-2, velocity: 1e-5, measurement: 1e-1 };

/** A coordinate that moves at a constant velocity. */
class Coordinate {
  velocity = 0;
  #positionVariance: number;
  #velocityVariance: number;
  #covariance = 0;

  constructor(
    public position: number,
    positionDeviation: number,
    velocityDeviation: number,
  ) {
    this.#positionVariance = positionDeviation ** 2;
    this.#velocityVariance = velocityDeviation ** 2;
  }

  /** The sum of `steps` single steps in closed form, which also serves a fraction of one. */
  predict(steps: number, noise: Noise): void {
    const drift = steps * noise.velocity ** 2;
    this.position += steps * this.velocity;
    this.#positionVariance +=
      steps * (2 * this.#covariance + steps * this.#velocityVariance + noise.position ** 2) +
      (drift * (steps - 1) * (2 * steps - 1)) / 6;
    this.#covariance += steps * this.#velocityVariance + (drift * (steps - 1)) / 2;
    this.#velocityVariance += drift;
  }

  correct(measured: number, noise: Noise): void {
    const variance = this.#positionVariance + noise.measurement ** 2;
    const positionGain = this.#positionVariance / variance;
    const velocityGain = this.#covariance / variance;
    const innovation = measured - this.position;
    this.position += positionGain * innovation;
    this.velocity += velocityGain * innovation;
    this.#velocityVariance -= velocityGain * this.#covariance;
    this.#covariance *= 1 - positionGain;
    this.#positionVariance *= 1 - positionGain;
  }
}

const measure = ({ x1, y1, x2, y2 }: Box) => ({
  x: (x1 + x2) / 2,
  y: (y1 + y2) / 2,
  aspect: (x2 - x1) / (y2 - y1),
  height: y2 - y1,
});

/**
 * A Kalman filter over a box's centre, aspect ratio and height, and their velocities. Nothing in the model couples
 * the four, so the usual 8×8 filter is four 2×2 ones, and inverts no matrix.
 */
export class BoxFilter {
  readonly #x: Coordinate;
  readonly #y: Coordinate;
  readonly #height: Coordinate;
  readonly #aspect: Coordinate;

  constructor(box: Box) {
    const { x, y, aspect, height } = measure(box);
    const { position, velocity } = lengthNoise(height);
    [this.#x, this.#y, this.#height] = [x, y, height].map(
      (length) => new Coordinate(length, 2 * position, 10 * velocity),
    );
    this.#aspect = new Coordinate(aspect, aspectNoise.position, aspectNoise.velocity);
  }

  get box(): Box {
    const [x, y, halfHeight] = [this.#x.position, this.#y.position, this.#height.position / 2];
    const halfWidth = halfHeight * this.#aspect.position;
    return { x1: x - halfWidth, y1: y - halfHeight, x2: x + halfWidth, y2: y + halfHeight };
  }

  /** Moves the box on by `steps`, which need not be whole. */
  predict(steps: number): void {
    const noise = lengthNoise(this.#height.position);
    for (const length of [this.#x, this.#y, this.#height]) length.predict(steps, noise);
    this.#aspect.predict(steps, aspectNoise);
  }

  correct(box: Box): void {
    const { x, y, aspect, height } = measure(box);
    const noise = lengthNoise(this.#height.position);
    this.#x.correct(x, noise);
    this.#y.correct(y, noise);
    this.#height.correct(height, noise);
    this.#aspect.correct(aspect, aspectNoise);
  }

  /** An object that shrank as it went behind another would otherwise shrink to nothing while it is hidden. */
  holdSize(): void {
    this.#height.velocity = 0;
  }
}
