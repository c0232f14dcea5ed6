import { existsSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import { messageOf } from '../../../machines/shared/errors.ts';
import { clip } from '../../../machines/shared/text.ts';
import { inSubmodule } from '../../../machines/task/wording.ts';
import { isWithin } from '../../store/disk.ts';
import type { WorkspaceCall } from '../workspace.ts';
import type { FileContext } from './context.ts';
import { assertOpen } from './denied.ts';
import { editFile } from './edit.ts';
import { gitRead } from './git-read.ts';
import { glob } from './glob.ts';
import { grep } from './grep.ts';
import { absoluteIn, codeOf, confine, resolveIn } from './paths.ts';
import { readFile } from './read.ts';
import { writeFile } from './write.ts';

export type { FileContext };
export type FileCall = Exclude<WorkspaceCall, { name: 'bash' | 'bash_output' | 'hook' }>;

const MAX_ERROR = 2_000;

/** The system's own messages name absolute paths, and no next move. */
const SYSTEM_ERRORS = new Map<unknown, string>([
  ['ENOENT', 'does not exist. Find the right path with glob.'],
  ['ENOTDIR', 'has a file where a folder should be. Check the path with glob.'],
  ['ELOOP', 'goes through a loop of links. Use the real path.'],
  ['ENXIO', 'is not a regular file. Choose another path.'],
  ['ENAMETOOLONG', 'is too long a name. Use a shorter one.'],
  ['EACCES', 'is closed by its permissions. Change them with a command, or choose another path.'],
  ['ENOSPC', 'was left as it was, because the disk is full. Free some space or report this.'],
]);

/** Runs one file tool inside `context.root`. Never rejects: a failure is a result. */
export async function runFileTool(call: FileCall, context: FileContext): Promise<ToolOutput> {
  try {
    context.signal.throwIfAborted();
    const inside = located(call, context);
    assertPathIsOpen(inside, context);

    const output = await dispatch(inside, context);
    return {
      ...(typeof output === 'string' ? { text: output.toWellFormed() } : output),
      isError: false,
    };
  } catch (error) {
    const text = clip(context.mask(explain(error, call, context)), MAX_ERROR);
    return { text: text.toWellFormed(), isError: true };
  }
}

/** A path that a command printed can be read as it is. A write must say that it means the worktree. */
function located(call: FileCall, { root, userRoot, submodules }: FileContext): FileCall {
  if (!('path' in call.input) || call.input.path === undefined) return call;

  const { path } = call.input;
  const isPrinted = isAbsolute(path) && isWithin(userRoot, path);
  const inside = isPrinted ? relative(userRoot, path) || '.' : path;
  if (call.name !== 'write_file' && call.name !== 'edit_file') {
    return { ...call, input: { ...call.input, path: inside } } as FileCall;
  }

  if (isPrinted) throw new Error(`Nothing was written. Name the file from the root, as ${inside}.`);
  const owner = submodules.find((submodule) => isWithin(submodule.path, resolveIn(root, path)));
  if (owner) throw new Error(`Nothing was written. ${inSubmodule([path])}`);
  return call;
}

/** A rule covers a link by its own name, and by that of what it leads to. */
function assertPathIsOpen({ name, input: { path } }: FileCall, context: FileContext): void {
  const { root, denied } = context;
  if (!path || !denied?.rules.length) return;

  const access = name === 'write_file' || name === 'edit_file' ? 'edit' : 'read';
  assertOpen(context, access, confine(root, absoluteIn(root, path), path), path);
  assertOpen(context, access, resolveIn(root, path), path);
}

function dispatch(call: FileCall, context: FileContext) {
  switch (call.name) {
    case 'read_file':
      return readFile(call.input, context);
    case 'glob':
      return glob(call.input, context);
    case 'grep':
      return grep(call.input, context);
    case 'git_read':
      return gitRead(call.input, context);
    case 'write_file':
      return writeFile(call.input, context);
    case 'edit_file':
      return editFile(call.input, context);
  }
}

function explain(error: unknown, call: FileCall, context: FileContext): string {
  if (context.signal.aborted) {
    return 'The call was interrupted. Make it again if you still need it.';
  }
  if (!existsSync(context.root)) return 'The worktree is missing. Report this: no tool can work.';

  const meaning = SYSTEM_ERRORS.get(codeOf(error));
  return meaning && 'path' in call.input && call.input.path
    ? `${call.input.path} ${meaning}`
    : messageOf(error);
}
