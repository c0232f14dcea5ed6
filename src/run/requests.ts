import * as z from 'zod';
import { type Address, at, OUTSIDE, USER } from '../../machines/shared/addresses.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import { send } from '../../machines/shared/outbox.ts';
import { nextRequestId } from '../../machines/shared/select.ts';
import type { Request, Signal } from '../../machines/shared/signals.ts';
import type { View } from '../../machines/shared/view.ts';
import type { Cause } from '../kernel/record.ts';
import { checked } from '../project/reading.ts';
import {
  memberSchema,
  slug,
  taskSchema,
  text,
  toMemberSpec,
  toTaskSpec,
} from '../tools/schemas.ts';
import type { StartOptions } from './options.ts';

/** Requests from outside the charts: from the user, or from a program. */

const CALL = 'outside';

export function ask(to: Address, request: Request, agent = USER): Cause {
  return send(to, { ...request, caller: { agent, replyTo: OUTSIDE, call: CALL } });
}

/** The value of the last answer. The first refusal throws. */
export function answerOf(answers: Signal<'ANSWER'>[]): unknown {
  const own = answers.filter(({ call }) => call === CALL);

  const refusal = own.find(({ isError }) => isError);
  if (refusal) throw new UsageError(JSON.parse(refusal.text).error, { code: 'REFUSED' });
  return JSON.parse(own.at(-1)?.text ?? 'null');
}

const planSchema = z.object({
  tasks: z.array(taskSchema).default([]),
  teammates: z.array(memberSchema.extend({ prompt: text, task_id: slug.optional() })).default([]),
});

/** Puts tasks on the board and teammates on the team. The user's asking is the approval. */
export function planRequests(
  view: View,
  plan: Pick<StartOptions, 'tasks' | 'teammates'>,
  mask: (text: string) => string,
): Cause[] {
  const { tasks, teammates } = checked('the plan', planSchema, plan);
  const specs = tasks.map((task) =>
    toTaskSpec({ ...task, subject: mask(task.subject), description: mask(task.description) }),
  );
  const approval = at.approval(nextRequestId(view));

  const proposal = {
    members: teammates.map(toMemberSpec),
    rationale: 'Named by the user.',
    budget: null,
    setup: null,
    check: null,
    policy: { setup: 'forbidden', check: 'forbidden' } as const,
  };

  return [
    ...(teammates.length > 0 ? [ask(at.team, { type: 'PROPOSE', proposal })] : []),
    ...(specs.length > 0
      ? [ask(at.board, { type: 'CREATE_TASKS', tasks: specs, forbidden: [] })]
      : []),
    ...teammates.map(({ name, prompt, task_id = null }) =>
      ask(approval, { type: 'SPAWN', name, prompt: mask(prompt), task: task_id }),
    ),
  ];
}
