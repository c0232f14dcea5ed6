import { readFile } from 'node:fs/promises';
import * as z from 'zod';
import { type JournalRecord, messageOf, type StoredRun, UsageError } from '../index.ts';
import { eventsOf, reactionsOf, Sequence, statusOf, Tally, World } from '../views/index.ts';
import type { Counterexample } from './wire.ts';

/** What the page shows: a run, or a counterexample. */
export type Subject =
  | { run: StoredRun }
  | { counterexample: Counterexample; commits: JournalRecord[]; charts?: unknown };

/** Whether the page could show every step. */
function isWhole(steps: { commit: JournalRecord }[]): boolean {
  const [world, sequence] = [new World(), new Sequence()];

  try {
    return steps.every(({ commit }, position) => {
      world.apply(commit);
      sequence.apply(commit);
      return (
        commit.seq === position + 1 &&
        statusOf(world, new Tally()) &&
        eventsOf(commit) &&
        reactionsOf(commit)
      );
    });
  } catch {
    return false;
  }
}

const reportSchema = z.object({
  charts: z.unknown().optional(),
  violations: z.array(
    z.object({
      scenario: z.string(),
      invariant: z.string(),
      message: z.string(),
      forcedGuard: z.string().optional(),
      trace: z
        .array(
          z.object({
            label: z.string(),
            commit: z.custom<JournalRecord>(),
            actor: z.string().optional(),
            wasForced: z.boolean().optional(),
            threw: z.boolean().optional(),
          }),
        )
        .min(1)
        .refine(isWhole, 'The trace must be whole, from the first commit of its run'),
    }),
  ),
});

/**
 * The first violation in a report that `partitur verify --json` printed.
 *
 * @example
 * await exportPage(await readTrace('report.json'), 'counterexample.html');
 */
export async function readTrace(file: string): Promise<Extract<Subject, { commits: unknown }>> {
  const { violations, charts } = await readReport(file);
  const [violation] = violations;
  if (!violation) throw new UsageError(`${file} reports no violation, so it has nothing to play.`);

  const { trace, forcedGuard, ...finding } = violation;
  const forced = forcedGuard ? ` The guard \`${forcedGuard}\` was forced to pass.` : '';
  return {
    counterexample: {
      ...finding,
      message: finding.message + forced,
      labels: trace.map(({ label }) => label),
      steps: trace.map(({ actor, wasForced, threw }) => ({ actor, wasForced, threw })),
    },
    commits: trace.map(({ commit }) => commit),
    charts,
  };
}

const NOT_A_REPORT = 'it is no report of a check, or its trace is cut. The trace must be whole.';

async function readReport(file: string) {
  try {
    return reportSchema.parse(JSON.parse(new TextDecoder().decode(await readFile(file))));
  } catch (error) {
    const cause = error instanceof z.ZodError ? NOT_A_REPORT : messageOf(error);
    throw new UsageError(
      `${file} cannot be played: ${cause}\nMake a report with \`partitur verify --json > FILE\`.`,
    );
  }
}
