import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../machines/vocabulary/settings.ts';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf, UsageError } from '../errors.ts';
import { Conversation } from '../model/conversation.ts';
import { inspectTrust } from '../project/consent.ts';
import { detectCommands } from '../project/detect-commands.ts';
import { filesOnDisk } from '../project/files.ts';
import { loadProject } from '../project/project.ts';
import { assertModelIsReachable, messagesModel } from '../run/equipment.ts';
import type { ResumeOptions } from '../run/options.ts';
import { assertRoom, assertWritable } from '../run/preflight.ts';
import { DEFAULT_SETTINGS, overlay } from '../run/settings.ts';
import { makePrivateDirectory } from '../store/disk.ts';
import { stateHome } from '../store/home.ts';
import { acquireLock } from '../store/lock.ts';
import {
  assertSupported,
  findRepository,
  pinBase,
  type Repository,
} from '../workspace/git/repository.ts';
import { freeBytes } from '../workspace/git/room.ts';
import { spawnGit } from '../workspace/git/run.ts';
import { createLocalWorkspace } from '../workspace/local-workspace.ts';

export interface DoctorOptions extends Pick<ResumeOptions, 'cwd' | 'env' | 'client'> {
  /** Also makes one small, real call to each model. It costs a few tokens. */
  probe?: boolean;
}

export interface Diagnosis {
  name: string;
  /** A run works despite a warning, and does not start or finish with a failure. */
  verdict: 'ok' | 'warning' | 'failure';
  detail: string;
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

  throw new UsageError(`${process.versions.node} is too old. Install Node ${oldest} or later.`);
}

async function checkGit(repository: Repository): Promise<Result> {
  assertWritable(repository);
  await assertSupported(repository, await pinBase(repository));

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

function checkSandbox(home: string, repository: Repository): Promise<Result> {
  return inScratch(home, async (directory) => {
    const workspace = createLocalWorkspace({
      repository,
      directory,
      run: 'doctor',
      sandbox: 'auto',
      maxHeavy: 1,
      copyIncludes: false,
    });
    if (await workspace.isSandboxed().finally(() => workspace.close())) return 'bubblewrap works';

    return {
      warning:
        "None works, so each of an agent's commands needs a rule or your permission. On Linux, install bubblewrap and let it use user namespaces.",
    };
  });
}

async function checkProject({ root }: Repository): Promise<Result> {
  const { instructions, roles, config, mcpServers, warnings } = await loadProject(
    filesOnDisk(root),
  );
  overlay(DEFAULT_SETTINGS, config);
  if (warnings.length > 0) return { warning: warnings.join('\n') };

  const counts = `roles: ${roles.length}, settings: ${Object.keys(config).length}, MCP servers: ${Object.keys(mcpServers).length}`;
  return `${instructions ? 'instructions found' : 'no AGENTS.md or CLAUDE.md'}; ${counts}`;
}

async function checkTrust(options: DoctorOptions): Promise<Result> {
  const { trusted, parts } = await inspectTrust(options);
  if (trusted) return parts.length > 0 ? 'trusted' : 'nothing here needs it';

  return { warning: `Runs go without these until \`partitur trust\`:\n${parts.join('\n')}` };
}

async function checkCommands({ root }: Repository): Promise<Result> {
  const files = filesOnDisk(root);
  const [{ config }, detected] = await Promise.all([loadProject(files), detectCommands(files)]);

  const lines = (['setup', 'check'] as const).map((name) => {
    if (config[name]) return `${name}: ${config[name]} (partitur.json)`;
    return detected[name] ? `${name}: ${detected[name]} (detected)` : `${name}: none`;
  });
  const text = lines.join('\n');
  return config.check || detected.check
    ? text
    : { warning: `${text}. Results are unverified without --check.` };
}

async function probeModel(options: DoctorOptions, settings: Settings, id: string): Promise<Result> {
  const conversation = new Conversation({ system: 'Answer in one word.', tools: [] });
  conversation.add({ kind: 'text', text: 'Say OK.' });

  const model = messagesModel(options, settings);
  const outcome = await model
    .call({ model: id, maxTokens: 16, conversation }, AbortSignal.timeout(PROBE_TIMEOUT_MS))
    .finally(() => model.close());

  // A reply that runs into so low a limit is still a reply.
  if ('fault' in outcome && outcome.fault.kind !== 'truncated') {
    throw new UsageError(`${id}: ${outcome.fault.message}`);
  }
  return `${id} answers`;
}

async function probeModels(options: DoctorOptions, { root }: Repository): Promise<Diagnosis[]> {
  const { model, leadModel } = (await loadProject(filesOnDisk(root))).config;
  const settings = overlay(DEFAULT_SETTINGS, { model, leadModel });

  const ids = [...new Set([settings.leadModel, settings.model])];
  return Promise.all(ids.map((id) => diagnose('model', () => probeModel(options, settings, id))));
}

/** Checks all that a run needs. It uses the network only to probe, and only when asked. */
export async function doctor(options: DoctorOptions = {}): Promise<Diagnosis[]> {
  const { cwd = process.cwd(), env = process.env, probe } = options;

  const node = await diagnose('node', checkNode);
  const key = await diagnose('key', () => {
    assertModelIsReachable(options);
    return probe ? 'present' : 'present, and not tried: --probe does that';
  });
  const git = await diagnose('git', async () => checkGit(await findRepository(cwd)));

  const repository = await findRepository(cwd).catch(() => undefined);
  if (!repository) return [node, git, key];

  const home = () => stateHome(env, repository.root);
  const state = await diagnose('state', () => checkLocks(home()));
  const project = await diagnose('project', () => checkProject(repository));

  // What rests on a failed check would only fail again for the same cause.
  const after = (needed: Diagnosis, more: () => Promise<Diagnosis | Diagnosis[]>) =>
    needed.verdict === 'failure' ? [] : more();
  const rest = await Promise.all([
    after(state, () => diagnose('disk', () => checkDisk(home(), repository))),
    after(state, () => diagnose('sandbox', () => checkSandbox(home(), repository))),
    project,
    after(project, async () => after(state, () => diagnose('trust', () => checkTrust(options)))),
    after(project, () => diagnose('commands', () => checkCommands(repository))),
    probe ? after(project, async () => after(key, () => probeModels(options, repository))) : [],
  ]);
  return [node, git, key, state, ...rest.flat()];
}
