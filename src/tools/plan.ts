import * as z from 'zod';
import { listed } from '../../machines/shared/addresses.ts';
import { line, text } from './schemas.ts';
import { TEAMMATES, tool } from './tool.ts';

export const planTools = [
  tool({
    name: 'request_plan',
    description:
      'Stop a teammate from changing anything on its current task, or else its next, until its plan is approved.',
    schema: z.strictObject({ teammate: line }),
    offeredTo: ['lead'],
    effect: 'team',
    route: ({ teammate }) => ({ to: listed.named(teammate), request: { type: 'REQUEST_PLAN' } }),
  }),

  tool({
    name: 'submit_plan',
    description:
      'Submit a plan for your task, when one is required. Returns once it is reviewed; until it is approved you can only read.',
    schema: z.strictObject({ plan: text }),
    offeredTo: TEAMMATES,
    effect: 'team',
    route: ({ plan }, { agent }) => ({
      to: listed.gateOf(agent),
      request: { type: 'SUBMIT_PLAN', plan },
    }),
  }),

  tool({
    name: 'review_plan',
    description: 'Decide a plan_approval_request. The teammate waits until you do.',
    schema: z.strictObject({
      request_id: line.describe("The envelope's request attribute."),
      approve: z.boolean(),
      feedback: z.string().max(200_000).optional(),
    }),
    offeredTo: ['lead'],
    effect: 'team',
    route: ({ request_id, approve, feedback = null }) => ({
      to: listed.request(request_id),
      request: { type: 'DECIDE', approve, feedback, remember: false },
    }),
  }),
];
