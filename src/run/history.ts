import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { makePrivateDirectory, PRIVATE_FILE, unlessMissing } from '../store/disk.ts';
import { repositoryKey, stateHome } from '../store/home.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { Includes } from '../workspace/includes.ts';

const KEPT = 1_000;
/** A longer paste is not worth reading back at every start. */
const LONGEST_ENTRY = 10_000;

/** What the user has sent from the terminal in one repository, over all its runs. */
export interface History {
  /** As of when it was opened, oldest first. */
  entries: string[];
  /** `variables` are the names that the run passes on. Their secret values are masked too. */
  add(text: string, variables: string[]): void;
}

/** A line that a crash cut short is passed over. */
function entryIn(line: string): string[] {
  try {
    return [z.string().parse(JSON.parse(line))];
  } catch {
    return [];
  }
}

export async function openHistory({
  cwd = process.cwd(),
  env = process.env,
} = {}): Promise<History> {
  const repository = await findRepository(cwd);
  const name = `${repositoryKey(repository.commonDir)}.jsonl`;
  const path = join(stateHome(env, repository.root), 'history', name);

  const lines = unlessMissing(() => readFileSync(path, 'utf8'))?.split('\n') ?? [];
  if (lines.length > 2 * KEPT) {
    const draft = `${path}.${process.pid}`;
    writeFileSync(draft, lines.slice(-KEPT).join('\n'), { mode: PRIVATE_FILE });
    renameSync(draft, path);
  }

  let names: string[] = [];
  const includes = new Includes(repository, () =>
    Object.fromEntries(names.map((variable) => [variable, env[variable] ?? ''])),
  );

  return {
    entries: lines.slice(-KEPT).flatMap(entryIn),
    add(text, variables) {
      if (text.length > LONGEST_ENTRY) return;

      names = variables;
      makePrivateDirectory(dirname(path));
      // Appending lets several terminals share the file.
      appendFileSync(path, `\n${JSON.stringify(includes.secrets.mask(text))}`, {
        mode: PRIVATE_FILE,
      });
    },
  };
}
