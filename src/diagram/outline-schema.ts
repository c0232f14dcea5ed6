import * as z from 'zod';
import type { Outline } from './outline.ts';

const text = z.string();
const names = z.array(text);

/** For outlines that come from a journal or a report. */
export const outlinesSchema: z.ZodType<Outline[]> = z.array(
  z.object({
    name: text,
    description: text,
    states: z.array(
      z.object({
        path: text,
        type: z.enum(['atomic', 'compound', 'parallel', 'final', 'history']),
        description: text,
        initial: text.optional(),
        tags: names,
        entry: names,
        exit: names,
      }),
    ),
    transitions: z.array(
      z.object({
        id: text,
        from: text,
        to: text.optional(),
        event: text,
        delay: text.optional(),
        guard: text.optional(),
        actions: names,
        description: text.optional(),
      }),
    ),
  }),
);
