import { createProgram } from '../../src/cli/program.ts';
import { SETTING_GROUPS } from '../../src/project/config.ts';
import { blocks, code, described, table } from './markdown.js';

const isSetting = ({ helpGroupHeading = '' }) => helpGroupHeading.slice(0, -1) in SETTING_GROUPS;

function row(command, term, { description, argChoices, defaultValue }) {
  const parts = [
    described(`partitur ${command.name()} ${term}`, description),
    argChoices && `One of ${argChoices.map(code).join(', ')}.`,
    defaultValue !== undefined && `Default: ${defaultValue}.`,
  ];
  return [code(term), parts.filter(Boolean).join(' ')];
}

/** The settings have a page of their own, so a command only says which of them it takes. */
function settingsLine(taken, all) {
  if (taken.length === 0) return '';

  const flags = (options) => options.map(({ long }) => code(long)).join(', ');
  const others = all.filter(({ long }) => !taken.some((option) => option.long === long));
  if (others.length > taken.length)
    return `It takes these [settings](settings.md): ${flags(taken)}.`;
  return `It takes every [setting](settings.md) as a flag${others.length > 0 ? `, except ${flags(others)}` : ''}.`;
}

function section(command, allSettings) {
  const options = command.options.filter(({ hidden }) => !hidden);
  const rows = [
    ...command.registeredArguments.map((argument) => row(command, argument.name(), argument)),
    ...options.filter((one) => !isSetting(one)).map((one) => row(command, one.flags, one)),
  ];
  const usage = `partitur ${command.name()} ${command.usage()}`.replace(' [options]', '');

  return [
    `### ${command.name()}`,
    `${code(usage)}: ${described(usage, command.description())}`,
    rows.length > 0 && table(['Argument or flag', 'Meaning'], rows),
    settingsLine(options.filter(isSetting), allSettings),
  ];
}

export function commandsReference() {
  const { commands } = createProgram();
  const allSettings = commands.find((one) => one.name() === 'run').options.filter(isSetting);
  const groups = [...new Set(commands.map((command) => command.helpGroup()))].map((heading) => ({
    title: heading.slice(0, -1),
    members: commands.filter((command) => command.helpGroup() === heading),
  }));
  const link = (command) => `[${code(command.name())}](#${command.name()})`;

  return blocks(
    table(
      ['For', 'Commands'],
      groups.map(({ title, members }) => [title, members.map(link).join(', ')]),
    ),
    groups.map(({ title, members }) => [
      `## ${title}`,
      members.map((command) => section(command, allSettings)),
    ]),
  );
}
