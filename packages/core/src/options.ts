import { z } from 'zod';
import { DetError } from './errors/error.ts';
import { abridged, show } from './errors/show.ts';

type Issue = z.core.$ZodIssue;

const typeNames: Record<string, string> = {
  int: 'an integer',
  array: 'an array',
  tuple: 'an array',
  object: 'an object',
  record: 'an object',
  boolean: 'true or false',
};

const mostKeysQuoted = 100;

function bound(origin: string, relation: string, limit: number | bigint): string {
  return `${origin === 'array' || origin === 'string' ? 'a length' : 'a number'} ${relation} ${limit}`;
}

function expectation(issue: Issue): string {
  switch (issue.code) {
    case 'invalid_type':
      return typeNames[issue.expected] ?? `a ${issue.expected}`;
    case 'invalid_value':
      return `${issue.values.length > 1 ? 'one of ' : ''}${issue.values.map((value) => show(value)).join(', ')}`;
    case 'too_small':
      return bound(issue.origin, issue.inclusive ? 'of at least' : 'above', issue.minimum);
    case 'too_big':
      return bound(issue.origin, issue.inclusive ? 'of at most' : 'below', issue.maximum);
    case 'not_multiple_of':
      return `a multiple of ${issue.divisor}`;
    case 'invalid_union':
      return [...new Set(issue.errors.flat().map(expectation))].join(' or ') || 'a known variant';
    case 'invalid_format':
      return `text in the format ${issue.pattern ?? issue.format}`;
    default:
      return issue.message;
  }
}

function explain(issue: Issue, schema: z.ZodType): string {
  if (issue.code === 'unrecognized_keys') {
    const names = abridged(
      issue.keys
        .slice(0, mostKeysQuoted)
        .map((key) => z.core.toDotPath([...issue.path, key]))
        .join(', '),
    );
    const known = schema instanceof z.ZodObject && issue.path.length === 0 ? Object.keys(schema.shape) : [];
    const remedy = known.length > 0 ? `; the options are ${known.join(', ')}` : '';
    return `unknown option${issue.keys.length > 1 ? 's' : ''} ${names}${remedy}`;
  }
  const name = z.core.toDotPath(issue.path) || 'the options';
  return `expected ${expectation(issue)} for ${name} but received ${show(issue.input)}`;
}

/**
 * Checks `value` against `schema` and returns it with the defaults filled in. A plain `z.object` at the
 * top refuses unknown options; nested ones need `z.strictObject`. Word a refinement's message as the thing
 * expected ("an even number").
 *
 * @param what The function or file that the options belong to; it starts the message.
 * @throws For example `detect: expected a number of at most 1 for threshold but received 50`.
 */
export function parseOptions<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  // zod would take bytes for an object, and list every index as an unknown option.
  if (schema instanceof z.ZodObject && ArrayBuffer.isView(value))
    throw new DetError(
      'bad-option',
      `${what}: expected an object for the options but received ${show(value)}`,
    );
  const result = refusingUnknown(schema).safeParse(value, {
    reportInput: true,
    error: () => 'a valid value',
  });
  if (result.success) return result.data as z.output<Schema>;
  const { issues } = result.error;
  // A misspelt option also shows up as a missing one, and the misspelling is the cause.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]] : issue.path;
  throw new DetError('bad-option', `${what}: ${explain(issue, schema)}`, { option: z.core.toDotPath(path) });
}

// zod compiles an object schema on its first use, which is too slow to repeat on every call.
const strictSchemas = new WeakMap<z.ZodType, z.ZodType>();

function refusingUnknown(schema: z.ZodType): z.ZodType {
  if (!(schema instanceof z.ZodObject) || schema.def.catchall) return schema;
  const strict = strictSchemas.get(schema) ?? schema.strict();
  strictSchemas.set(schema, strict);
  return strict;
}

/** The schema of an option that is a function. */
export const functionSchema = <Signature>(): z.ZodType<Signature, Signature> =>
  z.custom<Signature>((value) => typeof value === 'function', 'a function');
