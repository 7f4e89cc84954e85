// The page of commands and flags, from the program's own help.
import { program } from '../../../apps/cli/dist/program.js';
import { blocks, code, codeList, fence, prose, table } from './markdown.mjs';

const nameOf = (command) => (command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name());

const leavesOf = (command) => (command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command]);

const sentence = (text) => `${text[0].toUpperCase()}${prose(text.slice(1))}.`;

function flagRow(option, command, problems) {
  if (!option.description) problems.add(`${nameOf(command)} ${option.long} has no help text.`);
  const [, help, stated] = /^(.*?)(?: \(default: (.*)\))?$/s.exec(option.description);
  const hasDefault = option.defaultValue !== undefined;
  const fallback = stated ?? (hasDefault ? String(option.defaultValue) : option.mandatory && 'required');
  const choices = option.argChoices ? ` (${codeList(option.argChoices)})` : '';
  return [code(option.flags), fallback, prose(help) + choices];
}

function describeCommand(command, problems) {
  const help = command.createHelp();
  const flags = command.options.filter(({ hidden }) => !hidden);
  const headingOf = ({ helpGroupHeading }) => helpGroupHeading ?? 'Options:';
  const headings = new Set(['Options:', ...flags.map(headingOf)]);
  return [
    `## ${nameOf(command)}`,
    sentence(command.description()),
    fence(help.commandUsage(command), 'text'),
    table(
      ['argument', 'meaning'],
      command.registeredArguments.map((argument) => [code(argument.name()), prose(argument.description)]),
    ),
    [...headings].map((heading) => {
      const group = flags.filter((option) => headingOf(option) === heading);
      const rows = group.map((option) => flagRow(option, command, problems));
      return rows.length > 0 && [heading, table(['flag', 'default', 'meaning'], rows)];
    }),
  ];
}

export function commandsPage(problems) {
  const commands = leavesOf(program);
  const link = (name) => `[${code(name)}](#${name.replaceAll(' ', '-')})`;
  return blocks(
    '# Commands',
    'Each command prints the same with `--help`.',
    table(
      ['command', 'purpose'],
      commands.map((command) => [link(nameOf(command)), prose(command.description())]),
    ),
    commands.map((command) => describeCommand(command, problems)),
  );
}
