// det's resizing with a filter that widens as an image shrinks. `Resize` has an attribute for that, but OpenVINO
// passes over it without a word, and then finds other boxes.
import { cast, type Expression, integers, operation, range, reshape, scalar } from '@det/core/onnx';

const number = (value: number): Expression => scalar('f32', value);

const binary =
  (operator: string) =>
  (a: Expression, b: Expression): Expression =>
    operation(operator, [a, b]);

const [add, subtract, multiply, divide, larger] = ['Add', 'Sub', 'Mul', 'Div', 'Max'].map(binary);

/** Resizes `lines` [from, …] along their first axis, giving f32 [to, 1, the rest]. The extents are f32 scalars. */
function blendLines(lines: Expression, from: Expression, to: Expression): Expression {
  const step = divide(from, to);
  const radius = larger(step, number(1));
  const targets = reshape(cast(range(cast(to, 'i64')), 'f32'), [-1, 1]);
  const centres = subtract(multiply(add(targets, number(0.5)), step), number(0.5));
  const taps = range(cast(operation('Ceil', [add(radius, radius)]), 'i64'));
  const wanted = add(operation('Floor', [add(subtract(centres, radius), number(1))]), cast(taps, 'f32'));
  const sources = operation('Min', [larger(wanted, number(0)), subtract(from, number(1))]);
  const triangle = subtract(number(1), divide(operation('Abs', [subtract(wanted, centres)]), radius));
  // At an edge, the pixels that there are share all the weight.
  const weights = multiply(larger(triangle, number(0)), cast(operation('Equal', [wanted, sources]), 'f32'));
  const shares = divide(weights, operation('ReduceSum', [weights, integers([1])]));
  const read = operation('Gather', [reshape(lines, [0, -1]), cast(sources, 'i64')]);
  return operation('MatMul', [reshape(shares, [0, 1, -1]), read]);
}

/** `image`, f32 [height, width, 3], as [3, H, W]. `sides` is f32 [4]: height, width, H and W. */
export function resizeSmoothly(image: Expression, sides: Expression): Expression {
  const along = (axis: number, lines: Expression): Expression => {
    const [from, to] = [axis, axis + 2].map((at) => operation('Gather', [sides, scalar('i64', at)]));
    return blendLines(lines, from, to);
  };
  const turn = (value: Expression): Expression => operation('Transpose', [value], { perm: [1, 2, 0] });
  const columns = turn(reshape(along(0, image), [0, -1, 3]));
  return turn(reshape(along(1, columns), [0, 3, -1]));
}
