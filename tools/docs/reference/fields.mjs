// Reads the fields of an object type. Those of a zod schema's input lead back to the schema's keys.
import { SyntaxKind } from 'typescript/ast';
import { TypeFlags, TypeFormatFlags } from 'typescript/sync';
import { code, oneLine } from './markdown.mjs';
import { checker } from './program.mjs';
import { commentOf, declarationOf, isInternal, isOwn, placeOf, resolved, textOf } from './symbols.mjs';

const longestType = 120;

export function typeText(type) {
  const flags = TypeFormatFlags.NoTruncation | TypeFormatFlags.UseSingleQuotesForStringLiteralType;
  return checker
    .typeToString(type, undefined, flags | TypeFormatFlags.UseAliasDefinedOutsideCurrentScope)
    .replaceAll(' | undefined;', ';')
    .replaceAll('<ArrayBufferLike>', '')
    .replaceAll('; }', ' }');
}

/** A type for a table's cell. */
export const typeCell = (text) =>
  code(text.length > longestType ? `${text.slice(0, longestType).replace(/\S*$/, '')}…` : text);

/** The symbol that an identifier or `a.b` names, and the expression that it was given. */
function follow(node) {
  const isShorthand = node.kind === SyntaxKind.ShorthandPropertyAssignment;
  const isName = [SyntaxKind.Identifier, SyntaxKind.PropertyAccessExpression].includes(node.kind);
  if (!isShorthand && !isName) return {};
  const symbol = resolved(
    isShorthand ? checker.getShorthandAssignmentValueSymbol(node) : checker.getSymbolAtLocation(node),
  );
  return symbol && isOwn(symbol) ? { symbol, value: expressionOf(declarationOf(symbol)) } : {};
}

function expressionOf(declaration) {
  if (declaration.kind === SyntaxKind.ShorthandPropertyAssignment) return declaration;
  const holdsValue = [SyntaxKind.PropertyAssignment, SyntaxKind.VariableDeclaration].includes(
    declaration.kind,
  );
  return holdsValue ? declaration.initializer : undefined;
}

/** A constant as it is written where it is defined. Nothing for an expression that depends on a variable. */
function constantText(node) {
  if (node.kind === SyntaxKind.AsExpression) return constantText(node.expression);
  const { value } = follow(node);
  if (value) return constantText(value);
  const text = oneLine(textOf(node));
  return /[a-z]{2}/i.test(text.replace(/'[^']*'|\w+:|true|false|Infinity/g, '')) ? undefined : text;
}

/** The methods that make a schema, outermost first, and the comments of the keys that it derives from. */
function readSchema(node, found = { calls: [], comments: [] }) {
  if (node.kind === SyntaxKind.CallExpression) {
    if (node.expression.kind !== SyntaxKind.PropertyAccessExpression) return found;
    found.calls.push({ method: node.expression.name.text, argument: node.arguments[0] });
    return readSchema(node.expression.expression, found);
  }
  const { symbol, value } = follow(node);
  if (!value) return found;
  if (declarationOf(symbol).kind !== SyntaxKind.VariableDeclaration) found.comments.push(commentOf(symbol));
  return readSchema(value, found);
}

function argumentOf(calls, ...methods) {
  const argument = calls.find(({ method }) => methods.includes(method))?.argument;
  return argument && constantText(argument);
}

/** `unwrap` takes off the default of the schema that it derives from. */
const schemaDefault = (calls) => argumentOf(calls, 'default', 'prefault', 'unwrap');

/** Such as 'integer, 1 to 512'. */
function numberText(calls) {
  const has = (name) => calls.some(({ method }) => method === name);
  const least = argumentOf(calls, 'min', 'gte') ?? (has('nonnegative') ? '0' : undefined);
  const most = argumentOf(calls, 'max', 'lte');
  const above = argumentOf(calls, 'gt') ?? (has('positive') ? '0' : undefined);
  const below = argumentOf(calls, 'lt');
  const bounds =
    least && most
      ? [`${least} to ${most}`]
      : [
          least && `from ${least}`,
          above && `above ${above}`,
          most && `up to ${most}`,
          below && `below ${below}`,
        ];
  return [has('int') ? 'integer' : 'number', ...bounds].filter(Boolean).join(', ');
}

/** The default that a destructuring in the field's own file gives it. */
function destructuredDefault(declaration, name) {
  const visit = (node) => {
    if (node.kind !== SyntaxKind.BindingElement || !node.initializer) return node.forEachChild(visit);
    if ((node.propertyName ?? node.name).text !== name) return undefined;
    const field = checker.getPropertyOfType(checker.getTypeAtLocation(node.parent), name);
    return declarationOf(field) === declaration ? constantText(node.initializer) : undefined;
  };
  return visit(declaration.getSourceFile());
}

function readField(symbol) {
  const declaration = declarationOf(symbol);
  const schema = expressionOf(declaration);
  const { calls, comments } = schema ? readSchema(schema) : { calls: [], comments: [] };
  const type = checker.getTypeOfSymbol(symbol);
  const isWritten = declaration.kind === SyntaxKind.PropertySignature && symbol.declarations.length === 1;
  const text = isWritten
    ? textOf(declaration.type)
    : typeText(type).replace(/^\((.*)\) \| undefined$| \| undefined$/, '$1');
  return {
    symbol,
    name: symbol.name,
    type: text === 'number' && schema ? numberText(calls) : typeCell(text),
    default: schema ? schemaDefault(calls) : destructuredDefault(declaration, symbol.name),
    meaning: [commentOf(symbol), ...comments].find(Boolean) ?? '',
    place: placeOf(declaration),
  };
}

/** The fields that det declares. None for a union, an array or a primitive. */
export function fieldsOf(type) {
  if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return [];
  return checker
    .getPropertiesOfType(type)
    .filter((symbol) => isOwn(symbol) && !isInternal(symbol))
    .map(readField);
}
