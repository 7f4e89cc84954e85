// A page for each public entry point.
import GithubSlugger from 'github-slugger';
import { ModifierFlags, SyntaxKind } from 'typescript/ast';
import { SignatureKind, SymbolFlags } from 'typescript/sync';
import { fieldsOf, typeCell, typeText } from './fields.mjs';
import { blocks, code, fence, oneLine, table } from './markdown.mjs';
import { familyWithOptions } from './models.mjs';
import { checker, entryPoints, program } from './program.mjs';
import { commentOf, declarationOf, fileOf, isInternal, resolved, textOf } from './symbols.mjs';

const lineWidth = 100;

/** These serve det's own packages. */
const privateEntryPoints = /\/(internal|defaults)$|^@det\/native|^@det\/core\//;

const kinds = ['Functions', 'Classes', 'Constants', 'Types'];

const signaturesOf = (symbol, kind = SignatureKind.Call) =>
  checker.getSignaturesOfType(checker.getNonNullableType(checker.getTypeOfSymbol(symbol)), kind);

function kindOf(symbol) {
  if (symbol.flags & SymbolFlags.Class) return 'Classes';
  if (!(symbol.flags & SymbolFlags.Value)) return 'Types';
  return signaturesOf(symbol).length > 0 ? 'Functions' : 'Constants';
}

function readEntryPoint({ name, source }) {
  const page = `${name.replace('@det/', '').replaceAll('/', '-')}.md`;
  const exported = checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(source)))
    .map((alias) => ({ name: alias.name, symbol: resolved(alias) }))
    .filter(({ symbol }) => !isInternal(symbol))
    .map((item) => ({ ...item, kind: kindOf(item.symbol) }))
    .sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || a.name.localeCompare(b.name, 'en'));
  const slugger = new GithubSlugger();
  return { name, page, items: exported.map((item) => ({ ...item, page, anchor: slugger.slug(item.name) })) };
}

export const publicEntryPoints = entryPoints
  .filter(({ name }) => !privateEntryPoints.test(name))
  .map(readEntryPoint);

/** Where two entry points export a type, links lead to the first. */
const types = new Map(
  publicEntryPoints
    .flatMap(({ items }) => items)
    .filter(({ kind }) => kind === 'Types' || kind === 'Classes')
    .reverse()
    .map((item) => [item.name, item]),
);

/** Links to the public types that a piece of code names. */
function linksOf(text, own) {
  const named = [...new Set(text.match(/\b[A-Z]\w+/g))].filter((name) => name !== own && types.has(name));
  const links = named.map((name) => `[${code(name)}](${types.get(name).page}#${types.get(name).anchor})`);
  return links.length > 0 ? `See ${links.join(', ')}.` : '';
}

function fieldTable(fields, problems) {
  const rows = fields.map(({ symbol, name, type, default: value, meaning, place }) => {
    if (!meaning) problems?.add(`${place}: the option \`${name}\` has no doc comment.`);
    const mark = symbol.flags & SymbolFlags.Optional ? '?' : '';
    return [code(name + mark), type, value && code(value), meaning];
  });
  return table(['field', 'type', 'default', 'meaning'], rows);
}

const parameterName = ({ name }) =>
  name.kind === SyntaxKind.ObjectBindingPattern ? 'options' : textOf(name);

function parameterText(parameter) {
  const { dotDotDotToken, questionToken, initializer, type } = parameter;
  const start = `${dotDotDotToken ? '...' : ''}${parameterName(parameter)}`;
  const typed = type ? textOf(type) : typeText(checker.getTypeAtLocation(parameter));
  if (initializer && textOf(initializer) !== '{}') return `${start}: ${typed} = ${textOf(initializer)}`;
  return `${start}${questionToken || initializer ? '?' : ''}: ${typed}`;
}

function signatureText(name, signature) {
  const { typeParameters, parameters = [], type } = signature.declaration?.resolve() ?? {};
  const start = typeParameters ? `${name}<${typeParameters.map(textOf).join(', ')}>` : name;
  const listed = Array.from(parameters, (parameter) => oneLine(parameterText(parameter)));
  const result = type ? oneLine(textOf(type)) : typeText(signature.getReturnType());
  const end = signature.isConstruct ? '' : `: ${result}`;
  const line = `${start}(${listed.join(', ')})${end}`;
  return line.length <= lineWidth
    ? line
    : `${start}(\n${listed.map((text) => `  ${text},\n`).join('')})${end}`;
}

/** Tables for the options whose type has no entry of its own. The function's comment explains a type written in place. */
function unnamedOptions(signature, problems) {
  return Array.from(signature.declaration?.resolve().parameters ?? [])
    .filter((parameter) => parameterName(parameter) === 'options' && parameter.type)
    .filter(({ type }) => !types.has(textOf(type).replace(/<.*/s, '')))
    .map(({ type }) => {
      const fields = fieldsOf(checker.getTypeFromTypeNode(type));
      if (!type.getText().includes('{')) return fieldTable(fields, problems);
      return fields.some(({ meaning }) => meaning) && fieldTable(fields);
    });
}

function callable(name, signatures, comment, problems) {
  const text = signatures.map((signature) => signatureText(name, signature)).join('\n');
  const options = new Set(signatures.flatMap((signature) => unnamedOptions(signature, problems)));
  return [text && fence(text), comment, [...options], linksOf(text, name.replace('new ', ''))];
}

function describeFunction({ name, symbol }, problems) {
  const { type, kind } = declarationOf(symbol);
  if (kind !== SyntaxKind.VariableDeclaration || !type)
    return callable(name, signaturesOf(symbol), commentOf(symbol), problems);
  return [fence(`const ${name}: ${oneLine(textOf(type))}`), commentOf(symbol), linksOf(textOf(type))];
}

const isHidden = (node) =>
  node.modifierFlags & (ModifierFlags.Private | ModifierFlags.Protected) ||
  node.name?.kind === SyntaxKind.PrivateIdentifier;

function describeClass({ name, symbol }, problems) {
  const declaration = declarationOf(symbol);
  const heritage = Array.from(declaration.heritageClauses ?? [], textOf).join(' ');
  const constructors = signaturesOf(symbol, SignatureKind.Construct).filter(
    (signature) => signature.declaration && !isHidden(signature.declaration.resolve()),
  );
  const isListed = (member) => {
    const node = declarationOf(member);
    const isHere = node && (node.parent === declaration || node.parent.parent === declaration);
    return isHere && !isHidden(node) && !isInternal(member);
  };
  const members = checker.getPropertiesOfType(checker.getDeclaredTypeOfSymbol(symbol)).filter(isListed);
  const statics = checker.getPropertiesOfType(checker.getTypeOfSymbol(symbol)).filter(isListed);
  const isMethod = ({ flags }) => flags & SymbolFlags.Method;
  const nameOf = (member) =>
    `${statics.includes(member) ? 'static ' : ''}${textOf(declarationOf(member).name)}`;
  const all = [...statics, ...members];
  const properties = all
    .filter((member) => !isMethod(member))
    .map((member) => [
      code(nameOf(member)),
      typeCell(typeText(checker.getTypeOfSymbol(member))),
      commentOf(member),
    ]);
  const [constructorComment] = constructors.map(({ declaration: handle }) =>
    commentOf(checker.getSymbolOfDeclaration(handle.resolve())),
  );
  return [
    heritage && fence(`class ${name} ${oneLine(heritage)}`),
    commentOf(symbol),
    callable(`new ${name}`, constructors, constructorComment, problems),
    table(['property', 'type', 'meaning'], properties),
    all
      .filter(isMethod)
      .map((method) => [
        `#### ${name}.${textOf(declarationOf(method).name).replace(/[[\]]/g, '')}`,
        callable(nameOf(method), signaturesOf(method), commentOf(method), problems),
      ]),
  ];
}

function describeConstant({ name, symbol }) {
  const type = typeText(checker.getTypeOfSymbol(symbol));
  // A namespace's type is its file's absolute path, which differs from one clone to the next.
  const isLeftOut = type.length > 3 * lineWidth || type.includes('import(');
  return [fence(isLeftOut ? `const ${name}` : `const ${name}: ${type}`), commentOf(symbol)];
}

function describeType({ name, symbol }, problems) {
  const type = checker.getDeclaredTypeOfSymbol(symbol);
  const family = familyWithOptions(type);
  if (family) return [commentOf(symbol), `See [the options of ${family}](model-options.md#${family}).`];
  const fields = fieldsOf(type);
  if (fields.length > 0) {
    const links = linksOf(fields.map((field) => field.type).join(' '), name);
    return [commentOf(symbol), fieldTable(fields, name.endsWith('Options') ? problems : undefined), links];
  }
  const text = textOf(declarationOf(symbol)).replace(/^export /, '');
  return [fence(text), commentOf(symbol), linksOf(text, name)];
}

const describers = {
  Functions: describeFunction,
  Classes: describeClass,
  Constants: describeConstant,
  Types: describeType,
};

export function apiPage({ name, items }, problems) {
  const groups = kinds
    .map((kind) => ({ kind, members: items.filter((item) => item.kind === kind) }))
    .filter(({ members }) => members.length > 0);
  return blocks(
    `# ${name}`,
    groups.map(
      ({ kind, members }) =>
        `**${kind}:** ${members.map((item) => `[${code(item.name)}](#${item.anchor})`).join(', ')}`,
    ),
    groups.map(({ kind, members }) => [
      `## ${kind}`,
      members.map((item) => [
        `### ${item.name}`,
        describers[kind](item, problems),
        `[Source](../../${fileOf(declarationOf(item.symbol))})`,
      ]),
    ]),
  );
}
