import { UNPRICED_TOKEN_CAP } from '../../machines/limiter/facts.ts';
import { listed } from '../../machines/shared/addresses.ts';
import { agentProgramOf } from '../../machines/shared/agents.ts';
import type { CAPS } from '../../machines/shared/events.ts';
import { costSoFar } from '../../machines/shared/ledger.ts';
import { all, settingsOf, the } from '../../machines/shared/select.ts';
import type { World } from '../kernel/world.ts';

/** In dollars, tokens, prompts or milliseconds. Null is an unknown cost, or no limit. */
export interface Cap {
  /** The reason of a pause at this cap. */
  name: (typeof CAPS)[number];
  /** The members of the team, for a team's budget. */
  members?: string[];
  used: number | null;
  limit: number | null;
}

/** How much of each cap a run has used, as the limiter counts it. */
export function capsOf(world: World): Cap[] {
  const settings = settingsOf(world);
  const { budget, teamBudget, maxTokens, maxTurns, timeoutMs } = settings;
  const { ledger } = the(world, 'limiter').context;
  const cost = costSoFar(ledger);

  const teams = all(world, 'approval', listed.proposals).flatMap(({ context }): Cap[] => {
    const { id, scope, spawned: members } = context;
    const limit = teamBudget ?? (scope.kind === 'team' ? scope.budget : null);
    if (limit === null || members.length === 0) return [];

    return [{ name: 'team_budget', members, used: ledger.teams[id] ?? 0, limit }];
  });

  const prompts = all(world, 'agent-turn').flatMap(({ context }) =>
    agentProgramOf(context.model, settings)?.signIn ? context.prompts : [],
  );
  const turns: Cap[] =
    prompts.length > 0 ? [{ name: 'turns', used: Math.max(...prompts), limit: maxTurns ?? 0 }] : [];

  return [
    { name: 'budget', used: cost === null ? null : cost + ledger.unconfirmed, limit: budget },
    ...teams,
    {
      name: 'tokens',
      used: ledger.tokens,
      limit: maxTokens ?? (ledger.unpriced ? UNPRICED_TOKEN_CAP : null),
    },
    ...turns,
    { name: 'timeout', used: world.clock, limit: timeoutMs },
  ];
}
