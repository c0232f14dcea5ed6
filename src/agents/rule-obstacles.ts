import { type AgentProgram, OWN_TOOLS } from '../../machines/shared/agents.ts';
import { hookNameOf, hooksFor } from '../../machines/shared/hooks.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import { listOf } from '../../machines/shared/text.ts';
import { parseRule } from '../policy/rule.ts';
import { LOCAL_SETTINGS, PROJECT_SETTINGS } from '../project/claude-settings.ts';
import type { Project } from '../project/project.ts';
import { visible } from '../project/trust.ts';
import { asksBeforeCommands } from './entries.ts';
import { KNOWN_AGENTS } from './known.ts';

/** The user's rules and hooks that an agent program would get around. */

export interface Rules {
  settings: Settings;
  /** Says which file a rule came from. */
  project?: Pick<Project, 'config' | 'settingsFiles'> | undefined;
}

interface RulesCase extends Rules {
  name: string;
  program: AgentProgram;
}

/** Each rule with the place where the user can change it. */
function bySource(
  rules: string[],
  { project }: RulesCase,
  spelling = (rule: string) => rule,
): string {
  const sourceOf = (rule: string) =>
    project?.settingsFiles.find((file) => [...file.deny, ...file.deniedTools].includes(rule))
      ?.path ?? (project?.config.deny?.includes(rule) ? 'partitur.json' : '--deny');

  return [...new Set(rules.map(sourceOf))]
    .map((source) => {
      const own = rules.filter((rule) => sourceOf(rule) === source).map(spelling);
      return `${listOf(own.map(visible), 5)} of ${source}`;
    })
    .join('; ');
}

const GO_WITHOUT = 'remove the rules. An edit to their file needs no commit.';

const keepsCommandRules = (given: RulesCase) => {
  const rules = given.settings.deny.filter((rule) =>
    ['bash', 'script'].includes(parseRule(rule).scope),
  );
  if (rules.length === 0 || asksBeforeCommands(given.name, given.program)) return undefined;

  const asking = Object.entries(KNOWN_AGENTS)
    .filter(([, known]) => known.asksBeforeCommands)
    .map(([name]) => `agent:${name}`);
  const others = asking.length > 0 ? `, or ${asking.join(' or ')} with its own command` : '';
  return {
    text: `It may run a command without asking, so these deny rules could not hold: ${bySource(rules, given)}. Use a model${others}. Or, if the sandbox is guard enough, ${GO_WITHOUT}`,
  };
};

const keepsDeniedTools = (given: RulesCase) => {
  const { deniedTools = [] } = given.settings;
  if (deniedTools.length === 0) return undefined;

  return {
    text: `Its own tools would get around these deny rules: ${bySource(deniedTools, given, hookNameOf)}. Rules on paths, such as Edit(src/**), do hold. Use those, or ${GO_WITHOUT}`,
  };
};

const keepsHooks = ({ settings }: RulesCase) => {
  const hooks = (['PreToolUse', 'PostToolUse'] as const).flatMap((event) =>
    OWN_TOOLS.flatMap((tool) => hooksFor(settings.hooks, event, tool)),
  );
  if (hooks.length === 0) return undefined;

  const names = new Set(hooks.map(({ event, command }) => `${event} ${visible(command)}`));
  return {
    text: `Its own tools would pass by these hooks of ${PROJECT_SETTINGS}: ${listOf([...names], 5)}. To go without all hooks in this clone, put {"disableAllHooks": true} in ${LOCAL_SETTINGS}.`,
  };
};

export function ruleObstacles(name: string, program: AgentProgram, rules: Rules) {
  const given = { ...rules, name, program };
  return [keepsCommandRules, keepsDeniedTools, keepsHooks].flatMap((check) => check(given) ?? []);
}
