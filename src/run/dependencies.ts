import { isAgent } from '../../machines/shared/agents.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import { providerOf } from '../../machines/shared/model-ids.ts';
import { namedModels } from '../../machines/shared/prices.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import { AgentCalls } from '../agents/calls.ts';
import { lackOfKey } from '../agents/obstacles.ts';
import type { JournalRecord } from '../kernel/record.ts';
import type { Model } from '../model/model.ts';
import { providersFor } from '../model/providers/index.ts';
import { createRouter } from '../model/router.ts';
import { connectMcp } from '../project/mcp/connect.ts';
import { keyVariablesOf } from '../project/model-keys.ts';
import type { Journal } from '../store/journal.ts';
import { fromMcp } from '../tools/custom.ts';
import { submitReview } from '../tools/review.ts';
import { Toolbox } from '../tools/toolbox.ts';
import { Branch } from '../workspace/git/branch.ts';
import { branchRef } from '../workspace/git/refs.ts';
import { quotableIn } from '../workspace/git/reviewable.ts';
import { createLocalWorkspace } from '../workspace/local-workspace.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Frozen } from './frozen.ts';
import type { Location } from './location.ts';
import type { ResumeOptions } from './options.ts';
import { type RenewRules, ruleRenewer } from './renewed-rules.ts';
import { DEFAULT_SETTINGS } from './settings.ts';
import { workspaceOptions } from './workspace-options.ts';

/** What a run holds open while a process owns it. */
export interface RunDependencies {
  model: Model;
  agents: AgentCalls;
  toolbox: Toolbox;
  denyRules(): string[];
  renewRules: RenewRules;
  workspace: Workspace;
  branch: Branch;
  close(): Promise<void>;
}

/** Without `settings`, as for a standby that may get any run, one provider is enough. */
export function assertModelIsReachable(options: ResumeOptions, settings?: Settings): void {
  for (const [name, program] of Object.entries(settings?.agents ?? {})) {
    const lack = lackOfKey(program, options.env ?? process.env);
    if (lack) throw new UsageError(`agent:${name} cannot be a teammate here. ${lack.text}`, lack);
  }
  if (options.model) return;

  const providers = providersFor(options);
  if (!settings && Object.values(providers).some((one) => one.hasCredentials())) return;

  const flag = settings && isAgent(settings.model) ? '--lead-model' : '--model';
  for (const model of settings ? namedModels(settings) : [DEFAULT_SETTINGS.model]) {
    const provider = providers[providerOf(model)];
    if (provider.mayNeedNone || provider.hasCredentials()) continue;

    throw new UsageError(
      providerOf(model) === 'anthropic'
        ? `No API key was found: set ${provider.keyVariable}, or try \`partitur demo\`, which needs none. For another provider, pass ${flag} PROVIDER:MODEL.`
        : `No API key was found for ${model}: set ${provider.keyVariable}.`,
      { code: 'NO_API_KEY' },
    );
  }
}

/** Loads the likely SDK now, while a start waits for git, and not in the way of the first call. */
export function preloadModel(options: ResumeOptions): void {
  if (options.model) return;

  const id = String(options.config?.leadModel ?? DEFAULT_SETTINGS.leadModel);
  providersFor(options)
    [providerOf(id)].load()
    .catch(() => {});
}

/** Loads a provider's SDK with its first call. Acting on a stopped run never needs one. */
export function builtInModel(options: ResumeOptions, { idleTimeoutMs }: Settings): Model {
  return createRouter(providersFor(options), { idleTimeoutMs });
}

export async function openDependencies(
  location: Location,
  { epoch }: Journal<JournalRecord>,
  currentSettings: () => Settings,
  fixed: Omit<Frozen, 'profiles'>,
  options: ResumeOptions,
): Promise<RunDependencies> {
  const {
    env = process.env,
    tools = [],
    workspace: createWorkspace = createLocalWorkspace,
  } = options;
  const { id, repository, cluster } = location;
  const { mcpServers, job } = fixed;
  const settings = currentSettings();

  const withheld = keyVariablesOf(settings).map((name) => [name, undefined]);
  const mcp = await connectMcp(mcpServers, {
    cwd: repository.root,
    env: { ...env, ...Object.fromEntries(withheld) },
    warn: options.onWarning,
  });
  try {
    const local = await workspaceOptions(location, currentSettings, fixed, env);
    const denyRules = () => local.grants?.().deny ?? [];
    const read = quotableIn(repository, denyRules);
    const sides = { base: fixed.beginning.base, head: branchRef(id) };
    const toolbox = new Toolbox(
      [submitReview((side, file) => read(sides[side], file)), ...tools, ...mcp.tools.map(fromMcp)],
      location.parts.toolsOf(job, read),
    );
    toolbox.assertRulesApply([...settings.allow, ...settings.deny]);

    const { workspace, branch } = cluster
      ? await cluster.openWorkspace(local, epoch, { ...fixed, onWarning: options.onWarning })
      : { workspace: await createWorkspace(local), branch: new Branch(repository, id) };
    const model = options.model ?? builtInModel(options, settings);

    return {
      model,
      agents: new AgentCalls(env),
      toolbox,
      denyRules,
      renewRules: ruleRenewer(location, toolbox, options),
      workspace,
      branch,
      async close() {
        model.close();
        await Promise.all([workspace.close(), mcp.close()]);
      },
    };
  } catch (error) {
    await mcp.close();
    throw error;
  }
}
