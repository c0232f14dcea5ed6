import { join } from 'node:path';
import type { DeniedPaths } from '../../policy/paths.ts';
import type { GitResult } from '../git/run.ts';
import type { WorkspaceCall } from '../workspace.ts';

export type InputOf<Name> = Extract<WorkspaceCall, { name: Name }>['input'];

export interface FileContext {
  root: string;
  /** The user's checkout. Commands see the worktree at that path, and print it. */
  userRoot: string;
  /** `git` gives nothing for one that has no files here. */
  submodules: {
    path: string;
    git(args: string[], signal?: AbortSignal): Promise<GitResult> | undefined;
  }[];
  denied?: DeniedPaths;
  /** Runs git in `root`. A non-zero exit is a result. */
  git(args: string[], signal?: AbortSignal): Promise<GitResult>;
  /** Hides secret values. Applied before any cut, which could leave half of one. */
  mask(text: string): string;
  signal: AbortSignal;
}

/** Git lists one repository at a time. This is each, with what its names lack of the root's. */
export function repositoriesOf(context: FileContext): (FileContext & { prefix: string })[] {
  const nothing = { code: 0, stdout: '', stderr: '' };

  return [
    { ...context, prefix: '' },
    ...context.submodules.map(({ path, git }) => ({
      ...context,
      prefix: `${path}/`,
      root: join(context.root, path),
      git: async (args: string[], signal?: AbortSignal) => (await git(args, signal)) ?? nothing,
    })),
  ];
}

/** Runs git and returns what it printed, or throws what it complained of. */
export async function gitOutput(context: FileContext, args: string[]): Promise<string> {
  const { code, stdout, stderr } = await context.git(args, context.signal);
  if (code !== 0) throw new Error(`Git failed: ${stderr.trim()}`);

  return stdout;
}
