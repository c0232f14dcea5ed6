import { UNPRICED_TOKEN_CAP } from '../../../machines/limiter/facts.ts';
import { DEFAULT_LEAD_MODEL, DEFAULT_MODEL } from '../../../machines/shared/prices.ts';
import type { Commands, Settings } from '../../../machines/shared/settings.ts';
import { CLAUDE_MODELS } from '../../catalogue.ts';
import { parseRule } from '../../policy/rule.ts';
import { type Config, type ConfigInput, configSchema } from '../../project/config.ts';
import { parseDuration } from '../../project/duration.ts';
import type { Project } from '../../project/project.ts';
import { checked } from '../../project/reading.ts';
import { withoutSensitiveParts } from '../../project/trust.ts';
import type { Grants } from '../../workspace/workspace.ts';

const MINUTE_MS = 60_000;

export const DEFAULT_SETTINGS: Settings = {
  lead: 'model',
  ending: 'automatic',
  team: 0,
  check: null,
  setup: null,

  budget: 20,
  teamBudget: null,
  maxTokens: null,
  maxTasks: 20_000,
  timeoutMs: null,
  concurrency: 8,
  maxCommands: 4,

  taskTries: 3,
  taskBudget: null,
  taskTimeoutMs: null,

  model: DEFAULT_MODEL,
  leadModel: DEFAULT_LEAD_MODEL,
  prices: {},
  catalogue: CLAUDE_MODELS,
  maxWaitMs: 10 * MINUTE_MS,
  idleTimeoutMs: 5 * MINUTE_MS,

  allow: [],
  deny: [],
  sandbox: 'auto',
  onAsk: 'deny',
  planReviewer: 'lead',
  graceMs: MINUTE_MS,
};

/** The settings that a program or the command line passed. */
export function configOf({ config = {} }: { config?: ConfigInput }): Config {
  return checked('the settings', configSchema, config);
}

function milliseconds<Otherwise>(duration: string | undefined, otherwise: Otherwise) {
  return duration === undefined ? otherwise : parseDuration(duration);
}

function union<Item>(first: Item[] = [], second: Item[] = []): Item[] {
  return [...new Set([...first, ...second])];
}

function commandsOf(base: Settings, { setup, check, noSetup, noCheck }: Config): Commands {
  const [keepsSetup, keepsCheck] = [!setup && !noSetup, !check && !noCheck];

  return {
    setup: keepsSetup ? base.setup : setup ? { command: setup, network: true } : null,
    check: keepsCheck ? base.check : (check ?? null),
    without: [
      ...(base.without ?? []),
      ...(noSetup ? ['setup' as const] : []),
      ...(noCheck ? ['check' as const] : []),
    ],
    detected: {
      setup: keepsSetup ? base.detected?.setup : undefined,
      check: keepsCheck ? base.detected?.check : undefined,
    },
  };
}

/**
 * Lays one source of settings over another. Lists and prices add up; all else is replaced.
 * Agent programs are left to `withAgents`, since a name may be defined in any source.
 */
export function overlay(base: Settings, config: Config): Settings {
  const {
    $schema: _schema,
    protocol: _protocol,
    agents: _agents,
    ownSignIn: _signIn,
    ...own
  } = config;
  const { setup: _setup, check: _check, noSetup: _noSetup, noCheck: _noCheck, ...values } = own;
  const { timeout, taskTimeout, checkTimeout, grace, maxWait, idleTimeout, ...untimed } = values;
  const { allow, deny, env, forward, protect, mayChange, prices, ...plain } = untimed;
  for (const rule of union(allow, deny)) parseRule(rule);

  return {
    ...base,
    ...Object.fromEntries(Object.entries(plain).filter(([, value]) => value !== undefined)),
    ...commandsOf(base, config),
    ...(config.budget !== undefined && { budgetIsSet: true }),
    env: union(base.env, env),
    forward: union(base.forward, forward),
    protect: union(base.protect, protect),
    mayChange: union(base.mayChange, mayChange),
    checkTimeoutMs: milliseconds(checkTimeout, base.checkTimeoutMs),
    timeoutMs: milliseconds(timeout, base.timeoutMs),
    taskTimeoutMs: milliseconds(taskTimeout, base.taskTimeoutMs),
    graceMs: milliseconds(grace, base.graceMs),
    maxWaitMs: milliseconds(maxWait, base.maxWaitMs),
    idleTimeoutMs: milliseconds(idleTimeout, base.idleTimeoutMs),
    allow: union(base.allow, allow),
    deny: union(base.deny, deny),
    prices: { ...base.prices, ...prices },
  };
}

/** Caps that are tighter than the defaults widen nothing, so they need no trust. */
function tighterCaps({ budget, maxTasks, maxTokens, timeout }: Config): Config {
  const atMost = (cap: number | undefined, limit: number) => cap && Math.min(cap, limit);

  return {
    budget: atMost(budget, DEFAULT_SETTINGS.budget),
    maxTasks: atMost(maxTasks, DEFAULT_SETTINGS.maxTasks),
    maxTokens: atMost(maxTokens, UNPRICED_TOKEN_CAP),
    timeout,
  };
}

/** What a run may use of a project that the user has not trusted. */
export function untrustedPartOf(project: Project, mayName?: (model: string) => boolean): Project {
  const harmless = withoutSensitiveParts(project, mayName);
  return { ...harmless, config: { ...harmless.config, ...tighterCaps(project.config) } };
}

export function grantsOf({
  env = [],
  forward = [],
  allow,
  setupAllow = [],
  deny,
}: Settings): Grants {
  return { env, forward, allow, setupAllow, deny };
}
