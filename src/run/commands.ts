import * as z from 'zod';
import { at, listed } from '../../machines/shared/addresses.ts';
import type { Cause } from '../kernel/record.ts';
import { line, text } from '../tools/schemas.ts';
import { ask } from './requests.ts';

/** What the user can do to a run: the same from a terminal, the page, the socket or a program. */
export const commandSchema = z.discriminatedUnion('command', [
  z.strictObject({
    command: z.literal('send'),
    to: line,
    text,
    /** Cuts the member's running call or command short, so that it reads this next. */
    interrupt: z.boolean().optional(),
  }),
  z.strictObject({
    command: z.enum(['approve', 'deny']),
    id: line,
    feedback: text.optional(),
    /** Also allows the request's suggested rule for the rest of the run. */
    always: z.boolean().optional(),
  }),
  /** Stops one teammate, or with no name, the whole team, which finishes the run. */
  z.strictObject({
    command: z.literal('stop'),
    name: line.optional(),
    /** Waits for the final verdict, however long the check takes. */
    patient: z.boolean().optional(),
  }),
  /** Merges in what the user's branch has gained, or else what `from` has. */
  z.strictObject({ command: z.literal('sync'), from: line.optional() }),
  /** Reverts a completed task's commit, if the check allows that. */
  z.strictObject({ command: z.literal('undo'), task: line }),
  /** Turns `--review` on. */
  z.strictObject({ command: z.literal('review') }),
  /** Ends the Lead's turn. */
  z.strictObject({ command: z.literal('hush') }),
]);

export type Command = z.infer<typeof commandSchema>;

export function causeOf(command: Command, mask: (text: string) => string): Cause {
  switch (command.command) {
    case 'send': {
      const { to, interrupt } = command;
      return ask(at.team, { type: 'SEND', to, content: mask(command.text), interrupt });
    }
    case 'approve':
    case 'deny':
      return ask(listed.request(command.id), {
        type: 'DECIDE',
        approve: command.command === 'approve',
        feedback: command.feedback ? mask(command.feedback) : null,
        remember: command.always ?? false,
      });
    case 'stop':
      return command.name === undefined
        ? ask(at.run, { type: 'STOP_RUN', isPatient: command.patient })
        : ask(listed.named(command.name), { type: 'REQUEST_SHUTDOWN' });
    case 'sync':
      return ask(at.mergeQueue, { type: 'CATCH_UP', from: command.from ?? null });
    case 'undo':
      return ask(at.board, { type: 'UNDO_TASK', task: command.task });
    case 'review':
      return ask(at.run, { type: 'REQUIRE_REVIEW' });
    case 'hush':
      return ask(at.lead, { type: 'END_TURN' });
  }
}
