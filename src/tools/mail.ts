import * as z from 'zod';
import { at } from '../../machines/shared/addresses.ts';
import { envelope } from '../../machines/shared/envelope.ts';
import { noteOf } from '../../machines/shared/select.ts';
import { line, text } from './schemas.ts';
import { MEMBERS, refusal, tool } from './tool.ts';

export const mailTools = [
  tool({
    name: 'send_message',
    description:
      'Write to a teammate, or to "lead". It costs them a model call, so never just acknowledge. To wait for an answer, end your turn.',
    schema: z.strictObject({
      to: line,
      content: text,
      quiet: z
        .boolean()
        .optional()
        .describe('Do not wake them; they read it with their next work.'),
    }),
    offeredTo: MEMBERS,
    effect: 'team',
    route: (message) => ({ to: at.team, request: { type: 'SEND', ...message } }),
  }),

  tool({
    name: 'broadcast',
    description: 'Write to every teammate. It wakes the idle ones, so use it sparingly.',
    schema: z.strictObject({ content: text }),
    offeredTo: ['lead'],
    effect: 'team',
    route: ({ content }) => ({ to: at.team, request: { type: 'BROADCAST', content } }),
  }),

  tool({
    name: 'read_mail',
    description: 'The full text of mail that reached you cut short.',
    schema: z.strictObject({ id: line }),
    offeredTo: MEMBERS,
    effect: 'query',
    summary: ({ id }) => id,
    run({ id }, { agent, view }) {
      const letter = noteOf(view, 'letter', id);
      if (letter?.to !== agent) return refusal('No mail of yours with that id was cut short.');

      return { text: envelope(letter), isError: false };
    },
  }),
];
