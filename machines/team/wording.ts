import { USER } from '../shared/addresses.ts';
import { WRITING_TOOLS } from '../shared/agents.ts';
import { hookNameOf } from '../shared/hooks.ts';
import { listOf } from '../shared/text.ts';
import type { Misfit, TeamEvent } from './types.ts';

const NAME_FLAWS = {
  malformed: 'must start with a letter and have at most 40 letters, digits, "-" or "_"',
  reserved: 'is reserved',
  taken: 'is already used, in this or another letter case',
};

export function describeMisfit(misfit: Misfit): string {
  const start = `${misfit.member} cannot be ${JSON.stringify(misfit.model)}`;

  switch (misfit.flaw) {
    case 'unnamed':
      return `${start}. The agent programs of this run are: ${listOf(misfit.programs.map((name) => `agent:${name}`))}.`;
    case 'budget':
      return `${start} under a team's budget: it has its own sign-in, so its dollars are not counted.`;
    case 'role':
      return `${start} in the role ${JSON.stringify(misfit.role)}, which withholds ${listOf(misfit.tools.map(hookNameOf))}: the program's own tools would get around that.`;
  }
}

function remedyFor(misfit: Misfit, agent: string): string {
  if (misfit.flaw === 'budget') return 'Leave budget_usd out.';
  if (misfit.flaw === 'role') {
    const mayRead = misfit.tools.every((tool) => WRITING_TOOLS.includes(tool));
    return `Give it another role or a model${mayRead ? ', or make it read_only' : ''}.`;
  }
  return agent === USER
    ? 'Name others when the run starts or resumes, with --agents or `config.agents`.'
    : 'Name one of those, or a model.';
}

export const TEAM_REFUSALS = {
  caller: () => 'You may not do this. A teammate can ask the Lead with send_message.',
  name: ({ facts: { badName } }: TeamEvent) =>
    `The name ${JSON.stringify(badName?.name)} ${NAME_FLAWS[badName?.flaw ?? 'malformed']}. Pick another.`,
  model: ({ facts: { badModel, misfit }, caller }: TeamEvent) =>
    misfit
      ? `${describeMisfit(misfit)} ${remedyFor(misfit, caller.agent)}`
      : `The model ${JSON.stringify(badModel?.model)} ${badModel?.objection === 'price' ? 'has no known price' : 'is of a provider that the user did not name'}. Leave "model" out for the user's choice.`,
  recipient: ({ facts, caller }: TeamEvent) =>
    `Not sent: nobody by that name can read mail. You can write to: ${listOf(facts.members.filter((name) => name !== caller.agent))}.`,
};
