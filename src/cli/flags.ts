import { type Command, InvalidArgumentError, Option } from 'commander';
import { aboutSetting, type ConfigInput, checkFlag } from '../index.ts';

export type RunFlags = ConfigInput & {
  json?: boolean;
  trust?: boolean;
  includeUnsaved?: boolean;
};

export const WHICH_RUN = "A run's id, or the start of one. By default, the latest.";

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

function dollars(text: string): number {
  if (!/^\$?\d*\.?\d+$/.test(text)) throw new InvalidArgumentError('Give dollars, such as 12.50.');
  return Number(text.replace('$', ''));
}

export function collect(rule: string, rules: string[] = []): string[] {
  return [...rules, rule];
}

export function collectPort(text: string, ports: number[] = []): number[] {
  return [...ports, wholeNumber(text)];
}

/** Takes `a,b` too, and `agent:a` as `--model` does. */
function collectAgents(names: string, agents: ConfigInput['agents'] = {}) {
  const entries = names.split(',').map((name) => [agentName(name), {}]);
  return { ...agents, ...Object.fromEntries(entries) };
}

function collectSignIn(text: string, files: ConfigInput['ownSignIn'] = {}) {
  const [, written, path] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (!written || !path) throw new InvalidArgumentError('Give NAME=PATH: a program, and its file.');

  const name = agentName(written);
  const earlier = Object.hasOwn(files, name) ? (files[name] ?? []) : [];
  return { ...files, [name]: [...earlier, path] };
}

function agentName(written: string): string {
  const name = /^(?:agent:)?([a-z][\w-]*)$/.exec(written.trim().toLowerCase())?.[1];
  if (!name) throw new InvalidArgumentError("Give an agent program's name, such as codex.");
  return name;
}

type Parser = (text: string, previous: never) => unknown;

/** How each setting is written as a flag. Its description, default and choices are the schema's. */
const SETTING_FLAGS = {
  team: ['<n>', wholeNumber],
  model: ['<id>'],
  leadModel: ['<id>'],
  effort: ['<level>'],
  leadEffort: ['<level>'],
  compactAt: ['<tokens>', wholeNumber],
  agents: ['<names>', collectAgents],
  ownSignIn: ['<name=path>', collectSignIn],
  protocol: ['<file>'],

  check: ['<command>'],
  noCheck: [],
  setup: ['<command>'],
  noSetup: [],
  checkTimeout: ['<duration>'],
  protect: ['<glob>', collect],
  mayChange: ['<glob>', collect],
  review: [],

  allow: ['<rule>', collect],
  deny: ['<rule>', collect],
  sandbox: ['<mode>'],
  env: ['<name>', collect],
  forward: ['<port>', collectPort],
  onAsk: ['<mode>'],
  planReviewer: ['<who>'],
  notify: ['<command>'],

  budget: ['<usd>', dollars],
  teamBudget: ['<usd>', dollars],
  maxTokens: ['<n>', wholeNumber],
  maxTasks: ['<n>', wholeNumber],
  timeout: ['<duration>'],
  concurrency: ['<n>', wholeNumber],
  maxCommands: ['<n>', wholeNumber],
  taskTries: ['<n>', wholeNumber],
  taskBudget: ['<usd>', dollars],
  taskTimeout: ['<duration>'],
  maxTurns: ['<n>', wholeNumber],
  grace: ['<duration>'],
  maxWait: ['<duration>'],
  idleTimeout: ['<duration>'],
} satisfies Record<Setting, [value?: string, parse?: Parser]>;

type Setting = Exclude<keyof ConfigInput, '$schema' | 'prices'>;

const REPEATABLE: Parser[] = [collect, collectPort, collectAgents, collectSignIn];

export const SETTINGS = Object.keys(SETTING_FLAGS) as Setting[];

function settingOption(name: Setting): Option {
  const [value, parse]: [string?, Parser?] = SETTING_FLAGS[name];
  const { group, description, byDefault, choices } = aboutSetting(name);

  const flag = `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
  const help = [
    description,
    byDefault !== undefined && `Default: ${byDefault}.`,
    parse && REPEATABLE.includes(parse) && 'Repeatable.',
  ];
  const option = new Option(value ? `${flag} ${value}` : flag, help.filter(Boolean).join(' '));

  if (choices) option.choices(choices);
  if (parse) option.argParser(parse as (text: string, previous: unknown) => unknown);
  // Commander would store `--no-check` as `check: false`. The setting has a name of its own.
  if (option.negate) option.conflicts(option.attributeName()).negate = false;
  return option.helpGroup(`${group}:`);
}

/** The library would name a wrong value by its setting, which nobody has typed. */
export function withCheckedValues(command: Command): Command {
  return command.hook('preAction', () => {
    for (const option of command.options) {
      const value = command.getOptionValue(option.attributeName());
      if (value === undefined || typeof value === 'boolean') continue;

      checkFlag(option.long ?? option.flags, option.attributeName(), value);
    }
  });
}

/** The flags that set a run's settings. They have the names of `partitur.json`. */
export function withSettingFlags(command: Command, names = SETTINGS): Command {
  for (const name of names) command.addOption(settingOption(name));
  return withCheckedValues(command);
}

export function withProtocolFlag(command: Command): Command {
  return command.addOption(settingOption('protocol').helpGroup('Options:'));
}

/** The settings, and what can only be chosen when a run starts. */
export function withStartFlags(command: Command): Command {
  return withBaseFlags(withSettingFlags(command));
}

export function withBaseFlags(command: Command): Command {
  return command
    .option('--trust', "Trust the repository's commands and permissions for this run.")
    .option('--include-unsaved', 'Start from your files as they are now, not from HEAD.');
}

export function withJsonFlag(command: Command): Command {
  return command.option('--json', 'Print events as JSON Lines, and nothing else.');
}
