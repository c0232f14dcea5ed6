import type { Signal } from '../../../machines/shared/signals.ts';
import type { Move } from '../state.ts';

/** One way in which an effect can end. */
export interface Outcome extends Omit<Move, 'causes'> {
  event(): Signal | Promise<Signal>;
}

export function outcome(label: string, event: Signal, changes?: Move['changes']): Outcome {
  return { label, event: () => event, changes };
}

export function ofKind<Choice>(kind: string, choices: Choice[]): (Choice & { kind: string })[] {
  return choices.map((choice) => ({ ...choice, kind }));
}
