import type { GitResult } from '../git/run.ts';

export interface FileContext {
  root: string;
  /** Runs git in `root`. A non-zero exit is a result. */
  git(args: string[], signal?: AbortSignal): Promise<GitResult>;
  /** Hides secret values. Applied before any cut, which could leave half of one. */
  mask(text: string): string;
  signal: AbortSignal;
}

/** Runs git and returns what it printed, or throws what it complained of. */
export async function gitOutput(context: FileContext, args: string[]): Promise<string> {
  const { code, stdout, stderr } = await context.git(args, context.signal);
  if (code !== 0) throw new Error(`Git failed: ${stderr.trim()}`);

  return stdout;
}
