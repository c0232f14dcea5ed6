import type { Settings } from '../../../machines/shared/settings.ts';
import { AgentCalls } from '../../agents/calls.ts';
import type { JournalRecord } from '../../kernel/record.ts';
import { connectMcp } from '../../project/mcp/connect.ts';
import { keyVariablesOf } from '../../project/model-keys.ts';
import type { Journal } from '../../store/journal.ts';
import { fromMcp } from '../../tools/custom.ts';
import { submitReview } from '../../tools/review.ts';
import { Toolbox } from '../../tools/toolbox.ts';
import { Branch } from '../../workspace/git/branch.ts';
import { branchRef } from '../../workspace/git/refs.ts';
import { quotableIn } from '../../workspace/git/reviewable.ts';
import { createLocalWorkspace } from '../../workspace/local-workspace.ts';
import type { RunDependencies } from '../effects/context.ts';
import type { Frozen } from '../frozen.ts';
import type { Location } from '../location/location.ts';
import type { ResumeOptions } from '../options.ts';
import { builtInModel } from '../settings/model-access.ts';
import { ruleRenewer } from '../settings/renewed-rules.ts';
import { workspaceOptions } from '../settings/workspace-options.ts';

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
