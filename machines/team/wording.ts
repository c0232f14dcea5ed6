import { listOf } from '../shared/text.ts';
import type { TeamEvent } from './types.ts';

const NAME_FLAWS = {
  malformed: 'must start with a letter and have at most 40 letters, digits, "-" or "_"',
  reserved: 'is reserved',
  taken: 'is already used, in this or another letter case',
};

export const TEAM_REFUSALS = {
  caller: () => 'You may not do this. A teammate can ask the Lead with send_message.',
  name: ({ facts: { badName } }: TeamEvent) =>
    `The name ${JSON.stringify(badName?.name)} ${NAME_FLAWS[badName?.flaw ?? 'malformed']}. Pick another.`,
  model: ({ facts: { badModel } }: TeamEvent) =>
    `The model ${JSON.stringify(badModel?.model)} ${badModel?.objection === 'price' ? 'has no known price' : 'is of a provider that the user did not name'}. Leave "model" out for the user's choice.`,
  recipient: ({ facts, caller }: TeamEvent) =>
    `Not sent: nobody by that name can read mail. You can write to: ${listOf(facts.members.filter((name) => name !== caller.agent))}.`,
};
