import { isAgent } from '../../../machines/shared/agents.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import type { View } from '../../../machines/shared/view.ts';
import { modelsInUse } from '../../../machines/team/programs.ts';
import {
  type Circumstances,
  lackOfKey,
  type Obstacle,
  obstaclesTo,
} from '../../agents/obstacles.ts';
import { type Rules, ruleObstacles } from '../../agents/rule-obstacles.ts';
import { parseRule } from '../../policy/rule.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { ResumeOptions } from '../options.ts';
import { agentNames } from './agent-choice.ts';
import { CHANGE_THE_TEAM } from './resumed-settings.ts';

type Options = Pick<ResumeOptions, 'config' | 'env' | 'onWarning'>;

function listed(obstacles: Obstacle[]): string {
  return obstacles.map(({ text }) => `\n  ${text}`).join('');
}

/**
 * Refuses a run with a program that the user named and that cannot be held to the guarantees.
 * One that was only offered is left out. `otherwise` is the way to go on without a named one.
 */
function withoutObstructed(
  settings: Settings,
  found: (readonly [name: string, obstacles: Obstacle[]])[],
  named: string[],
  { onWarning }: Options,
  otherwise = '',
): Settings {
  if (!settings.agents) return settings;

  const agents = { ...settings.agents };
  for (const [name, obstacles] of found.filter(([, { length }]) => length > 0)) {
    if (named.includes(name)) {
      const message = `agent:${name} cannot be a teammate here.${listed(obstacles)}${otherwise}`;
      throw new UsageError(message, { code: obstacles[0]?.code });
    }
    onWarning?.(`The run goes without agent:${name}.${listed(obstacles)}`);
    delete agents[name];
  }
  return { ...settings, agents };
}

export async function withVettedAgents(
  circumstances: Circumstances,
  named: string[],
  options: Options,
  otherwise?: string,
): Promise<Settings> {
  const { settings } = circumstances;
  const { env = process.env } = options;

  const found = Object.entries(settings.agents ?? {}).map(async ([name, program]) => {
    const obstacles = await obstaclesTo(name, program, circumstances);

    // Whoever is about to call a model asks for the keys of those that stay.
    const lack = named.includes(name) ? undefined : lackOfKey(program, env);
    return [name, lack ? [...obstacles, lack] : obstacles] as const;
  });

  const vetted = withoutObstructed(settings, await Promise.all(found), named, options, otherwise);
  for (const warning of cautionsOn(vetted, options)) options.onWarning?.(warning);
  return vetted;
}

/** The same in a live run whose rules have changed. */
export function withAgentsUnder(rules: Rules, view: View, options: Options): Settings {
  const { settings } = rules;
  const found = Object.entries(settings.agents ?? {}).map(
    ([name, program]) => [name, ruleObstacles(name, program, rules)] as const,
  );
  const named = agentNames(modelsInUse(view, settings));
  return withoutObstructed(
    settings,
    found,
    named,
    options,
    `\nTo go on without it, ${CHANGE_THE_TEAM}`,
  );
}

/** What a user of these programs could otherwise take for granted. */
export function cautionsOn(settings: Settings, { config }: Options = {}): string[] {
  const { agents = {}, allow, maxTurns, timeoutMs, model } = settings;
  const hasAHost = allow.some((rule) => parseRule(rule).scope === 'domain');

  const uncounted = Object.entries(agents)
    .filter(([, { signIn }]) => signIn)
    .flatMap(([name]) => [
      `agent:${name} uses its own sign-in, so its dollars and tokens are not counted, and --budget does not cap them. Your Domain rules stay open to it while a plan is due. The run pauses after ${Math.ceil((timeoutMs ?? 0) / 60_000)} minutes (--timeout), or when such a teammate has had ${maxTurns} prompts (--max-turns).`,
      ...(hasAHost
        ? []
        : [
            `No rule lets agent:${name} reach its model. Pass --allow "Domain(HOST)" for each of its hosts.`,
          ]),
    ]);
  const ignoresEffort = config?.effort && isAgent(model);

  return [...uncounted, ...(ignoresEffort ? [`--effort does not reach ${model}.`] : [])];
}

/** A program's own workspace shows what it can do only once it is open. */
export function assertWorkspaceRunsAgents(
  { agents = {} }: Settings,
  workspace: Workspace,
  options: Pick<ResumeOptions, 'workspace'>,
): void {
  const [name] = Object.keys(agents);
  if (!name || !options.workspace || 'runAgent' in workspace) return;

  throw new UsageError(
    `agent:${name} cannot be a teammate here, since your workspace has no runAgent. Give it one, or name no agent program.`,
  );
}
