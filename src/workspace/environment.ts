import { delimiter, isAbsolute } from 'node:path';

export type Environment = Record<string, string>;

/** The variables of this process whose names match one of the patterns. */
export function inherited(names: RegExp[]): Environment {
  const kept: Environment = {};

  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && names.some((pattern) => pattern.test(name))) kept[name] = value;
  }

  return kept;
}

/** PATH without relative entries, which would let a worktree supply the sandbox's own programs. */
export function searchPath(): string[] {
  return (process.env.PATH ?? '/usr/bin:/bin').split(delimiter).filter(isAbsolute);
}
