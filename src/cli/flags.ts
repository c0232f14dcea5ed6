import { type Command, InvalidArgumentError, Option } from 'commander';
import { type ConfigInput, checkFlag, EFFORTS } from '../index.ts';

export type RunFlags = ConfigInput & {
  json?: boolean;
  trust?: boolean;
  standby?: boolean;
  includeUnsaved?: boolean;
};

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

/** The flags that say who the teammates may be. */
export function withTeammateFlags(command: Command): Command {
  return command
    .option('--model <id>', "the teammates' model, or agent:NAME (default: claude-sonnet-5-6)")
    .option(
      '--agents <names>',
      'agent programs that the Lead may make teammates, such as claude,codex',
      collectAgents,
    )
    .option(
      '--own-sign-in <name=path>',
      'give a program a file of its own sign-in; its dollars are not counted; repeatable',
      collectSignIn,
    );
}

/** Commander would store `--no-check` as `check: false`. The setting has a name of its own. */
function without(name: 'check' | 'setup', description: string): Option {
  const option = new Option(`--no-${name}`, description).conflicts(name);
  option.negate = false;
  return option;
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

/** The flags, beside `--check`, that decide what set-up and the check are and can reach. */
export function withCommandFlags(command: Command): Command {
  return withCheckedValues(command)
    .option('--setup <command>', 'the command that prepares a worktree (default: detected)')
    .addOption(without('setup', 'go without the detected set-up'))
    .option(
      '--env <name>',
      'pass this variable to commands, set-up and checks; repeatable',
      collect,
    )
    .option(
      '--forward <port>',
      'let the sandbox reach this port of your loopback; repeatable',
      collectPort,
    )
    .option(
      '--allow <rule>',
      'allow without asking, such as "Bash(npm test *)" or "Domain(example.com)"; repeatable',
      collect,
    )
    .option('--deny <rule>', 'refuse, whatever else allows it; repeatable', collect)
    .addOption(
      new Option('--sandbox <mode>', 'contain commands (default: auto)').choices(['auto', 'off']),
    );
}

export function withProtocolFlag(command: Command): Command {
  return command.option(
    '--protocol <file>',
    'a module whose default export replaces the built-in charts',
  );
}

/** The flags that set a run's settings. They have the names of `partitur.json`. */
export function withSettingFlags(command: Command): Command {
  command
    .option('--team <n>', 'approve up to this many teammates in advance', wholeNumber)
    .option('--check <command>', 'the command that every merged tree must pass (default: detected)')
    .addOption(without('check', 'go without the detected check'))
    .option(
      '--check-timeout <duration>',
      "how long a check may take (default: 10 times the base's, at least 5m)",
    )
    .option('--protect <glob>', 'more files that count as your tests; repeatable', collect)
    .option('--may-change <glob>', 'protected files that any task may change; repeatable', collect)
    .option('--review', 'have a reviewer read the result before the run finishes');

  withProtocolFlag(withCommandFlags(command))
    .option('--budget <usd>', 'the cap on spend, resumes included (default: 20)', dollars)
    .option('--team-budget <usd>', 'the cap on the spend of each approved team', dollars)
    .option('--max-tokens <n>', 'the cap on tokens', wholeNumber)
    .option('--max-tasks <n>', 'the cap on tasks (default: 20000)', wholeNumber)
    .option('--timeout <duration>', 'the cap on running time, such as 90m')
    .option('--concurrency <n>', 'model calls in flight (default: 8)', wholeNumber)
    .option('--max-commands <n>', 'commands running at once (default: 4)', wholeNumber)
    .option('--task-tries <n>', 'rejected submissions that fail a task (default: 3)', wholeNumber)
    .option('--task-budget <usd>', 'the spend after which a task fails', dollars)
    .option('--task-timeout <duration>', 'how long one try at a task may take');

  return withTeammateFlags(command)
    .option(
      '--max-turns <n>',
      'the prompts of a teammate with its own sign-in (default: 50)',
      wholeNumber,
    )
    .option('--lead-model <id>', "the Lead's model (default: claude-opus-5-6)")
    .addOption(new Option('--effort <level>', 'how hard teammates think').choices(EFFORTS))
    .addOption(new Option('--lead-effort <level>', 'how hard the Lead thinks').choices(EFFORTS))
    .option(
      '--compact-at <tokens>',
      'compact a conversation at this size (default: by its cost)',
      wholeNumber,
    )
    .addOption(
      new Option('--on-ask <mode>', 'a request that no rule settles (default: deny)').choices([
        'deny',
        'wait',
      ]),
    )
    .addOption(
      new Option('--plan-reviewer <who>', 'who reviews plans (default: lead)').choices([
        'lead',
        'user',
      ]),
    )
    .option(
      '--notify <command>',
      'run this when the run needs a person or ends; it reads the event',
    )
    .option('--grace <duration>', 'how long a shutdown may stay pending (default: 60s)')
    .option('--max-wait <duration>', 'how long to wait out a failing API (default: 10m)')
    .option('--idle-timeout <duration>', 'how long a model call may be silent (default: 5m)');
}

/** The settings, and what can only be chosen when a run starts. */
export function withStartFlags(command: Command): Command {
  return withBaseFlags(withSettingFlags(command));
}

export function withBaseFlags(command: Command): Command {
  return command
    .option('--trust', "trust the repository's commands and permissions for this run")
    .option('--include-unsaved', 'start from your files as they are now, not from HEAD');
}

export function withJsonFlag(command: Command): Command {
  return command.option('--json', 'print events as JSON Lines, and nothing else');
}
