import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AgentProgram } from '../../machines/shared/agents.ts';
import type { ErrorCode } from '../../machines/shared/errors.ts';
import { modelId } from '../../machines/shared/model-ids.ts';
import { traitsOf } from '../../machines/shared/prices.ts';
import { listOf } from '../../machines/shared/text.ts';
import { providersFor } from '../model/providers/index.ts';
import { visible } from '../project/trust.ts';
import { encryptedFiles, usedFilters } from '../workspace/git/filters.ts';
import type { Repository } from '../workspace/git/repository.ts';
import { Includes } from '../workspace/includes.ts';
import { canMount } from '../workspace/sandbox/backend.ts';
import { probeSandbox } from '../workspace/sandbox/probe.ts';
import { oldestNodeFor } from './entries.ts';
import { findProgram, nodeVersionOnPath } from './installed.ts';
import { knownAgent } from './known.ts';
import { type Rules, ruleObstacles } from './rule-obstacles.ts';

/** All that keeps an agent program from running, or a guarantee from holding for it. */

export interface Obstacle {
  /** The cause, and the next step. */
  text: string;
  code?: ErrorCode;
}

export interface Circumstances extends Rules {
  repository: Repository;
  hasPool: boolean;
}

interface Case extends Circumstances {
  name: string;
  program: AgentProgram;
}

type Check = (given: Case) => Obstacle | undefined | Promise<Obstacle | undefined>;

const needsTheSandbox: Check = async ({ settings, hasPool }) => {
  if (hasPool) {
    const text = 'It cannot run on a worker pool. Unset PARTITUR_POOL to run on this machine.';
    return { text, code: 'CLUSTER' };
  }
  if (settings.sandbox === 'off') {
    return { text: 'It runs only in the sandbox, which is off. Pass --sandbox auto.' };
  }

  if (!canMount()) {
    const text =
      'It runs only on Linux: on macOS a process of its own could outlive its task. Name a model instead.';
    return { text, code: 'ENVIRONMENT' };
  }

  const probe = await probeSandbox();
  if ('backend' in probe) return undefined;
  return { text: `It runs only in bubblewrap's sandbox. ${probe.problem}`, code: 'ENVIRONMENT' };
};

const isInstalled: Check = async ({ name, program }) => {
  const { command } = program;
  const known = knownAgent(name);

  if (!findProgram(command)) {
    const step =
      command === known?.program.command
        ? `Install it: ${known.install}`
        : 'Install it, or correct its "command".';
    const lack = command.includes('/') ? 'is not an executable file' : 'is not on the PATH';
    return { text: `${visible(command)} ${lack}. ${step}`, code: 'ENVIRONMENT' };
  }

  const oldest = oldestNodeFor(name, program);
  if (!oldest) return undefined;

  const version = await nodeVersionOnPath();
  if (version && version.localeCompare(oldest, 'en', { numeric: true }) >= 0) return undefined;
  return {
    text: `It needs Node ${oldest} or later, and the PATH has ${version ?? 'none'}. Put a newer Node first on the PATH.`,
    code: 'ENVIRONMENT',
  };
};

/** The meter would pause the run at the program's first call. */
const hasAPrice: Check = ({ program: { model, providers, signIn }, settings }) => {
  const { maxTokens, budgetIsSet, teamBudget, taskBudget } = settings;
  const countsDollars = maxTokens === null || budgetIsSet || (teamBudget ?? taskBudget) !== null;
  if (!model || signIn || !countsDollars) return undefined;

  const ids = providers.map((one) => (one === 'anthropic' ? modelId(model) : `${one}:${model}`));
  if (ids.some((id) => traitsOf(id, settings).price)) return undefined;
  return {
    text: `Its model ${ids.map(visible).join(' or ')} has no known price. Check the name, put a price under "prices" in partitur.json, or cap the run with --max-tokens alone.`,
  };
};

const hasItsSignIn: Check = ({ name, program: { signIn = [] } }) => {
  const lost = signIn
    .map((path) => join(homedir(), path))
    .filter((file) => !statSync(file, { throwIfNoEntry: false })?.isFile());
  if (lost.length === 0) return undefined;

  return {
    text: `Its sign-in lacks ${listOf(lost.map(visible))}. Sign in with the program itself, and name its files with --own-sign-in ${name}=PATH.`,
    code: 'FILE_ACCESS',
  };
};

const needsNoMask: Check = async ({ program, settings: { env = [] }, repository }) => {
  if (!program.signIn) return undefined;

  const included = new Includes(repository, () => ({})).paths;
  const encrypted = encryptedFiles(await usedFilters(repository));
  const holders = [
    ...(env.length > 0 ? [`${listOf(env, 5)} (--env)`] : []),
    ...(included.length > 0 ? [`${listOf(included.map(visible), 5)} (.worktreeinclude)`] : []),
    ...(encrypted.length > 0 ? [`${listOf(encrypted.map(visible), 5)} (encrypted in git)`] : []),
  ];
  if (holders.length === 0) return undefined;

  return {
    text: `With its own sign-in, nothing could mask the values of ${holders.join(' and ')} on their way to its model. Go without those, or use an API key in place of --own-sign-in.`,
  };
};

const needsNoCount: Check = ({ program, settings: { taskBudget, teamBudget } }) => {
  if (!program.signIn || (taskBudget ?? teamBudget) === null) return undefined;

  const flag = taskBudget === null ? '--team-budget' : '--task-budget';
  return {
    text: `With its own sign-in its dollars are not counted, so ${flag} could not hold. Cap it with --task-timeout or --max-turns instead, or use an API key.`,
  };
};

const CHECKS = [needsTheSandbox, isInstalled, hasAPrice, hasItsSignIn, needsNoMask, needsNoCount];

export async function obstaclesTo(
  name: string,
  program: AgentProgram,
  circumstances: Circumstances,
): Promise<Obstacle[]> {
  const given = { ...circumstances, name, program };
  const found = await Promise.all(CHECKS.map((check) => check(given)));
  return [...found.flatMap((obstacle) => obstacle ?? []), ...ruleObstacles(name, program, given)];
}

/** One provider's key is enough. A program's own client or model is of no use to the meter. */
export function lackOfKey(program: AgentProgram, env: NodeJS.ProcessEnv): Obstacle | undefined {
  const all = providersFor({ env });
  const providers = program.providers.map((name) => all[name]);
  if (program.signIn || providers.some((provider) => provider.hasCredentials())) return undefined;

  const variables = providers.map(({ keyVariable }) => keyVariable).join(' or ');
  return { text: `No API key was found for it: set ${variables}.`, code: 'NO_API_KEY' };
}
