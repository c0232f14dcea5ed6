import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../../machines/shared/errors.ts';
import { namedModels } from '../../../machines/shared/prices.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { clusterSettings } from '../../cluster/settings.ts';
import { Transcript } from '../../model/transcript.ts';
import { chooseBeginning } from '../../run/beginning.ts';
import type { StartOptions } from '../../run/options.ts';
import { describeCommands } from '../../run/settings/default-commands.ts';
import { assertModelIsReachable, builtInModel } from '../../run/settings/model-access.ts';
import { assertRoom, assertWritable } from '../../run/settings/preflight.ts';
import { type Resolved, resolveAt, resolveSettings } from '../../run/settings/resolve.ts';
import { DEFAULT_SETTINGS, overlay } from '../../run/settings/settings.ts';
import { inspectTrust } from '../../run/settings/trust.ts';
import { makePrivateDirectory } from '../../store/disk.ts';
import { stateHome } from '../../store/home.ts';
import { acquireLock } from '../../store/lock.ts';
import { freeBytes } from '../../workspace/disk-space.ts';
import {
  assertRecentGit,
  findRepository,
  type Repository,
} from '../../workspace/git/repository.ts';
import { spawnGit } from '../../workspace/git/run.ts';
import { probeSandbox } from '../../workspace/sandbox/probe.ts';
import { surveyAgentFiles } from './agent-files.ts';
import { diagnoseAgents } from './diagnose-agents.ts';
import type { Diagnosis } from './diagnosis.ts';
import { tryCommands } from './try-commands.ts';

export type { Diagnosis };

export interface DoctorOptions
  extends Pick<StartOptions, 'cwd' | 'env' | 'client' | 'config' | 'trust' | 'includeUnsaved'> {
  /** Also runs the set-up and the check as a run would. It needs no key, and calls no model. */
  check?: boolean;
  /** Hears the commands that are about to run, which may take a while. */
  onCheck?: (commands: string[]) => void;
  signal?: AbortSignal;
  /** Also makes one small, real call to each model. It costs a few tokens. */
  probe?: boolean;
}

/** A check says what it found, warns, or throws. */
type Result = string | { warning: string };

const GIB = 2 ** 30;
const PROBE_TIMEOUT_MS = 60_000;

async function diagnose(name: string, check: () => Result | Promise<Result>): Promise<Diagnosis> {
  try {
    const result = await check();
    return typeof result === 'string'
      ? { name, verdict: 'ok', detail: result }
      : { name, verdict: 'warning', detail: result.warning };
  } catch (error) {
    return { name, verdict: 'failure', detail: messageOf(error) };
  }
}

function checkNode(): Result {
  const oldest = manifest.engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(oldest, 'en', { numeric: true }) >= 0) {
    return process.versions.node;
  }

  throw new UsageError(`${process.versions.node} is too old. Install Node ${oldest} or later.`, {
    code: 'ENVIRONMENT',
  });
}

async function checkGit(repository: Repository): Promise<Result> {
  assertWritable(repository);
  await assertRecentGit(repository);

  const { stdout } = await spawnGit(repository.root, ['version']);
  return `${stdout.trim().replace('git version ', '')}, in ${repository.root}`;
}

async function inScratch(home: string, work: (directory: string) => Promise<Result>) {
  makePrivateDirectory(home);
  const scratch = mkdtempSync(join(home, 'doctor-'));
  return work(scratch).finally(() => rmSync(scratch, { recursive: true, force: true }));
}

function checkLocks(home: string): Promise<Result> {
  return inScratch(home, async (directory) => {
    (await acquireLock(directory))();
    return `${home}; locks work`;
  });
}

function checkDisk(home: string, repository: Repository): Result {
  assertRoom(home, repository);

  const free = freeBytes(home);
  const text = `${(free / GIB).toFixed(1)} GiB free for worktrees`;
  return free < 2 * GIB
    ? { warning: `${text}. Each teammate installs its own dependencies.` }
    : text;
}

async function checkSandbox(): Promise<Result> {
  const probe = await probeSandbox();
  if ('backend' in probe) return `${probe.backend.name} works`;

  return {
    warning: `${probe.problem}\nWithout a sandbox, each command needs a rule or your permission.`,
  };
}

async function checkProject(repository: Repository, { env }: DoctorOptions): Promise<Result> {
  const { project, lines, warnings } = await surveyAgentFiles(repository, env);
  const { instructions, roles, config, mcpServers } = project;
  overlay(DEFAULT_SETTINGS, config);

  const counts = `roles: ${roles.length}, settings: ${Object.keys(config).length}, MCP servers: ${Object.keys(mcpServers).length}`;
  const found = `${instructions ? 'instructions found' : 'no AGENTS.md or CLAUDE.md'}; ${counts}`;
  const text = [found, ...lines, ...warnings].join('\n');
  return warnings.length > 0 ? { warning: text } : text;
}

async function checkTrust(options: DoctorOptions): Promise<Result> {
  const { trusted, parts } = await inspectTrust(options);
  if (trusted) return parts.length > 0 ? 'trusted' : 'nothing here needs it';

  return { warning: `Runs go without these until \`partitur trust\`:\n${parts.join('\n')}` };
}

function checkCommands({ settings, detection }: Resolved): Result {
  const { setup, check, detected } = settings;
  const text = [
    ...(setup && !detected?.setup ? [`Set-up: ${setup.command}`] : []),
    ...(check && !detected?.check ? [`Check: ${check}`] : []),
    ...describeCommands(settings, detection),
  ].join('\n');

  return check ? text : { warning: text };
}

/** Resolves the settings as a start does, so it also finds what a start would refuse. */
async function diagnoseCommands(
  repository: Repository,
  home: string,
  options: DoctorOptions,
): Promise<Diagnosis[]> {
  const { env = process.env, signal = new AbortController().signal } = options;

  try {
    const beginning = await chooseBeginning(repository, options);
    const resolved = await resolveAt({ repository, home }, beginning.base, options);
    const { settings } = resolved;
    const found = await diagnose('commands', () => checkCommands(resolved));

    const commands = [settings.setup?.command ?? [], settings.check ?? []].flat();
    if (!options.check || commands.length === 0) return [found];

    options.onCheck?.(commands);
    const tried = await diagnose('check', async () => {
      await tryCommands({ repository, home, beginning, settings, env, signal });
      return `${settings.check ? 'passes' : 'the set-up works'} on ${beginning.base.slice(0, 8)}`;
    });
    return [found, tried];
  } catch (error) {
    return [{ name: 'start', verdict: 'failure', detail: messageOf(error) }];
  }
}

async function probeModel(options: DoctorOptions, settings: Settings, id: string): Promise<Result> {
  const conversation = new Transcript({ system: 'Answer in one word.', tools: [] });
  conversation.add({ kind: 'text', text: 'Say OK.' });

  const model = builtInModel(options, settings);
  const response = await model
    .call({ model: id, maxTokens: 16, conversation }, AbortSignal.timeout(PROBE_TIMEOUT_MS))
    .finally(() => model.close());

  // A reply that runs into so low a limit is still a reply.
  if ('fault' in response && response.fault.kind !== 'truncated') {
    throw new UsageError(`${id}: ${response.fault.message}`, { code: 'MODEL_UNAVAILABLE' });
  }
  return `${id} answers`;
}

/** Outside a repository, or in one whose files are at fault, those of the options alone. */
async function settingsAt({ cwd = process.cwd(), env = process.env, ...rest }: DoctorOptions) {
  try {
    const repository = await findRepository(cwd);
    const home = stateHome(env, repository.root);
    return await resolveSettings({ repository, home }, repository.head, { ...rest, cwd, env });
  } catch {
    const { model, leadModel } = rest.config ?? {};
    return { settings: overlay(DEFAULT_SETTINGS, { model, leadModel }), namedAgents: [] };
  }
}

async function probeModels(options: DoctorOptions, settings: Settings): Promise<Diagnosis[]> {
  const ids = namedModels(settings);
  return Promise.all(ids.map((id) => diagnose('model', () => probeModel(options, settings, id))));
}

async function diagnoseCluster(repository: Repository, env: NodeJS.ProcessEnv) {
  try {
    const settings = clusterSettings(env);
    if (!settings) return [];

    const { clusterProbes } = await import('../../cluster/probes.ts');
    const probes = Object.entries(clusterProbes(repository, settings));
    return await Promise.all(probes.map(([name, probe]) => diagnose(name, probe)));
  } catch (error) {
    return { name: 'cluster', verdict: 'failure', detail: messageOf(error) } as const;
  }
}

/** Checks all that a run needs. Unless asked to probe or to check, it reaches only a cluster's servers. */
export async function doctor(options: DoctorOptions = {}): Promise<Diagnosis[]> {
  const { cwd = process.cwd(), env = process.env, probe } = options;

  const node = await diagnose('node', checkNode);
  const chosen = await settingsAt(options);
  const { settings } = chosen;
  const key = await diagnose('key', () => {
    try {
      assertModelIsReachable(options, { ...settings, agents: {} });
    } catch (error) {
      if (options.check && !probe) return { warning: messageOf(error) };
      throw error;
    }
    return probe ? 'present' : 'present, and not tried: --probe does that';
  });
  const git = await diagnose('git', async () => checkGit(await findRepository(cwd)));

  const repository = await findRepository(cwd).catch(() => undefined);
  if (!repository) return [node, git, key];

  const home = () => stateHome(env, repository.root);
  const state = await diagnose('state', () => checkLocks(home()));
  const project = await diagnose('project', () => checkProject(repository, options));

  const agents = await diagnoseAgents(chosen, repository, {
    env,
    needsKeys: !options.check || !!probe,
  });
  const team = agents.find(({ verdict }) => verdict === 'failure') ?? project;

  // What rests on a failed check would only fail again for the same cause.
  const after = (needed: Diagnosis, more: () => Promise<Diagnosis | Diagnosis[]>) =>
    needed.verdict === 'failure' ? [] : more();
  const rest = await Promise.all([
    after(state, () => diagnose('disk', () => checkDisk(home(), repository))),
    diagnose('sandbox', checkSandbox),
    project,
    after(project, async () => after(state, () => diagnose('trust', () => checkTrust(options)))),
    agents,
    after(team, async () =>
      after(git, async () => after(state, () => diagnoseCommands(repository, home(), options))),
    ),
    probe ? after(project, async () => after(key, () => probeModels(options, settings))) : [],
    diagnoseCluster(repository, env),
  ]);
  return [node, git, key, state, ...rest.flat()];
}
