import * as xstate from 'xstate';

type Args = { context: object; event: xstate.EventObject };

function changesOf(assignment: object, args: Args, params: unknown): object {
  if (typeof assignment === 'function') return assignment(args, params);

  const changes: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(assignment)) {
    changes[key] = typeof value === 'function' ? value(args, params) : value;
  }
  return changes;
}

/**
 * XState's `assign`, less `spawn`, which no chart may use. XState's own works out the state's value
 * and tags again after each assignment, and so takes a tenth of a step's time.
 */
export const assign = ((assignment: object) =>
  Object.assign(xstate.assign(assignment as never), {
    resolve: (_: unknown, snapshot: { context: object }, args: Args, params: unknown) => [
      { ...snapshot, context: { ...snapshot.context, ...changesOf(assignment, args, params) } },
    ],
  })) as typeof xstate.assign;
