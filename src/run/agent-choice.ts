import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { relative, resolve } from 'node:path';
import { type AgentProgram, agentNameOf } from '../../machines/shared/agents.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import { listOf } from '../../machines/shared/text.ts';
import { KNOWN_AGENTS } from '../agents/known.ts';
import { knownAgent, withEntry } from '../agents/programs.ts';
import type { Config } from '../project/config.ts';
import type { Project } from '../project/project.ts';
import { visible } from '../project/trust.ts';
import type { Location } from './location.ts';
import type { StartOptions } from './options.ts';

/** Which agent programs a run's teammates may be. */

const SIGN_IN_TIMEOUT_MS = 2 * 60 * 60_000;
const SIGN_IN_TURNS = 50;

type Options = Omit<StartOptions, 'config'> & { config: Config };

function agentNames(models: unknown[]): string[] {
  return models.flatMap((model) => (typeof model === 'string' && agentNameOf(model)) || []);
}

function own<Value>(record: Record<string, Value> | undefined, name: string): Value | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}

/** The file's path from the home folder. */
function signInFile(name: string, path: string, { cwd = '.', env = process.env }: Options) {
  const home = env.HOME || homedir();
  const file = resolve(
    cwd,
    path.replace(/^~(?=\/)/, () => home),
  );
  const fromHome = relative(home, file);

  if (fromHome.startsWith('../') || !statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new UsageError(
      `--own-sign-in ${name}: ${visible(file)} is not a file under your home folder. Name each file in which the program keeps its sign-in.`,
    );
  }
  return fromHome;
}

export async function withChosenAgents(
  settings: Settings,
  project: Pick<Project, 'config' | 'roles'>,
  { repository }: Pick<Location, 'repository'>,
  options: Options,
): Promise<Settings> {
  const { config } = options;
  const teammates = Array.isArray(options.teammates) ? options.teammates : [];
  const named = [
    ...agentNames([settings.model, ...teammates.map((teammate) => teammate?.model)]),
    ...Object.keys({ ...config.agents, ...config.ownSignIn }),
  ];
  const offered = [
    ...Object.keys(project.config.agents ?? {}),
    ...agentNames(project.roles.map(({ model }) => model)),
  ];

  const agents: Record<string, AgentProgram> = { ...settings.agents };
  for (const name of new Set([...named, ...offered])) {
    const entries = [project.config, config].flatMap((source) => own(source.agents, name) ?? []);
    const program = entries.reduce(withEntry, own(agents, name) ?? knownAgent(name)?.program);
    if (!program && named.includes(name)) {
      throw new UsageError(
        `There is no agent program ${visible(name)}. Name one of ${listOf(Object.keys(KNOWN_AGENTS))}, or give its "command" under "agents" in partitur.json, which needs \`partitur trust\`.`,
      );
    }
    if (!program) continue;

    const { command } = program;
    const signIn = own(config.ownSignIn, name)?.map((path) => signInFile(name, path, options));
    agents[name] = {
      ...program,
      command: command.includes('/') ? resolve(repository.root, command) : command,
      ...(signIn && { signIn }),
    };
  }

  if (Object.keys(agents).length === 0) return settings;
  if (!Object.values(agents).some(({ signIn }) => signIn)) return { ...settings, agents };
  const { timeoutMs, maxTurns = SIGN_IN_TURNS } = settings;
  return { ...settings, agents, timeoutMs: timeoutMs ?? SIGN_IN_TIMEOUT_MS, maxTurns };
}
