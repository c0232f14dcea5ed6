import { DEAD_LETTERS } from '../../machines/shared/mail.ts';
import { all, runIs, the } from '../../machines/shared/select.ts';
import { stateOf } from '../../machines/shared/view.ts';
import type { ReplayedStep, StartedEffect } from '../../src/testing/index.ts';
import { bySender, type Observation, table } from './observation.ts';

/** A model call or a prompt that is cut short is still waited for. Any other effect is not. */
function isForgotten({ effect, signal }: StartedEffect): boolean {
  return signal.aborted && !/^(model|agent)\./.test(effect.kind);
}

function words(...parts: unknown[]): string {
  return parts.filter(Boolean).join(' ');
}

/** `commands` are the answers to all that the user has asked so far. */
export function observe(
  { view, records, effects }: ReplayedStep,
  commands: [id: string, isError: boolean][],
): Observation {
  const isPaused = runIs(view, 'paused');
  const { pause, outcome } = the(view, 'run').context;
  const teammates = all(view, 'teammate');
  const names = ['lead', ...teammates.map(({ context }) => context.name)];
  const entries = records.flatMap((record) => record.entries ?? []);
  const posted = records.flatMap((record) => record.posted ?? []);

  const readBy = (name: string) =>
    entries
      .flatMap(({ agent, entry }) => (agent === name && entry.kind === 'mail' ? entry.id : []))
      .flatMap((id) => posted.find(({ letter }) => letter.id === id)?.letter ?? []);
  const results = entries.flatMap(({ entry }): [string, boolean][] =>
    entry.kind === 'result' ? [[entry.call, entry.isError]] : [],
  );

  const answers: Observation['answers'] = {};
  for (const [call, isError] of [...results, ...commands]) {
    answers[call] = (answers[call] ?? '') + (isError ? 'error' : 'ok');
  }

  return {
    run: words(stateOf(the(view, 'run')), pause?.reason, outcome),
    effects: effects
      .filter((effect) => (isPaused ? effect.startedWhilePaused : !isForgotten(effect)))
      .map(({ name, signal }) => words(name, signal.aborted && 'cut short'))
      .sort(),
    tasks: table(all(view, 'task'), (task) => {
      const { id, owner } = task.context;
      const isHeld = ['in_progress', 'integrating', 'releasing'].includes(stateOf(task));
      return [id, words(stateOf(task), isHeld && owner)];
    }),
    members: {
      lead: stateOf(the(view, 'lead')),
      ...table(teammates, (one) => [one.context.name, words(stateOf(one), one.context.task)]),
    },
    gates: table(all(view, 'plan-gate'), (gate) => [gate.context.task, stateOf(gate)]),
    requests: table([...all(view, 'approval'), ...all(view, 'shutdown')], (request) => [
      request.context.id,
      stateOf(request),
    ]),
    answers,
    unread: table(names, (name) => [name, bySender(view.inbox(name).letters)]),
    read: table(names, (name) => [name, bySender(readBy(name))]),
    deadLetters: view.inbox(DEAD_LETTERS).letters.length,
  };
}
