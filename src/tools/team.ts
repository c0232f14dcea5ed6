import * as z from 'zod';
import { at, listed } from '../../machines/shared/addresses.ts';
import type { Proposal } from '../../machines/shared/work.ts';
import { rosterOf } from '../views/briefing.ts';
import { command, line, memberSchema, slug, text, toMemberSpec } from './schemas.ts';
import { json, MEMBERS, type RequestContext, TEAMMATES, tool } from './tool.ts';

async function policyFor(
  { setup, check }: { setup?: string; check?: string },
  { isAllowed }: RequestContext,
): Promise<Proposal['policy']> {
  const mayRun = async (command?: string, access?: 'network') =>
    command !== undefined && (await isAllowed({ tool: 'bash', command, access }));

  const contained = (await mayRun(setup)) ? 'contained' : 'forbidden';
  return {
    setup: (await mayRun(setup, 'network')) ? 'network' : contained,
    check: (await mayRun(check)) ? 'contained' : 'forbidden',
  };
}

export const teamTools = [
  tool({
    name: 'propose_team',
    description:
      'Ask the user to approve teammates. Returns once decided, with an approval_id for spawn_teammate.',
    schema: z.strictObject({
      members: z.array(memberSchema).min(1).max(1_000),
      rationale: text.describe('Why this team, in a sentence or two.'),
      budget_usd: z.number().positive().optional().describe('A cap for this team. Rarely needed.'),
      setup: command.optional().describe('Prepares a worktree. Only if the run lacks a fit one.'),
      check: command.optional().describe('Tests each merge. Only if the run lacks a fit one.'),
    }),
    offeredTo: ['lead'],
    effect: 'team',
    async route(input, context) {
      const proposal = {
        members: input.members.map(toMemberSpec),
        rationale: input.rationale,
        budget: input.budget_usd ?? null,
        setup: input.setup ?? null,
        check: input.check ?? null,
        policy: await policyFor(input, context),
      };
      return { to: at.team, request: { type: 'PROPOSE', proposal } };
    },
  }),

  tool({
    name: 'spawn_teammate',
    description: 'Start an approved teammate. It claims ready tasks by itself.',
    schema: z.strictObject({
      approval_id: line,
      name: line,
      prompt: text.describe('Standing context for all its tasks: the goal and what you learned.'),
      task_id: slug.optional().describe('A pending task for it to take first.'),
    }),
    offeredTo: ['lead'],
    effect: 'team',
    route: ({ approval_id, name, prompt, task_id = null }) => ({
      to: at.approval(approval_id),
      request: { type: 'SPAWN', name, prompt, task: task_id },
    }),
  }),

  tool({
    name: 'end_turn',
    description:
      'End your turn in this response, once its other calls have succeeded. It saves the call in which you would only speak.',
    schema: z.strictObject({
      message: text.describe('What you tell the user.'),
      give_up: z.boolean().optional().describe('The goal cannot be met, and the message says why.'),
    }),
    offeredTo: ['lead'],
    effect: 'team',
    route: ({ message, give_up }) => ({
      to: at.lead,
      request: { type: 'END_TURN', text: message, ...(give_up && { givesUp: true }) },
    }),
  }),

  tool({
    name: 'list_teammates',
    description: 'Who is on the team, and what each is doing now. Never poll with it.',
    schema: z.strictObject({}),
    offeredTo: ['lead'],
    effect: 'query',
    run: (_, { view }) => json({ teammates: rosterOf(view) }),
  }),

  tool({
    name: 'request_shutdown',
    description:
      'Ask a teammate to stop for good. Its work is saved and its task returns to the board. Not needed at the end of a run.',
    schema: z.strictObject({ teammate: line }),
    offeredTo: ['lead'],
    effect: 'team',
    route: ({ teammate }) => ({
      to: listed.named(teammate),
      request: { type: 'REQUEST_SHUTDOWN' },
    }),
  }),

  tool({
    name: 'respond_shutdown',
    description: 'Answer a shutdown_request. If you approve, your work is saved and you stop.',
    schema: z.strictObject({ request_id: line, approve: z.boolean(), reason: text.optional() }),
    offeredTo: TEAMMATES,
    effect: 'team',
    route: ({ request_id, approve, reason = null }) => ({
      to: at.shutdown(request_id),
      request: { type: 'RESPOND', approve, reason },
    }),
  }),

  tool({
    name: 'subagent',
    description:
      'Have a one-shot, read-only agent search what you can read and return a summary. For broad searches that would fill your context.',
    schema: z.strictObject({ prompt: text.describe('The whole question. It sees nothing else.') }),
    offeredTo: MEMBERS,
    effect: 'subagent',
    prompt: ({ prompt }) => prompt,
  }),
];
