import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { relative, resolve } from 'node:path';
import { type AgentProgram, agentNameOf } from '../../../machines/shared/agents.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import { listOf } from '../../../machines/shared/text.ts';
import { withEntry } from '../../agents/entries.ts';
import { KNOWN_AGENTS, knownAgent } from '../../agents/known.ts';
import type { AgentEntry, Config } from '../../project/config.ts';
import { visible } from '../../project/trust.ts';
import type { LocateOptions } from '../options.ts';

/** Which agent programs a run's teammates may be. */

const SIGN_IN_TIMEOUT_MS = 2 * 60 * 60_000;
const SIGN_IN_TURNS = 50;

export interface AgentChoice extends Pick<LocateOptions, 'cwd'> {
  /** The programs that the user asked for. */
  named: string[];
  /** Those that trusted files only offer. A run can do without them. */
  offered: string[];
  /** The entries of a trusted partitur.json. */
  entries: Config['agents'];
  config: Config;
  root: string;
  isAReview: boolean;
}

export function agentNames(models: unknown[]): string[] {
  return models.flatMap((model) => (typeof model === 'string' ? (agentNameOf(model) ?? []) : []));
}

export function namedAgents(models: unknown[], config: Config): string[] {
  const listed = Object.keys({ ...config.agents, ...config.ownSignIn });
  return [...new Set([...agentNames(models), ...listed])];
}

function own<Value>(record: Record<string, Value> | undefined, name: string): Value | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}

/** The file's path from the home folder. */
function signInFile(name: string, path: string, { cwd = '.' }: AgentChoice) {
  const home = homedir();
  // Some shells leave the tilde of NAME=~/file as it is.
  const file = resolve(cwd, path.startsWith('~/') ? home + path.slice(1) : path);
  const fromHome = relative(home, file);

  if (fromHome.startsWith('../') || !statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new UsageError(
      `--own-sign-in ${name}: ${visible(file)} is not a file under your home folder. Name each file in which the program keeps its sign-in.`,
    );
  }
  return fromHome;
}

/** A program that the run has stored stays as it is, whatever partitur.json has come to say. */
function programNamed(name: string, { agents }: Settings, choice: AgentChoice) {
  const { entries, config, root } = choice;
  const base = own(agents, name) ?? withEntry(knownAgent(name)?.program, own(entries, name));
  const program = withEntry(base, own<AgentEntry>(config.agents, name));
  if (!program) return undefined;

  const { command } = program;
  const signIn = own(config.ownSignIn, name)?.map((path) => signInFile(name, path, choice));
  return {
    ...program,
    command: command.includes('/') ? resolve(root, command) : command,
    ...(signIn && { signIn: [...new Set(signIn)] }),
  };
}

export function withAgents(settings: Settings, choice: AgentChoice): Settings {
  const { named, offered, entries, isAReview } = choice;
  if (isAReview && named.length > 0) {
    throw new UsageError(
      `A reviewer cannot be an agent program, such as agent:${named[0]}. Name a model with --model.`,
    );
  }

  const agents: Record<string, AgentProgram> = { ...settings.agents };
  for (const name of isAReview ? [] : new Set([...named, ...offered])) {
    const program = programNamed(name, settings, choice);
    if (program) agents[name] = program;
    if (program || !(named.includes(name) || own(entries, name))) continue;

    const defined = Object.keys(entries ?? {}).filter((one) => own(entries, one)?.command);
    const names = new Set([...Object.keys(KNOWN_AGENTS), ...defined]);
    throw new UsageError(
      `There is no agent program ${visible(name)}. Name one of: ${listOf([...names])}. Any other needs a "command" under "agents" in partitur.json, and then \`partitur trust\`.`,
    );
  }

  if (Object.keys(agents).length === 0) return settings;
  if (!Object.values(agents).some(({ signIn }) => signIn)) return { ...settings, agents };

  // Nothing counts what such a program spends, so time and prompts are always capped.
  const { timeoutMs, maxTurns = SIGN_IN_TURNS } = settings;
  return { ...settings, agents, timeoutMs: timeoutMs ?? SIGN_IN_TIMEOUT_MS, maxTurns };
}
