import type { Signal } from '../shared/signals.ts';
import { clip, listOf } from '../shared/text.ts';
import type { Caveat, Submission } from '../shared/work.ts';
import type { TaskContext } from './types.ts';

export const REFUSALS = {
  role: ({ id, role }: TaskContext) => `Task ${id} is only for the role "${role}".`,
  access: ({ id }: TaskContext) =>
    `Task ${id} changes files, so a read-only teammate cannot take it.`,
  plan: () => 'The task needs an approved plan first. Call submit_plan.',
  failure: () =>
    'Not handed in: a write, an edit or a command in this response failed. Mend that, or if it does not matter, call complete_task again. No try is used.',
  mail: () =>
    'Not handed in: a message for you came meanwhile. Act on it, then call complete_task again. No try is used.',
  retries: ({ id }: TaskContext) =>
    `Task ${id} has been retried twice. Cancel it and try another approach, or tell the user.`,
};

export const OUT_OF_TIME = 'The task took longer than its time limit.';

export function inSubmodule(files: string[]): string {
  return `A submodule holds ${listOf(files, 10)}. It is another repository, so no commit on this branch can change it. Work around it, or call fail_task and say what it needs.`;
}

function unconfirmed({ ignored, large, unstorable }: Extract<Submission, { kind: 'unconfirmed' }>) {
  const concerns: [string[], string][] = [
    [
      ignored,
      'Git ignores these, so they would be left out. If the work needs them, move them or mend .gitignore',
    ],
    [unstorable, 'Git cannot store these names, so they would be left out. Rename them'],
    [large, 'These new files are very large. Delete them unless they belong in the repository'],
  ];

  return [
    'Not merged yet, and no try is used. If this is as you mean it, call complete_task again.',
    ...concerns.flatMap(([files, words]) =>
      files.length > 0 ? `${words}: ${listOf(files)}.` : [],
    ),
  ].join('\n');
}

export function verdict(event: Signal<'COMMITTED' | 'REJECTED'>, ownFile?: string): string {
  const cause = event.type === 'COMMITTED' ? event.submission : event.rejection;

  switch (cause.kind) {
    case 'committed':
      if (ownFile)
        return `Not merged: you changed ${listOf(cause.files, 10)}, but not your file, ${ownFile}. Change it. If it needs no change, undo the rest and say why in complete_task.`;
      return 'Not merged: you changed no file. Make the change, or call fail_task if it cannot be made. If you are sure that none is needed, call complete_task again and say why.';
    case 'unresolved':
      return `Not merged: conflict markers remain in ${listOf(cause.files)}.`;
    case 'in_submodule':
      return `Not merged, and the changes there are undone. ${inSubmodule(cause.files)}`;
    case 'denied':
      return `Not merged: the user's rules forbid changes to ${listOf(cause.files)}, so those are undone. Do without them, or call fail_task and say what you need.`;
    case 'hooked':
      return `Not merged: a hook of the user's refuses the work. ${cause.feedback}`;
    case 'secret':
      return `Not merged: a secret value of the user's, which you see as a mask, is in ${listOf(cause.files)}. Take it out, or delete the file. Use an empty value or read it from the environment.`;
    case 'unconfirmed':
      return unconfirmed(cause);
    case 'lost':
      return `Not merged: the worktree is lost, and unsaved work with it. ${cause.reason}`;
    case 'conflict':
      return `Not merged: your changes to ${listOf(cause.files)} conflict with work that was merged meanwhile.`;
    case 'red':
      return `Not merged: \`${cause.command}\` failed on your work merged with the branch.\n${cause.output}`;
    case 'weakened':
      return `Not merged: \`${cause.command}\` passes only with your changes to ${listOf(cause.files)}. The tests are the user's: put them back and make the code pass them. If the task needs them changed, ask "lead" for may_change, or call fail_task. With the user's version:\n${cause.output}`;
    case 'stopped':
      return 'Not merged: the run was stopped before the check ended. The work is saved.';
  }
}

function howToResolve({ conflicts, excerpts = [] }: Signal<'SYNCED'>): string {
  const unshown = conflicts.filter((file) => !excerpts.some((shown) => shown.file === file));

  return [
    ` Resolve the conflicts in ${listOf(conflicts)}, keeping what both sides meant. Text files have markers, with your side first.`,
    unshown.length > 0
      ? " A lockfile or generated file starts over from the branch's version: regenerate it, and never edit it."
      : ' They are all below, so you need not read the files again.',
  ].join('');
}

export function rework(trouble: string, synced: Signal<'SYNCED'>, triesLeft: number): string {
  const markers = synced.conflicts.length > 0 ? howToResolve(synced) : '';

  return [
    trouble,
    `Your worktree now holds the branch's latest code.${markers} Call complete_task again when it is fixed. Tries left: ${triesLeft}.`,
    ...(synced.excerpts ?? []).map(({ file, text }) => `${file}:\n${text}`),
  ].join('\n\n');
}

export function revoked({ id, fate }: TaskContext): string {
  const what = { return: 'is back on the board', fail: 'has failed', cancel: 'was cancelled' };
  return `Task ${id} ${what[fate ?? 'return']}, and is no longer yours.`;
}

export function failure({ id }: TaskContext, trouble: string): string {
  return `Task ${id} failed, and tasks that wait for it are skipped. update_task can retry it, with a better description, or cancel it with replaced_by. A failure that nothing replaces makes the run partial.\n${clip(trouble, 8_000)}`;
}

export function withCaveat(result: string, { text }: Caveat): string {
  return `${result}\n\n[Runtime: ${text}]`;
}

export const REBUILT =
  'Your worktree was lost, and has been rebuilt from the last work that was saved. Recent changes may be missing, so look before you go on.';
